"""The stand-in for `neo4j.Driver`, with its sessions and transactions.

Each class derives from the driver's own only to pass `isinstance`. None runs the base's constructor, so a method
that a later driver adds fails here instead of reaching the server unchecked.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import neo4j

from cypherguard.database.errors import ResultTooLarge
from cypherguard.database.guarded_driver.results import BufferedResult, transformed
from cypherguard.database.guarded_driver.settings import SessionSettings, execute_query_arguments, inert_pool
from cypherguard.database.log.writer import Attempt
from cypherguard.database.steps import Request, drive
from cypherguard.database.transport.reading import ResultReader
from cypherguard.database.transport.sending import send


class GuardedDriver(neo4j.Driver):
    def __init__(self, driver: neo4j.Driver, settings: SessionSettings) -> None:
        self._inner, self._settings, self._pool = driver, settings, inert_pool()

    def session(self, **config: Any) -> GuardedSession:
        return GuardedSession(self._inner, self._settings.for_session(config))

    def execute_query(
        self,
        query_: str | neo4j.Query,
        parameters_: dict[str, Any] | None = None,
        routing_: Any = neo4j.RoutingControl.WRITE,
        database_: str | None = None,
        impersonated_user_: str | None = None,
        bookmark_manager_: Any = ...,
        auth_: Any = None,
        result_transformer_: Callable[[neo4j.Result], Any] = neo4j.Result.to_eager_result,
        **kwargs: Any,
    ) -> Any:
        wants_writer, parameters = execute_query_arguments(routing_, parameters_, kwargs)
        manager = self.execute_query_bookmark_manager if bookmark_manager_ is ... else bookmark_manager_
        config = {"database": database_, "impersonated_user": impersonated_user_, "auth": auth_}
        with self.session(bookmark_manager=manager, **config) as session:
            return session._execute_query(query_, parameters, wants_writer, result_transformer_)

    @property
    def encrypted(self) -> bool:
        return self._inner.encrypted

    @property
    def execute_query_bookmark_manager(self) -> Any:
        return self._inner.execute_query_bookmark_manager

    def verify_connectivity(self, **config: Any) -> None:
        self._inner.verify_connectivity(**config)

    def verify_authentication(self, *auth: Any, **config: Any) -> bool:
        return self._inner.verify_authentication(*auth, **config)

    def get_server_info(self, **config: Any) -> neo4j.ServerInfo:
        return self._inner.get_server_info(**config)

    def supports_multi_db(self) -> bool:
        return self._inner.supports_multi_db()

    def supports_session_auth(self) -> bool:
        return self._inner.supports_session_auth()

    def close(self) -> None:
        self._inner.close()

    def __del__(self, *_: Any) -> None:
        """The real driver warns for itself if it is left open."""


class GuardedSession(neo4j.Session):
    def __init__(self, driver: neo4j.Driver, settings: SessionSettings) -> None:
        self._inner, self._settings = driver.session(**settings.session_config), settings
        self._send = partial(send, driver, settings.planning_config)

    def run(self, query: str | neo4j.Query, parameters: dict[str, Any] | None = None, **kwargs: Any) -> BufferedResult:
        with self._settings.passage(query, {**(parameters or {}), **kwargs}) as attempt:
            request = self._admit(attempt)
            settings = getattr(query, "metadata", None), self._settings.timeout(getattr(query, "timeout", None))
            if request.access != "write":
                result = self._inner.run(neo4j.Query(request.text, *settings), dict(request.parameters))
                return _held(result, request, attempt)
            with self._inner.begin_transaction(*settings) as transaction:  # so that a result past the cap undoes it
                return self._run_in(transaction, request, attempt)

    def begin_transaction(self, metadata: dict[str, Any] | None = None, timeout: float | None = None) -> Any:
        return GuardedTransaction(self._inner.begin_transaction(metadata, self._settings.timeout(timeout)), self)

    def execute_read(self, transaction_function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return self._inner.execute_read(self._guarded(transaction_function), *args, **kwargs)

    def execute_write(self, transaction_function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        execute = self._inner.execute_write if self._settings.gate.may_write else self._inner.execute_read
        return execute(self._guarded(transaction_function), *args, **kwargs)

    def last_bookmarks(self) -> neo4j.Bookmarks:
        return self._inner.last_bookmarks()

    def closed(self) -> bool:
        return self._inner.closed()

    def close(self) -> None:
        self._inner.close()

    def __enter__(self) -> GuardedSession:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.close()

    def __del__(self, *_: Any) -> None:
        """The real session warns for itself if it is left open."""

    def _execute_query(
        self, query: str | neo4j.Query, parameters: Mapping[str, Any], wants_writer: bool, transformer: Any
    ) -> Any:
        with self._settings.passage(query, parameters) as attempt:
            request = self._admit(attempt)

            def work(transaction: neo4j.ManagedTransaction) -> Any:
                return transformed(self._run_in(transaction, request, attempt), transformer)

            writes = wants_writer and request.access != "read"
            execute = self._inner.execute_write if writes else self._inner.execute_read
            return execute(self._settings.bounded(work, like=query))

    def _guarded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def work(transaction: neo4j.ManagedTransaction, /, *args: Any, **kwargs: Any) -> Any:
            return function(GuardedManagedTransaction(transaction, self), *args, **kwargs)

        return self._settings.bounded(work, like=function)

    def _admit(self, attempt: Attempt) -> Request:
        return drive(self._settings.admit(attempt), self._send)

    def _run_in(self, transaction: Any, request: Request, attempt: Attempt) -> BufferedResult:
        with self._settings.not_repeated_for_memory():
            return _held(transaction.run(request.text, dict(request.parameters)), request, attempt)


class _Runs:
    def __init__(self, transaction: Any, session: GuardedSession) -> None:
        self._inner, self._session = transaction, session

    def run(self, query: str, parameters: dict[str, Any] | None = None, **kwparameters: Any) -> BufferedResult:
        with self._session._settings.passage(query, {**(parameters or {}), **kwparameters}) as attempt:
            return self._session._run_in(self._inner, self._session._admit(attempt), attempt)


class GuardedManagedTransaction(_Runs, neo4j.ManagedTransaction):
    pass


class GuardedTransaction(_Runs, neo4j.Transaction):
    def commit(self) -> None:
        self._inner.commit()

    def rollback(self) -> None:
        self._inner.rollback()

    def close(self) -> None:
        self._inner.close()

    def closed(self) -> bool:
        return bool(self._inner.closed())

    def __enter__(self) -> GuardedTransaction:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._inner.__exit__(*exception)


def _held(result: neo4j.Result, request: Request, attempt: Attempt) -> BufferedResult:
    try:
        records = ResultReader(request).read(result).records
    except ResultTooLarge:
        result.consume()  # or the session's next query would first buffer all the rest
        raise
    attempt.rows = len(records)
    return BufferedResult(tuple(result.keys()), records, result.graph(), result.consume())
