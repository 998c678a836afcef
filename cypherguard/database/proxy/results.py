"""Read a result from the server within its caps. Records stay bytes, unless something must be redacted."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from neo4j import SummaryCounters

from cypherguard.database.bolt.messages import Metadata, Tag, message, tag_of
from cypherguard.database.bolt.packstream import Structure, pack, unpack
from cypherguard.database.proxy.channel import Channel
from cypherguard.database.proxy.connection import Connection
from cypherguard.database.steps import Reply, Request
from cypherguard.database.transport.reading import too_large
from cypherguard.database.values import to_json_value

# A larger message is decoded in a thread, so that other clients are served meanwhile.
LARGEST_ON_EVENT_LOOP = 16 * 1024

# By the tag of a node, a relationship, and a relationship in a path: the field with its labels or its type.
# Its properties are the next field.
_OWNER_FIELD = {0x4E: 1, 0x52: 3, 0x72: 1}


class Result:
    """The result of one request. It has the methods that send, and for each the one that reads the answer."""

    def __init__(self, connection: Connection, request: Request) -> None:
        self._connection, self.request = connection, request
        self.qid = -1
        self._columns: tuple[str, ...] = ()
        self._count = self._size = 0
        self._keeps_records = request.cap is not None or request.origin == "cypherguard"
        self._records: list[bytes] = []
        self._discarded = False

    async def send_run(self, extra: Metadata, is_large: bool) -> None:
        run = Tag.RUN, self.request.text, self.request.parameters, extra
        self._connection.send_packed(await asyncio.to_thread(message, *run) if is_large else message(*run))

    async def read_header(self) -> Metadata:
        metadata = await self._connection.answer()
        self._columns, self.qid = tuple(metadata["fields"]), metadata.get("qid", -1)
        return metadata

    def send_pull(self, count: int = -1, discard: bool = False) -> None:
        if (cap := self.request.cap) and not discard:
            one_too_many = cap.rows - self._count + 1
            count = one_too_many if count == -1 else min(count, one_too_many)
        self._discarded |= discard
        self._connection.send(Tag.DISCARD if discard else Tag.PULL, {"n": count, "qid": self.qid})

    async def read_records(self, client: Channel | None = None) -> Metadata:
        """Pass the records on to `client`, no faster than it reads them, and return what follows them."""
        server, cap, hidden = self._connection.channel, self.request.cap, self.request.hidden
        while True:
            if client and self._count and not server.peek():
                await client.drain()
            if tag_of(data := await server.receive()) != Tag.RECORD:
                return self._connection.summary(data)
            if hidden:
                is_large = len(data) > LARGEST_ON_EVENT_LOOP
                data = await asyncio.to_thread(_redacted, data, hidden) if is_large else _redacted(data, hidden)
            self._size += len(data)
            if cap and (self._count == cap.rows or self._size > cap.bytes):
                if cap.truncate and self._count:
                    await self._connection.reset()
                    self._discarded = True
                    return {}
                raise too_large(cap, self._count)
            self._count += 1
            if self._keeps_records:
                self._records.append(data)
            if client:
                client.send(data)

    def reply(self, metadata: Metadata) -> Reply:
        rows = _Rows(self._columns, self._records, self._count)
        summary = _Summary(self.request, metadata)
        return Reply(self._columns, rows, [], None, summary, self._discarded, self._size)


class _Rows(Sequence[dict[str, Any]]):
    """Decodes a row when it is asked for. Of a result without a cap, only the length is known."""

    def __init__(self, columns: tuple[str, ...], records: list[bytes], count: int) -> None:
        self._columns, self._records, self._count = columns, records, count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        return dict(zip(self._columns, to_json_value(unpack(self._records[index]).fields[0]), strict=True))


class _Summary:
    def __init__(self, request: Request, metadata: Metadata) -> None:
        self.metadata = metadata
        self.query, self.parameters = request.text, request.parameters
        self.query_type, self.plan, self.profile = map(metadata.get, ("type", "plan", "profile"))

    @property
    def counters(self) -> SummaryCounters:
        return SummaryCounters(self.metadata.get("stats", {}))


def _redacted(data: bytes, hidden: Mapping[str, Collection[str]]) -> bytes:
    record = unpack(data)
    pending: list[Any] = [record.fields]
    changed = False
    while pending:
        value = pending.pop()
        if isinstance(value, Structure) and (at := _OWNER_FIELD.get(value.tag)):
            owners, properties = value.fields[at : at + 2]
            for owner in [owners] if isinstance(owners, str) else owners:
                for key in properties.keys() & hidden.get(owner, ()):
                    del properties[key]
                    changed = True
        elif isinstance(value, Structure):
            pending += value.fields
        elif isinstance(value, list | dict):
            pending += value.values() if isinstance(value, dict) else value
    return pack(record) if changed else data
