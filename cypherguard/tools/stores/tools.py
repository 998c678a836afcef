"""`search_chunks`, `get_chunk` and `query_records`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from cypherguard.tools.core import Tool
from cypherguard.tools.stores.base import LOOKUP, QUERY, SEARCH, RelationalStore
from cypherguard.tools.toolbox import Toolbox


def _get_chunk(store: RelationalStore, chunk_id: str) -> dict[str, Any]:
    return store.get_chunk(chunk_id) or {"error": f"No chunk has the id {chunk_id!r}. search_chunks finds ids."}


def _tools(store: Callable[[Any], RelationalStore]) -> Toolbox:
    return Toolbox(
        [
            Tool(
                name="search_chunks",
                description="Search the source texts for words, ignoring case and accents but not word endings. "
                "Returns the best chunks with their ids and scores: a ranked sample, not every match. "
                "Call it for facts or quotations that the graph does not hold.",
                arguments=SEARCH,
                function=lambda args, db: store(db).search_chunks(args.query, args.top_k),
            ),
            Tool(
                name="get_chunk",
                description="Return one chunk's complete text, its document and its position in it. "
                "Call it with an id that another tool returned.",
                arguments=LOOKUP,
                function=lambda args, db: _get_chunk(store(db), args.chunk_id),
            ),
            Tool(
                name="query_records",
                description="List chunks or documents by exact tests on their fields. Call it to read a document in "
                "order (filter on document_id, sort by index) or to see which documents exist. Fewer rows than "
                "`limit` means that the list is complete; otherwise go on with `offset`.",
                arguments=QUERY,
                function=lambda args, db: store(db).query_records(**dict(args)),
            ),
        ]
    )


_ON_ANY_STORE = _tools(lambda given: given)
RELATIONAL_TOOLS = _ON_ANY_STORE.specs()


def chunk_tools(store: RelationalStore) -> Toolbox:
    """The three tools, reading from `store`."""
    return _tools(lambda _: store)


def execute_relational_tool(name: str, arguments: Mapping[str, Any] | str, store: RelationalStore) -> Any:
    """Run one of `RELATIONAL_TOOLS`. An unknown tool or bad arguments raise `ToolError`."""
    return _ON_ANY_STORE[name].run(arguments, store)
