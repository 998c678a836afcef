"""Run the queries of one session through the pipeline, with the sync or the async driver."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import neo4j

from cypherguard.database.cache import ExpiringCache
from cypherguard.database.guarded_driver.results import AsyncBufferedResult, BufferedResult, transformed
from cypherguard.database.log.attempt import request_id_in
from cypherguard.database.pipeline.decisions import Pipeline
from cypherguard.database.pipeline.running import run_query
from cypherguard.database.steps import Cap, Reply, Request, T, Target
from cypherguard.database.transport.calls import Calls, complete, complete_async, leave
from cypherguard.database.transport.failures import as_driver_errors
from cypherguard.database.transport.reading import fetch_size, read
from cypherguard.database.transport.sending import Send, Transport
from cypherguard.database.transport.transaction import Transaction
from cypherguard.gate import Report

Query = str | neo4j.Query

_SHARED_WITH_PLANNING = ("database", "impersonated_user", "auth", "bookmarks", "bookmark_manager")

_log = logging.getLogger("cypherguard")
_logged: ExpiringCache[bool] = ExpiringCache(600)


class SessionRunner:
    """`config` is what the caller passed to `driver.session`, and `inner` is the real session."""

    def __init__(self, driver: Any, pipeline: Pipeline, config: Mapping[str, Any]) -> None:
        self.is_async = isinstance(driver, neo4j.AsyncDriver)
        self._pipeline, self._target, policy = pipeline, _target(config), pipeline.policy
        # Planning has a session of its own, since an error would end the caller's transaction.
        planning = {key: config[key] for key in _SHARED_WITH_PLANNING if key in config}
        self._transport = Transport(driver, planning, pipeline.has_access_rules)
        enforced: dict[str, Any] = {}
        if pipeline.mode == "enforce":
            enforced["fetch_size"] = fetch_size(Cap(policy.max_rows, policy.max_bytes))
        if not pipeline.may_write:
            enforced["default_access_mode"] = neo4j.READ_ACCESS
        if pipeline.has_access_rules:  # a notification quotes the rewritten query
            enforced["notifications_min_severity"] = "OFF"
        self.inner = driver.session(**{**config, **enforced})

    def complete(self, calls: Calls[Any]) -> Any:
        """The result of `calls`, or with the async driver a coroutine that gives it."""
        return complete_async(calls) if self.is_async else complete(calls)

    def run(self, query: Query, parameters: Mapping[str, Any]) -> Calls[Any]:
        def run_callers(request: Request) -> Calls[Reply]:
            if request.access == "write":  # in a transaction, so that a result past the cap undoes it
                transaction = Transaction((yield self.inner.begin_transaction(*self._settings_of(query))))
                return (yield from transaction.run_and_commit(request))
            timed = neo4j.Query(request.text, *self._settings_of(query))
            return (yield from read((yield self.inner.run(timed, dict(request.parameters))), request))

        return self._result((yield from self._through_pipeline(query, parameters, query, run_callers)))

    def run_in(self, transaction: Transaction, query: Query, parameters: Mapping[str, Any]) -> Calls[Any]:
        return self._result((yield from self._through_pipeline(query, parameters, transaction, transaction.run)))

    def execute_query(self, query: Query, parameters: Mapping[str, Any], writer: bool, transformer: Any) -> Calls[Any]:
        value = None

        def run_callers(request: Request) -> Calls[Reply]:
            def work(transaction: Transaction) -> Calls[Reply]:
                nonlocal value
                with self._errors(request):
                    reply = yield from transaction.run(request)
                value = yield transformed(self._result(reply), transformer)
                return reply

            return self._managed(work, writer and request.access != "read", like=query)

        yield from self._through_pipeline(query, parameters, query, run_callers)
        return value

    def execute(self, work: Callable[[Transaction], Calls[T]], writer: bool, like: object) -> Calls[T]:
        """Run a transaction function of the caller's. `like` has its metadata and timeout."""
        if not (writer and self._pipeline.may_write):
            return (yield from self._managed(work, False, like))
        with self._errors():  # a commit can fail too
            return (yield from self._managed(work, True, like))

    def begin(self, metadata: dict[str, Any] | None, timeout: float | None) -> Calls[Transaction]:
        return Transaction((yield self.inner.begin_transaction(metadata, self._pipeline.timeout(timeout))), metadata)

    def commit(self, transaction: Transaction) -> Calls[None]:
        with self._errors():
            yield from transaction.commit()

    def end(self, transaction: Transaction, exception: tuple[Any, ...]) -> Calls[None]:
        """The end of a `with` block around `transaction`."""
        if exception[0] is None and not transaction.inner.closed():
            yield from self.commit(transaction)
        yield leave(transaction.inner, *exception)

    def _through_pipeline(
        self, query: Query, parameters: Mapping[str, Any], source: object, run_callers: Send
    ) -> Calls[Any]:
        """`source` has the metadata of the transaction."""

        def send(request: Request) -> Calls[Reply | None]:
            with self._errors(request):
                return (yield from run_callers(request))

        text = query.text if isinstance(query, neo4j.Query) else query
        request_id = request_id_in(getattr(source, "metadata", None))
        steps = run_query(self._pipeline, self._target, text, parameters, self._pipeline.always_truncates, request_id)
        with self._errors(withhold=False):
            assessment, reply = yield from self._transport.answer(steps, text, send)
        _log_warnings(assessment.report)
        return reply

    def _managed(self, work: Callable[[Transaction], Calls[T]], writer: bool, like: object) -> Calls[T]:
        def attempt(inner: Any) -> Calls[T]:
            value = yield from work(transaction := Transaction(inner, getattr(like, "metadata", None)))
            transaction.decision.commits()  # the driver commits unless this raises
            return value

        function = neo4j.unit_of_work(*self._settings_of(like))(lambda inner: self.complete(attempt(inner)))
        return (yield (self.inner.execute_write if writer else self.inner.execute_read)(function))  # type: ignore[no-any-return]

    def _result(self, reply: Reply) -> BufferedResult | AsyncBufferedResult:
        return AsyncBufferedResult(BufferedResult(reply)) if self.is_async else BufferedResult(reply)

    def _errors(self, request: Request | None = None, withhold: bool = True) -> AbstractContextManager[None]:
        return as_driver_errors(self._pipeline.policy.timeout, withhold and self._pipeline.withholds(request))

    def _settings_of(self, source: object) -> tuple[Any, float | None]:
        """The metadata and the timeout of a `neo4j.Query` or a transaction function."""
        return getattr(source, "metadata", None), self._pipeline.timeout(getattr(source, "timeout", None))


def _target(config: Mapping[str, Any]) -> Target:
    auth = config.get("auth")
    login = None if auth is None else hash(repr(vars(auth) if isinstance(auth, neo4j.Auth) else auth))
    user = auth[0] if isinstance(auth, tuple) else getattr(auth, "principal", None)
    other = config.get("impersonated_user")
    return Target(config.get("database"), login, other, other or user)


def _log_warnings(report: Report) -> None:
    """A driver's result has no place for them. Each is logged once in ten minutes, however often its query runs."""
    for found in report.warnings:
        if not _logged.get(key := (hash(report.query), found.code, found.span)):
            _logged.put(key, True)
            _log.log(
                logging.INFO if found.rule == "deprecated" else logging.WARNING, "A query ran with a warning: %s", found
            )
