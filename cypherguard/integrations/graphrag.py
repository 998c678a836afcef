"""neo4j-graphrag: its `Text2CypherRetriever` behind the gate."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cypherguard.database import QueryFailed, QueryTimeout, ResultTooLarge
from cypherguard.database.shortening import shortened
from cypherguard.database.transport.reading import Record
from cypherguard.database.worker_threads import in_worker_thread
from cypherguard.gate import QueryRejected, extract_cypher
from cypherguard.integrations.binding import bound
from cypherguard.integrations.results import cut_note
from cypherguard.tools.core import checking_values
from cypherguard.tools.extras import needs_extra

with needs_extra("graphrag"):
    from neo4j_graphrag.exceptions import SearchValidationError, Text2CypherRetrievalError
    from neo4j_graphrag.generation.prompts import Text2CypherTemplate
    from neo4j_graphrag.retrievers import Text2CypherRetriever
    from neo4j_graphrag.types import RawSearchResult, RetrieverResult, RetrieverResultItem

if TYPE_CHECKING:
    from neo4j_graphrag.llm import LLMInterface

    from cypherguard.database import AsyncNeo4jDatabase, Neo4jDatabase
    from cypherguard.policy.scope import Tenant

__all__ = ["GuardedText2CypherRetriever"]


class GuardedText2CypherRetriever(Text2CypherRetriever):
    """Takes a `Neo4jDatabase` in place of the driver. A refused or failed query raises `Text2CypherRetrievalError`."""

    def __init__(
        self,
        db: Neo4jDatabase | AsyncNeo4jDatabase,
        llm: LLMInterface,
        neo4j_schema: str | None = None,
        examples: list[str] | None = None,
        result_formatter: Callable[[Record], RetrieverResultItem] | None = None,
        custom_prompt: str | None = None,
        *,
        tenant: Tenant | None = None,
    ) -> None:
        # The parent's constructor wants a bare driver and queries through it. Here there is none to go round the gate.
        self._db = checking_values(bound(db, tenant))
        self.llm, self.neo4j_schema, self.examples = llm, neo4j_schema or "", examples
        self.result_formatter, self.custom_prompt = result_formatter, custom_prompt

    def get_search_results(self, query_text: str, prompt_params: dict[str, Any] | None = None) -> RawSearchResult:
        """Answer a question with the rows of a Cypher query that the model writes and the gate passes.

        Args:
            query_text (str): The question.
            prompt_params (dict): Further values for the prompt. `schema` and `examples` replace the retriever's.
        """
        if not isinstance(query_text, str):
            raise SearchValidationError(f"query_text must be a string, not {type(query_text).__name__}")
        values = dict(prompt_params or {})
        values["schema"] = (
            values.get("schema") or self.neo4j_schema or self._db.schema_for_prompt(query_text).to_prompt(query_text)
        )
        values["examples"] = values.get("examples") or "\n".join(self.examples or ())
        prompt = Text2CypherTemplate(template=self.custom_prompt).format(query_text=query_text, **values)
        cypher = extract_cypher(self.llm.invoke(prompt).content)
        try:
            result = self._db.fetch(cypher, {}, truncate=True)
        except (QueryRejected, QueryFailed, QueryTimeout, ResultTooLarge) as error:
            raise Text2CypherRetrievalError(str(error)) from error
        records = [Record(row) for row in map(shortened, result.rows)]  # type: ignore[no-untyped-call]
        warnings = {"warnings": [each.to_dict() for each in result.warnings]} if result.warnings else {}
        return RawSearchResult(records=records, metadata={"cypher": cypher, "truncated": result.truncated, **warnings})

    def search(self, query_text: str, prompt_params: dict[str, Any] | None = None) -> RetrieverResult:
        """The rows as items. A model is shown no metadata, so further items say that they were cut or may be wrong."""
        result = super().search(query_text, prompt_params)
        if result.metadata and result.metadata["truncated"]:
            result.items.append(RetrieverResultItem(content=cut_note(len(result.items)), metadata={"truncated": True}))
        # A result that is rightly empty stays so, since that is what triggers GraphRAG's `response_fallback`.
        for each in (result.metadata or {}).get("warnings", ()):
            if each["rule"] != "deprecated" and each["code"] != "empty-result":
                said = f"Warning about the query: {each['message']} {each['hint'] or ''}".rstrip()
                result.items.append(RetrieverResultItem(content=said, metadata={"warning": each["code"]}))
        return result

    async def search_async(self, query_text: str, prompt_params: dict[str, Any] | None = None) -> RetrieverResult:
        """`search` for asyncio, on either kind of database."""
        return await in_worker_thread(self.search, query_text, prompt_params)
