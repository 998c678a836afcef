"""LangChain: a graph store for `GraphCypherQAChain`, and tools for its agents."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from cypherguard.agents.briefing import visible_schema
from cypherguard.database.shortening import shortened
from cypherguard.errors import UsageError
from cypherguard.integrations.binding import bound, offered
from cypherguard.integrations.results import cut_note
from cypherguard.schema.outline import outline_of
from cypherguard.schema.selection import DEFAULT_MAX_CHARS, pages
from cypherguard.tools import Tool, Toolbox
from cypherguard.tools.extras import needs_extra

with needs_extra("langchain"):
    from langchain_core.tools import BaseTool, StructuredTool, ToolException

if TYPE_CHECKING:
    from cypherguard.database import Neo4jDatabase
    from cypherguard.policy.scope import Tenant

__all__ = ["GuardedGraph", "langchain_tools"]


class GuardedGraph:
    """A read-only `GraphStore` whose queries pass the gate. A refusal raises `QueryRejected`.

    The chain silently keeps the first `top_k` rows, so give this the same `top_k`: a longer result then comes as that
    many items, of which the last is `{"note": ...}` and says that it was cut.
    """

    def __init__(self, db: Neo4jDatabase, *, tenant: Tenant | None = None, top_k: int = 10) -> None:
        if type(top_k) is not int or top_k < 2:
            raise UsageError(f"top_k must be a whole number of at least 2, not {top_k!r}")
        self._db, self._top_k = bound(db, tenant), top_k

    @property
    def get_schema(self) -> str:
        return visible_schema(self._db).to_prompt()

    @property
    def get_structured_schema(self) -> dict[str, Any]:
        # The chain puts all of this in its prompt, and asks for it before there is a question.
        schema = visible_schema(self._db)
        if len(outline_of(schema).whole) > DEFAULT_MAX_CHARS or outline_of(schema).bases:
            schema = next(pages(schema, DEFAULT_MAX_CHARS)).part_of(schema)
        unknown = {"node_props": {label: [] for label in sorted(schema.labels)}, "rel_props": {}, "relationships": []}
        return unknown | schema.to_dict() | {"metadata": {"constraint": [], "index": []}}

    def query(self, query: str, params: Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
        result = self._db.fetch(query, params or {}, truncate=True)
        rows: list[dict[str, Any]] = [shortened(row) for row in result.rows]
        if not result.truncated and len(rows) <= self._top_k:
            return rows
        kept = rows[: self._top_k - 1]
        return [*kept, {"note": cut_note(len(kept))}]

    def refresh_schema(self) -> None:
        self._db.load_schema(refresh=True)

    def add_graph_documents(self, graph_documents: object, include_source: bool = False) -> NoReturn:
        raise UsageError("a GuardedGraph only reads: load documents through langchain_neo4j.Neo4jGraph")


def langchain_tools(
    db: Neo4jDatabase, tools: Iterable[Tool] | None = None, *, tenant: Tenant | None = None, allow_writes: bool = False
) -> list[BaseTool]:
    """Any of our tools, by default `cypher_tools`, as LangChain's. A failed call gives a message with its reason."""
    view = bound(db, tenant, writes=allow_writes is True)
    toolbox = offered(view, tools, allow_writes)
    return [_converted(tool, toolbox, view) for tool in toolbox]


def _converted(tool: Tool, toolbox: Toolbox, db: Neo4jDatabase) -> BaseTool:
    def call(**arguments: Any) -> str:
        result = toolbox.answer(tool.name, arguments, db)
        if result.is_error:
            raise ToolException(result.text)
        return result.text

    schema = tool.spec("anthropic")["input_schema"]
    return StructuredTool(
        name=tool.name, description=tool.description, args_schema=schema, func=call, handle_tool_error=True
    )
