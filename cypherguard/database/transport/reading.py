"""Read a result record by record, and stop at the cap."""

from __future__ import annotations

import json
from typing import Any

from neo4j import AsyncResult, Record, Result

from cypherguard.database.errors import ResultTooLarge
from cypherguard.database.steps import Cap, Reply, Request
from cypherguard.database.transport.redaction import redact
from cypherguard.database.transport.values import to_json_value

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def fetch_size(cap: Cap | None) -> int:
    """One record past the cap shows that there is more, so the server is never asked for a second."""
    return min(cap.rows + 1, 1000) if cap else 1000


class ResultReader:
    """The records of one result, and the same as JSON rows."""

    def __init__(self, request: Request) -> None:
        self.records: list[Record] = []
        self._rows: list[dict[str, Any]] = []
        self._cap, self._hidden = request.cap, request.hidden
        self._bytes = 0
        self._truncated = False

    def read(self, result: Result) -> ResultReader:
        for record in result:
            if not self._accepts(record):
                break
        return self

    async def read_async(self, result: AsyncResult) -> ResultReader:
        async for record in result:
            if not self._accepts(record):
                break
        return self

    def reply(self, result: Result) -> Reply:
        return Reply(tuple(result.keys()), self._rows, result.consume(), self._truncated)

    async def reply_async(self, result: AsyncResult) -> Reply:
        return Reply(tuple(result.keys()), self._rows, await result.consume(), self._truncated)

    def _accepts(self, record: Record) -> bool:
        if self._hidden:
            redact(record, self._hidden)
        row = dict(zip(record.keys(), map(to_json_value, record), strict=True))
        if cap := self._cap:
            self._bytes += len(_encode(row).encode())
            if len(self._rows) == cap.rows or self._bytes > cap.bytes:
                # A first row that does not fit leaves nothing to show, and no rows would read as "none found".
                if not (cap.truncate and self._rows):
                    raise self._too_large(cap)
                self._truncated = True
                return False
        self.records.append(record)
        self._rows.append(row)
        return True

    def _too_large(self, cap: Cap) -> ResultTooLarge:
        if len(self._rows) == cap.rows:
            return ResultTooLarge(f"The result has more than {cap.rows:,} rows. Lower the LIMIT, or aggregate.")
        return ResultTooLarge(
            f"The result is larger than {cap.bytes:,} bytes. Return fewer rows, or only the properties that you need."
        )
