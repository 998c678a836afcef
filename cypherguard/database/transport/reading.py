"""Read a result record by record, and stop at the cap."""

from __future__ import annotations

import json
from typing import Any

from neo4j import AsyncResult
from neo4j import Record as Record

from cypherguard.database.errors import ResultTooLarge
from cypherguard.database.shortening import shortened
from cypherguard.database.steps import Cap, Reply, Request
from cypherguard.database.transport.calls import Calls
from cypherguard.database.transport.redaction import redact
from cypherguard.database.values import to_json_value

_MOST_UNCOUNTED = 2_000_000  # numbers, which take about 80 MB
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def fetch_size(cap: Cap | None) -> int:
    """One record past the cap shows that there is more, so the server is never asked for a second."""
    return min(cap.rows + 1, 1000) if cap else 1000


def read(result: Any, request: Request) -> Calls[Reply]:
    """`result` is the driver's, sync or async."""
    advance: Any
    advance, stream = (anext, aiter(result)) if isinstance(result, AsyncResult) else (next, iter(result))
    records: list[Record] = []
    rows: list[dict[str, Any]] = []
    cap, size, numbers = request.cap, 0, 0
    uncounted: list[int] = []
    while (record := (yield advance(stream, None))) is not None:
        if request.hidden:
            redact(record, request.hidden)
        row = dict(zip(record.keys(), map(to_json_value, record), strict=True))
        if cap or request.origin == "observed":
            size += len(_encode(shortened(row, uncounted) if cap and not cap.counts_long_lists else row).encode())
            numbers += sum(uncounted)
            uncounted.clear()
        if cap and (len(rows) == cap.rows or size > cap.bytes or numbers > _MOST_UNCOUNTED):
            summary = yield result.consume()  # or the session's next query would first buffer all the rest
            # A first row that does not fit leaves nothing to show, and no rows would read as "none found".
            if not (cap.truncate and rows):
                raise too_large(cap, len(rows))
            return Reply(tuple(result.keys()), rows, records, None, summary, truncated=True)
        records.append(record)
        rows.append(row)
    graph = yield result.graph()
    return Reply(tuple(result.keys()), rows, records, graph, (yield result.consume()), False, size)


def too_large(cap: Cap, rows: int) -> ResultTooLarge:
    if rows == cap.rows:
        return ResultTooLarge(f"The result has more than {cap.rows:,} rows. Lower the LIMIT, or aggregate.")
    return ResultTooLarge(
        f"The result is larger than {cap.bytes:,} bytes. Return fewer rows, or only the properties that you need."
    )
