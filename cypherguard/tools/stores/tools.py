"""`search_chunks`, `get_chunk` and `query_records`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from cypherguard.tools.core import Outcome, Tool
from cypherguard.tools.stores.base import LOOKUP, MAX_OFFSET, MAX_ROWS, QUERY, SEARCH, RelationalStore
from cypherguard.tools.toolbox import Toolbox


def _get_chunk(store: RelationalStore, chunk_id: str) -> dict[str, Any]:
    return store.get_chunk(chunk_id) or {"error": f"No chunk has the id {chunk_id!r}. search_chunks finds ids."}


def _search_chunks(store: RelationalStore, args: Any) -> Outcome:
    rows = store.search_chunks(args.query, min(args.top_k + 1, MAX_ROWS))
    more = len(rows) > args.top_k or len(rows) == MAX_ROWS
    return Outcome(rows[: args.top_k], more, f"These are the best {args.top_k} chunks. Others match too.")


def _query_records(store: RelationalStore, args: Any) -> Outcome:
    rows, end = store.query_records(**dict(args)), args.offset + args.limit
    following: dict[str, Any] = {**dict(args), "limit": 1, "offset": end}
    more = len(rows) == args.limit and (end > MAX_OFFSET or bool(store.query_records(**following)))
    return Outcome(rows, more, f"There are more rows: go on with offset {end}, or add filters.")


def _tools(store: Callable[[Any], RelationalStore]) -> Toolbox:
    return Toolbox(
        [
            Tool(
                name="search_chunks",
                description="Search the source texts for words, ignoring case and accents but not word endings. "
                "Returns the best chunks with their ids and scores: a ranked sample, not every match. "
                "Call it for facts or quotations that the graph does not hold.",
                arguments=SEARCH,
                function=lambda args, db: _search_chunks(store(db), args),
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
                "order (filter on document_id, sort by index) or to see which documents exist. The list is "
                "complete unless a note says that there are more; then go on with `offset`.",
                arguments=QUERY,
                function=lambda args, db: _query_records(store(db), args),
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
