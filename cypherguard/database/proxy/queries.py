"""Run one client's queries and transactions through the pipeline.

Each method sends its request at once, and returns a function that reads the answer. So the BEGIN, RUN and PULL that
a driver sends together also reach the server together.
"""

from __future__ import annotations

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from typing import Any

from cypherguard.database.bolt.messages import Metadata, Tag
from cypherguard.database.bolt.packstream import ProtocolError
from cypherguard.database.bolt.versions import WITH_NOTIFICATION_FILTERS
from cypherguard.database.log.attempt import request_id_in
from cypherguard.database.pipeline.commit import CommitDecision
from cypherguard.database.pipeline.decisions import Pipeline
from cypherguard.database.pipeline.running import run_query
from cypherguard.database.proxy import answers
from cypherguard.database.proxy.channel import Channel, Disconnected
from cypherguard.database.proxy.connection import Connection, Interrupted, unavailable
from cypherguard.database.proxy.results import Result
from cypherguard.database.proxy.upstream import Upstream
from cypherguard.database.steps import LONGEST_ON_EVENT_LOOP, Reply, Request, Steps, Target, Wait, resumed

Answer = Callable[[], Awaitable[Metadata]]

_MOST_OPEN_RESULTS = 1000
_SHARED_WITH_PLANNING = ("db", "imp_user", "bookmarks")
_LONGEST_TIMEOUT = 2**31


@dataclass
class _Transaction:
    """`extra` is what the client asked for. Unless `is_explicit`, the client sees an auto-commit query."""

    pipeline: Pipeline
    target: Target
    extra: Metadata
    is_explicit: bool
    connection: Connection | None = None
    has_begun: bool = False
    decision: CommitDecision = field(default_factory=CommitDecision)


@dataclass
class _Query:
    """A query whose steps have started. It is logged when they end."""

    steps: Steps[Any]
    in_thread: bool
    result: Result | None = None


class Queries:
    """`defaults` are the notification settings of the client's HELLO."""

    def __init__(self, client: Channel, upstream: Upstream, defaults: Metadata) -> None:
        self._client, self._upstream, self._defaults = client, upstream, defaults
        self._transaction: _Transaction | None = None
        self._open: list[_Query] = []
        self._last: _Query | None = None
        self.interruptions = 0  # how many RESETs have come and wait for their turn

    @property
    def in_transaction(self) -> bool:
        return self._transaction is not None

    @property
    def in_explicit_transaction(self) -> bool:
        return self._transaction is not None and self._transaction.is_explicit

    def prepare(self, pipeline: Pipeline, target: Target, extra: Metadata, is_explicit: bool) -> None:
        """Before a BEGIN, or a RUN outside a transaction."""
        self._transaction = _Transaction(pipeline, target, extra, is_explicit)

    async def begin(self) -> Answer:
        transaction = self._current
        connection, extra = await self._connect(transaction, transaction.pipeline.may_write)
        connection.send(Tag.BEGIN, extra)
        transaction.has_begun = True
        return connection.answer

    async def run(self, text: str, parameters: Metadata, is_large: bool) -> Answer:
        transaction = self._current
        if len(self._open) >= (_MOST_OPEN_RESULTS if transaction.is_explicit else 1):
            raise ProtocolError("Too many results are open: PULL or DISCARD them before the next RUN.")
        request_id = request_id_in(transaction.extra.get("tx_metadata"))
        steps = run_query(transaction.pipeline, transaction.target, text, parameters, request_id=request_id)
        self._last = query = _Query(steps, is_large or len(text) > LONGEST_ON_EVENT_LOOP)
        self._open.append(query)
        request: Request = await self._advance(query, None)
        connection, begins_here = transaction.connection, False
        extra: Metadata = {}
        if connection is None:
            connection, extra = await self._connect(transaction, request.access != "read")
            if begins_here := request.access in ("write", "dry-run"):  # so that it can still be rolled back
                connection.send(Tag.BEGIN, extra)
                transaction.has_begun, extra = True, {}
        query.result = result = Result(connection, request)
        await result.send_run(extra, is_large)
        if self.interruptions:  # the RESET came while there was no query on the server to stop
            raise Interrupted

        async def answer() -> Metadata:
            with self._errors(request):
                if not begins_here:
                    return await result.read_header()
                header = await connection.answer() | await result.read_header()
                return {key: value for key, value in header.items() if key != "qid"}

        return answer

    def pull(self, extra: Metadata, discard: bool) -> Answer:
        qid = extra.get("qid", -1)
        wanted = (
            each for each in self._open if (each is self._last if qid == -1 else each.result and each.result.qid == qid)
        )
        if not ((query := next(wanted, None)) and (result := query.result)):
            raise ProtocolError("There is no such open result.")
        result.send_pull(extra["n"], discard)

        async def answer() -> Metadata:
            with self._errors(result.request):
                metadata = await result.read_records(self._client)
            return metadata if metadata.get("has_more") else await self._finish(query, result, metadata)

        return answer

    async def commit(self) -> Metadata:
        if self._open:  # the decision needs to know what each query did
            raise ProtocolError("PULL or DISCARD every result before COMMIT.")
        metadata = await self._commit()
        self._end()
        return metadata

    async def roll_back(self, error: Exception) -> None:
        """End the transaction, if there is one. Its unfinished queries are logged as failed by `error`."""
        for query in self._open:
            with suppress(Exception):
                query.steps.throw(error)
            query.steps.close()
        self._open, self._last, self._transaction = [], None, None
        await self._upstream.reset()

    async def own_query(self, request: Request, extra: Metadata, withhold: bool, is_large: bool = False) -> Reply:
        """A query of cypherguard's own, such as EXPLAIN. It is never run in the client's transaction."""
        extra = {key: extra[key] for key in _SHARED_WITH_PLANNING if key in extra}
        extra |= {"mode": "r", "tx_timeout": _milliseconds(request.timeout), **self._no_notifications}
        with answers.as_database_errors(request.timeout, withhold):
            connection = await self._upstream.acquire(extra)
            try:
                result = Result(connection, request)
                await result.send_run(extra, is_large)
                result.send_pull()
                await result.read_header()
                reply = result.reply(await result.read_records())
            except Exception as error:
                await self._upstream.abandon(connection)
                if isinstance(error, Disconnected):
                    raise unavailable(f"{connection.address} closed the connection") from None
                raise
        if self.interruptions:  # the server may still answer the RESET that was sent to stop this query
            await self._upstream.abandon(connection)
        else:
            self._upstream.release(connection)
        return reply

    @property
    def _current(self) -> _Transaction:
        assert self._transaction
        return self._transaction

    async def _advance(self, query: _Query, outcome: Reply | Exception | None) -> Any:
        """Take the steps as far as the request for the client's own query, or to their end."""
        transaction = self._current
        while True:
            step = query.steps, outcome
            finished, value = await asyncio.to_thread(resumed, *step) if query.in_thread else resumed(*step)
            if finished:
                return value
            if self.interruptions or self._client.is_closed:
                raise Interrupted
            if not isinstance(value, Request):
                # A client's server connections are reset and closed with it, so it waits for a refresh that it starts.
                await (value.sleep() if isinstance(value, Wait) else self._advance(_Query(value.steps, False), None))
                outcome = None
                continue
            if value.origin != "cypherguard":
                return value
            try:
                withhold = transaction.pipeline.has_access_rules
                outcome = await self.own_query(value, transaction.extra, withhold, query.in_thread)
            except Interrupted:
                raise
            except Exception as error:  # the pipeline decides what follows: in observe mode the query still runs
                outcome = error

    async def _finish(self, query: _Query, result: Result, metadata: Metadata) -> Metadata:
        transaction = self._current
        transaction.decision.note(result.request, reply := result.reply(metadata))
        if not transaction.is_explicit:
            if transaction.has_begun:
                metadata = metadata | await self._commit()
            self._release()
        if transaction.pipeline.withholds(result.request):
            metadata = answers.without_rewrite(metadata)
        assessment, _ = await self._advance(query, reply)
        self._open.remove(query)
        if not transaction.is_explicit:
            self._end()
        if result.request.origin == "caller" and self._wants_warnings(transaction):
            # The server sends its own notices of what is deprecated.
            warnings = [found for found in assessment.report.warnings if found.rule != "deprecated"]
            metadata = answers.with_warnings(metadata, warnings, self._upstream.version)
        return metadata

    async def _connect(self, transaction: _Transaction, may_write: bool) -> tuple[Connection, Metadata]:
        """A connection for the transaction, and the client's settings as the pipeline bounds them."""
        pipeline, extra = transaction.pipeline, dict(transaction.extra)
        if timeout := pipeline.timeout((asked := extra.get("tx_timeout")) and asked / 1000):
            extra["tx_timeout"] = _milliseconds(timeout)
        if not may_write:
            extra["mode"] = "r"
        if pipeline.has_access_rules:
            extra |= self._no_notifications
        transaction.connection = await self._upstream.acquire(extra)
        return transaction.connection, extra

    async def _commit(self) -> Metadata:
        transaction = self._current
        assert transaction.connection
        transaction.connection.send(Tag.COMMIT if transaction.decision.commits() else Tag.ROLLBACK)
        with self._errors():
            return await transaction.connection.answer()

    def _release(self) -> None:
        transaction = self._current
        if transaction.connection and not self.interruptions:  # or else the RESET will see to it
            self._upstream.release(transaction.connection)
        transaction.connection = None

    def _end(self) -> None:
        self._release()
        self._transaction = self._last = None

    def _errors(self, request: Request | None = None) -> AbstractContextManager[None]:
        transaction = self._current
        return answers.as_database_errors(transaction.pipeline.timeout(None), transaction.pipeline.withholds(request))

    def _wants_warnings(self, transaction: _Transaction) -> bool:
        settings = self._defaults | transaction.extra
        disabled = (settings.get(f"notifications_disabled_{name}", ()) for name in ("categories", "classifications"))
        return settings.get("notifications_minimum_severity") != "OFF" and all(
            "GENERIC" not in each for each in disabled
        )

    @property
    def _no_notifications(self) -> Metadata:
        return {"notifications_minimum_severity": "OFF"} if self._upstream.version >= WITH_NOTIFICATION_FILTERS else {}


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else math.ceil(min(seconds, _LONGEST_TIMEOUT) * 1000)
