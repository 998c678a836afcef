"""Answer the pipeline's requests through a sync or async driver.

The driver's transaction functions are not used: they would repeat a query that ran out of memory. The one retry
here is for a pooled connection that the server has closed, and comes before the query has started.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from threading import Thread
from typing import Any

import neo4j

from cypherguard.database.steps import LONGEST_ON_EVENT_LOOP, Background, Reply, Request, Steps, T, Wait, resumed
from cypherguard.database.transport.calls import Calls, complete, complete_async, within
from cypherguard.database.transport.failures import CONNECTION_LOST, as_database_errors, was_closed
from cypherguard.database.transport.reading import fetch_size, read
from cypherguard.database.transport.transaction import Transaction
from cypherguard.database.worker_threads import on_event_loop

# There is no reply to an observed query whose result goes to the caller unread.
Send = Callable[[Request], Calls[Reply | None]]

_tasks: set[asyncio.Task[None]] = set()  # the event loop itself keeps none alive


@dataclass(frozen=True)
class Transport:
    """`config` holds the session settings that choose the database and the user.

    `withhold` keeps the server's own words out of errors, as access rules need.
    """

    driver: Any
    config: Mapping[str, Any]
    withhold: bool = False

    def answer(self, steps: Steps[T], query: object = None, run_callers: Send | None = None) -> Calls[T]:
        """Take `steps` to their end. `run_callers` runs the caller's `query`, if not in a session of its own."""
        is_long = isinstance(query, str) and len(query) > LONGEST_ON_EVENT_LOOP
        in_thread = is_long and isinstance(self.driver, neo4j.AsyncDriver)
        outcome: Reply | BaseException | None = None
        while True:
            if in_thread:
                finished, value = yield asyncio.to_thread(resumed, steps, outcome)
            else:
                finished, value = resumed(steps, outcome)
            if finished:
                return value  # type: ignore[no-any-return]
            try:
                if isinstance(value, Request):
                    send = run_callers if run_callers and value.origin != "cypherguard" else self.send
                    outcome = yield from send(value)
                else:
                    yield from self.share(value)
                    outcome = None
            except BaseException as error:
                outcome = error

    def share(self, step: Wait | Background) -> Calls[None]:
        is_async = isinstance(self.driver, neo4j.AsyncDriver)
        if isinstance(step, Wait):
            yield (step.sleep if is_async else step.block)()
        elif is_async:
            _tasks.add(task := asyncio.create_task(complete_async(self.answer(step.steps))))
            task.add_done_callback(_tasks.discard)
        else:
            Thread(target=complete, args=(self.answer(step.steps),), name="cypherguard-refresh", daemon=True).start()

    def send(self, request: Request) -> Calls[Reply]:
        with as_database_errors(request, self.withhold):
            session = self.driver.session(
                **self.config,
                default_access_mode=neo4j.READ_ACCESS if request.access == "read" else neo4j.WRITE_ACCESS,
                fetch_size=fetch_size(request.cap),
                # The driver would print each notification, with the whole query, to stderr.
                notifications_min_severity="OFF",
            )
            return (yield from within(session, _run(session, request)))


class BlockingTransport(Transport):
    """An async driver, for a worker thread. The thread makes the decisions, and the event loop only sends."""

    def send(self, request: Request) -> Calls[Reply]:
        calls = super().send(request)
        return (yield on_event_loop(lambda: complete_async(calls)))  # type: ignore[no-any-return]

    def share(self, step: Wait | Background) -> Calls[None]:
        # Work in the background outlives this thread's caller, so the event loop takes all of it.
        calls = Transport(self.driver, self.config, self.withhold).share(step)
        yield on_event_loop(lambda: complete_async(calls))


def _run(session: Any, request: Request) -> Calls[Reply]:
    if request.access in ("write", "dry-run"):
        try:
            transaction = yield session.begin_transaction(timeout=request.timeout)
        except CONNECTION_LOST:
            transaction = yield session.begin_transaction(timeout=request.timeout)
        return (yield from Transaction(transaction).run_and_commit(request))
    query, parameters = neo4j.Query(request.text, timeout=request.timeout), dict(request.parameters)
    try:
        result = yield session.run(query, parameters)
    except CONNECTION_LOST as error:
        if request.access == "batched" or not was_closed(error):
            raise
        result = yield session.run(query, parameters)
    return (yield from read(result, request))
