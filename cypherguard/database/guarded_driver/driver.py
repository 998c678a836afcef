"""The guarded driver, sessions and transactions, each written once for the sync and the async driver.

Each class derives from the driver's own only to pass `isinstance`. None runs the base's constructor, so a method
that a later driver adds fails here instead of reaching the server unchecked.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import neo4j

from cypherguard.database.forking import ProcessDriver
from cypherguard.database.guarded_driver.observing import ObservingRunner
from cypherguard.database.guarded_driver.session import Query, SessionRunner
from cypherguard.database.pipeline.decisions import Pipeline
from cypherguard.database.transport.calls import Calls, leave, within
from cypherguard.database.transport.transaction import Transaction
from cypherguard.errors import UsageError


def _forwarded(name: str) -> Any:
    """An attribute that runs no query, and so is the real object's."""
    return property(lambda self: getattr(self._inner, name))


class _Wrapper:
    def __del__(self, *_: Any) -> None:
        """The real object warns for itself if it is left open."""


class _Driver(_Wrapper):
    def __init__(self, driver: Any, pipeline: Pipeline) -> None:
        self._driver, self._pipeline = ProcessDriver(driver), pipeline
        # Some libraries write their user agent into a driver's pool. This takes it, and leads to no connection.
        self._pool: Any = SimpleNamespace(pool_config=SimpleNamespace())

    @property
    def _inner(self) -> Any:
        return self._driver.get()

    def close(self) -> Any:
        if not self._driver.is_inherited:
            return self._inner.close()
        return asyncio.sleep(0) if isinstance(self, neo4j.AsyncDriver) else None

    def session(self, **config: Any) -> Any:
        runner = self._runner(config)
        return GuardedAsyncSession(runner) if runner.is_async else GuardedSession(runner)

    def execute_query(
        self,
        query_: Query,
        parameters_: dict[str, Any] | None = None,
        routing_: Any = neo4j.RoutingControl.WRITE,
        database_: str | None = None,
        impersonated_user_: str | None = None,
        bookmark_manager_: Any = ...,
        auth_: Any = None,
        result_transformer_: Any = neo4j.Result.to_eager_result,
        **kwargs: Any,
    ) -> Any:
        if misspelt := [name for name in kwargs if name.endswith("_") and not name.endswith("__")]:
            raise UsageError(f"keyword parameters must not end with a single '_': {misspelt}")
        writer = neo4j.RoutingControl(routing_) == neo4j.RoutingControl.WRITE
        manager = self.execute_query_bookmark_manager if bookmark_manager_ is ... else bookmark_manager_
        config = {"database": database_, "impersonated_user": impersonated_user_, "auth": auth_}
        runner = self._runner(config | {"bookmark_manager": manager})
        calls = runner.execute_query(query_, {**(parameters_ or {}), **kwargs}, writer, result_transformer_)
        return runner.complete(within(runner.inner, calls))

    def _runner(self, config: dict[str, Any]) -> SessionRunner:
        runner = ObservingRunner if self._pipeline.mode == "observe" else SessionRunner
        return runner(self._inner, self._pipeline, config)

    encrypted = _forwarded("encrypted")
    execute_query_bookmark_manager = _forwarded("execute_query_bookmark_manager")
    verify_connectivity = _forwarded("verify_connectivity")
    verify_authentication = _forwarded("verify_authentication")
    get_server_info = _forwarded("get_server_info")
    supports_multi_db = _forwarded("supports_multi_db")
    supports_session_auth = _forwarded("supports_session_auth")


class _Session(_Wrapper):
    def __init__(self, runner: SessionRunner) -> None:
        self._inner, self._runner = runner.inner, runner

    def run(self, query: Query, parameters: dict[str, Any] | None = None, **kwargs: Any) -> Any:
        return self._runner.complete(self._runner.run(query, {**(parameters or {}), **kwargs}))

    def begin_transaction(self, metadata: dict[str, Any] | None = None, timeout: float | None = None) -> Any:
        def calls() -> Calls[Any]:
            guarded = GuardedAsyncTransaction if self._runner.is_async else GuardedTransaction
            return guarded(self._runner, (yield from self._runner.begin(metadata, timeout)))

        return self._runner.complete(calls())

    def execute_read(self, transaction_function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return self._execute(False, transaction_function, args, kwargs)

    def execute_write(self, transaction_function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return self._execute(True, transaction_function, args, kwargs)

    close = _forwarded("close")
    closed = _forwarded("closed")
    last_bookmarks = _forwarded("last_bookmarks")
    # Driver 5 still has these older names.
    last_bookmark = _forwarded("last_bookmark")
    read_transaction, write_transaction = execute_read, execute_write

    def _execute(self, writer: bool, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        def work(transaction: Transaction) -> Calls[Any]:
            guarded = GuardedAsyncManagedTransaction if self._runner.is_async else GuardedManagedTransaction
            return (yield function(guarded(self._runner, transaction), *args, **kwargs))

        return self._runner.complete(self._runner.execute(work, writer, like=function))

    def _leave(self, *exception: Any) -> Any:
        return leave(self._inner, *exception)


class _ManagedTransaction:
    def __init__(self, runner: SessionRunner, transaction: Transaction) -> None:
        self._inner, self._runner, self._transaction = transaction.inner, runner, transaction

    def run(self, query: str, parameters: dict[str, Any] | None = None, **kwparameters: Any) -> Any:
        calls = self._runner.run_in(self._transaction, query, {**(parameters or {}), **kwparameters})
        return self._runner.complete(calls)


class _Transaction(_ManagedTransaction):
    def commit(self) -> Any:
        return self._runner.complete(self._runner.commit(self._transaction))

    rollback = _forwarded("rollback")
    close = _forwarded("close")
    closed = _forwarded("closed")

    def _leave(self, *exception: Any) -> Any:
        return self._runner.complete(self._runner.end(self._transaction, exception))


class _With:
    def __enter__(self) -> Any:
        return self

    def __exit__(self: Any, *exception: Any) -> None:
        self._leave(*exception)


class _AsyncWith:
    async def __aenter__(self) -> Any:
        return self

    async def __aexit__(self: Any, *exception: Any) -> None:
        await self._leave(*exception)

    cancel = _forwarded("cancel")


class GuardedDriver(_Driver, neo4j.Driver): ...


class GuardedAsyncDriver(_Driver, neo4j.AsyncDriver): ...


class GuardedSession(_Session, _With, neo4j.Session): ...


class GuardedAsyncSession(_Session, _AsyncWith, neo4j.AsyncSession): ...


class GuardedManagedTransaction(_ManagedTransaction, neo4j.ManagedTransaction): ...


class GuardedAsyncManagedTransaction(_ManagedTransaction, neo4j.AsyncManagedTransaction): ...


class GuardedTransaction(_Transaction, _With, neo4j.Transaction): ...


class GuardedAsyncTransaction(_Transaction, _AsyncWith, neo4j.AsyncTransaction): ...
