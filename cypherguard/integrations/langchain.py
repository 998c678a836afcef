"""LangChain: a graph store for `GraphCypherQAChain`, and tools for its agents."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from cypherguard.database.clients.asynchronous import blocking
from cypherguard.database.shortening import shortened
from cypherguard.database.worker_threads import in_worker_thread, require_worker_thread
from cypherguard.errors import UsageError
from cypherguard.integrations.binding import bound, offered
from cypherguard.integrations.results import cut_note
from cypherguard.schema.outline import outline_of
from cypherguard.schema.selection import DEFAULT_MAX_CHARS, pages
from cypherguard.tools import Tool, Toolbox
from cypherguard.tools.core import checking_values
from cypherguard.tools.extras import needs_extra

with needs_extra("langchain"):
    from langchain_core.tools import BaseTool, StructuredTool, ToolException
    from langchain_neo4j import Neo4jGraph

if TYPE_CHECKING:
    from cypherguard.database import AsyncNeo4jDatabase, Neo4jDatabase
    from cypherguard.policy.scope import Tenant

__all__ = ["GuardedGraph", "langchain_tools"]


class _WarnedRows(list[dict[str, Any]]):
    """To a program these are the rows. The chain slices them and prints them into a prompt, with the warnings."""

    def __init__(self, rows: Iterable[dict[str, Any]] = (), feedback: str = "") -> None:
        super().__init__(rows)
        self.feedback = feedback

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return _WarnedRows(found, self.feedback) if isinstance(index, slice) else found

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n{self.feedback}"


class GuardedGraph(Neo4jGraph):
    """A `Neo4jGraph` whose queries pass the gate. A refusal raises `QueryRejected`.

    `query` is for a model's Cypher, and only reads. What borrows the graph's driver, as `Neo4jVector` and the chat
    history do, gets the decisions of `db` itself: its policy, its mode and its known queries.

    The chain silently keeps the first `top_k` rows, so give this the same `top_k`: a longer result then comes as that
    many items, of which the last is `{"note": ...}` and says that it was cut.
    """

    def __init__(
        self, db: Neo4jDatabase | AsyncNeo4jDatabase, *, tenant: Tenant | None = None, top_k: int = 10
    ) -> None:
        if type(top_k) is not int or top_k < 2:
            raise UsageError(f"top_k must be a whole number of at least 2, not {top_k!r}")
        # The parent's constructor would open a bare driver.
        self._db, self._top_k = checking_values(bound(db, tenant)), top_k
        self._lender: Neo4jDatabase = blocking(db if tenant is None else db.for_tenant(tenant))
        self._database = db.target.database  # type: ignore[assignment]

    @property
    def _driver(self) -> Any:  # type: ignore[override]
        return self._lender.guarded_driver()

    @property
    def get_schema(self) -> str:
        return self._db.schema_for_prompt().to_prompt()

    @property
    def get_structured_schema(self) -> dict[str, Any]:
        # The chain puts all of this in its prompt, and asks for it before there is a question.
        schema = self._db.schema_for_prompt().with_profile(None)
        if len(outline_of(schema).whole) > DEFAULT_MAX_CHARS or outline_of(schema).bases:
            schema = next(pages(schema, DEFAULT_MAX_CHARS)).part_of(schema)
        unknown = {"node_props": {label: [] for label in sorted(schema.labels)}, "rel_props": {}, "relationships": []}
        return unknown | schema.to_dict() | {"metadata": {"constraint": [], "index": []}}

    schema, structured_schema = get_schema, get_structured_schema

    def query(
        self, query: str, params: Mapping[str, Any] | None = None, session_params: Mapping[str, Any] | None = None
    ) -> list[dict[str, Any]]:
        if session_params:
            raise UsageError("a GuardedGraph takes no session_params: its database chooses the user and the session")
        result = self._db.fetch(query, params or {}, truncate=True)
        rows: list[dict[str, Any]] = [shortened(row) for row in result.rows]
        if result.truncated or len(rows) > self._top_k:
            kept = rows[: self._top_k - 1]
            rows = [*kept, {"note": cut_note(len(kept))}]
        return _WarnedRows(rows, feedback) if (feedback := result.feedback()) else rows

    async def aquery(self, query: str, params: Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
        """`query` for asyncio, on either kind of database."""
        return await in_worker_thread(self.query, query, params)

    def close(self) -> None:
        """The connection belongs to `db`, and stays open."""

    def refresh_schema(self) -> None:
        self._db.load_schema(refresh=True)

    def add_graph_documents(
        self, graph_documents: object, include_source: bool = False, baseEntityLabel: bool = False
    ) -> NoReturn:
        raise UsageError("a GuardedGraph only reads: load documents through langchain_neo4j.Neo4jGraph")


def langchain_tools(
    db: Neo4jDatabase | AsyncNeo4jDatabase,
    tools: Iterable[Tool] | None = None,
    *,
    tenant: Tenant | None = None,
    allow_writes: bool = False,
) -> list[BaseTool]:
    """Any of our tools, by default `cypher_tools`, as LangChain's. A failed call gives a message with its reason."""
    view = bound(db, tenant, writes=allow_writes is True)
    toolbox = offered(view, tools, allow_writes)
    return [_converted(tool, toolbox, view) for tool in toolbox]


def _converted(tool: Tool, toolbox: Toolbox, db: Neo4jDatabase) -> BaseTool:
    def call(**arguments: Any) -> str:
        if db.needs_event_loop:
            require_worker_thread()
        result = toolbox.answer(tool.name, arguments, db)
        if result.is_error:
            raise ToolException(result.text)
        return result.text

    async def call_async(**arguments: Any) -> str:
        return await in_worker_thread(lambda: call(**arguments))

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.spec("anthropic")["input_schema"],
        func=call,
        coroutine=call_async,
        handle_tool_error=True,
    )
