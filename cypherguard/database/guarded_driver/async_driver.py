"""The stand-in for `neo4j.AsyncDriver`. It mirrors driver.py, and shares its decisions in settings.py."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import neo4j

from cypherguard.database.errors import ResultTooLarge
from cypherguard.database.guarded_driver.results import AsyncBufferedResult, BufferedResult, transformed
from cypherguard.database.guarded_driver.settings import SessionSettings, execute_query_arguments, inert_pool
from cypherguard.database.log.writer import Attempt
from cypherguard.database.steps import Request, drive_async
from cypherguard.database.transport.reading import ResultReader
from cypherguard.database.transport.sending import send_async


class GuardedAsyncDriver(neo4j.AsyncDriver):
    def __init__(self, driver: neo4j.AsyncDriver, settings: SessionSettings) -> None:
        self._inner, self._settings, self._pool = driver, settings, inert_pool()

    def session(self, **config: Any) -> GuardedAsyncSession:
        return GuardedAsyncSession(self._inner, self._settings.for_session(config))

    async def execute_query(
        self,
        query_: str | neo4j.Query,
        parameters_: dict[str, Any] | None = None,
        routing_: Any = neo4j.RoutingControl.WRITE,
        database_: str | None = None,
        impersonated_user_: str | None = None,
        bookmark_manager_: Any = ...,
        auth_: Any = None,
        result_transformer_: Callable[[neo4j.AsyncResult], Any] = neo4j.AsyncResult.to_eager_result,
        **kwargs: Any,
    ) -> Any:
        wants_writer, parameters = execute_query_arguments(routing_, parameters_, kwargs)
        manager = self.execute_query_bookmark_manager if bookmark_manager_ is ... else bookmark_manager_
        config = {"database": database_, "impersonated_user": impersonated_user_, "auth": auth_}
        async with self.session(bookmark_manager=manager, **config) as session:
            return await session._execute_query(query_, parameters, wants_writer, result_transformer_)

    @property
    def encrypted(self) -> bool:
        return self._inner.encrypted

    @property
    def execute_query_bookmark_manager(self) -> Any:
        return self._inner.execute_query_bookmark_manager

    async def verify_connectivity(self, **config: Any) -> None:
        await self._inner.verify_connectivity(**config)

    async def verify_authentication(self, *auth: Any, **config: Any) -> bool:
        return await self._inner.verify_authentication(*auth, **config)

    async def get_server_info(self, **config: Any) -> neo4j.ServerInfo:
        return await self._inner.get_server_info(**config)

    async def supports_multi_db(self) -> bool:
        return await self._inner.supports_multi_db()

    async def supports_session_auth(self) -> bool:
        return await self._inner.supports_session_auth()

    async def close(self) -> None:
        await self._inner.close()

    def __del__(self, *_: Any) -> None:
        """The real driver warns for itself if it is left open."""


class GuardedAsyncSession(neo4j.AsyncSession):
    def __init__(self, driver: neo4j.AsyncDriver, settings: SessionSettings) -> None:
        self._inner, self._settings = driver.session(**settings.session_config), settings
        self._send = partial(send_async, driver, settings.planning_config)

    async def run(
        self, query: str | neo4j.Query, parameters: dict[str, Any] | None = None, **kwargs: Any
    ) -> AsyncBufferedResult:
        with self._settings.passage(query, {**(parameters or {}), **kwargs}) as attempt:
            request = await self._admit(attempt)
            settings = getattr(query, "metadata", None), self._settings.timeout(getattr(query, "timeout", None))
            if request.access != "write":
                result = await self._inner.run(neo4j.Query(request.text, *settings), dict(request.parameters))
                return await _held(result, request, attempt)
            async with await self._inner.begin_transaction(
                *settings
            ) as transaction:  # so that a result past the cap undoes it
                return await self._run_in(transaction, request, attempt)

    async def begin_transaction(self, metadata: dict[str, Any] | None = None, timeout: float | None = None) -> Any:
        return GuardedAsyncTransaction(
            await self._inner.begin_transaction(metadata, self._settings.timeout(timeout)), self
        )

    async def execute_read(self, transaction_function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return await self._inner.execute_read(self._guarded(transaction_function), *args, **kwargs)

    async def execute_write(self, transaction_function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        execute = self._inner.execute_write if self._settings.gate.may_write else self._inner.execute_read
        return await execute(self._guarded(transaction_function), *args, **kwargs)

    async def last_bookmarks(self) -> neo4j.Bookmarks:
        return await self._inner.last_bookmarks()

    def cancel(self) -> None:
        self._inner.cancel()

    def closed(self) -> bool:
        return self._inner.closed()

    async def close(self) -> None:
        await self._inner.close()

    async def __aenter__(self) -> GuardedAsyncSession:
        return self

    async def __aexit__(self, *exception: Any) -> None:
        await self._inner.__aexit__(*exception)  # type: ignore[no-untyped-call]

    def __del__(self, *_: Any) -> None:
        """The real session warns for itself if it is left open."""

    async def _execute_query(
        self, query: str | neo4j.Query, parameters: Mapping[str, Any], wants_writer: bool, transformer: Any
    ) -> Any:
        with self._settings.passage(query, parameters) as attempt:
            request = await self._admit(attempt)

            async def work(transaction: neo4j.AsyncManagedTransaction) -> Any:
                return await transformed(await self._run_in(transaction, request, attempt), transformer)

            writes = wants_writer and request.access != "read"
            execute = self._inner.execute_write if writes else self._inner.execute_read
            return await execute(self._settings.bounded(work, like=query))

    def _guarded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        async def work(transaction: neo4j.AsyncManagedTransaction, /, *args: Any, **kwargs: Any) -> Any:
            return await function(GuardedAsyncManagedTransaction(transaction, self), *args, **kwargs)

        return self._settings.bounded(work, like=function)

    async def _admit(self, attempt: Attempt) -> Request:
        return await drive_async(self._settings.admit(attempt), self._send)

    async def _run_in(self, transaction: Any, request: Request, attempt: Attempt) -> AsyncBufferedResult:
        with self._settings.not_repeated_for_memory():
            return await _held(await transaction.run(request.text, dict(request.parameters)), request, attempt)


class _Runs:
    def __init__(self, transaction: Any, session: GuardedAsyncSession) -> None:
        self._inner, self._session = transaction, session

    async def run(
        self, query: str, parameters: dict[str, Any] | None = None, **kwparameters: Any
    ) -> AsyncBufferedResult:
        with self._session._settings.passage(query, {**(parameters or {}), **kwparameters}) as attempt:
            return await self._session._run_in(self._inner, await self._session._admit(attempt), attempt)


class GuardedAsyncManagedTransaction(_Runs, neo4j.AsyncManagedTransaction):
    pass


class GuardedAsyncTransaction(_Runs, neo4j.AsyncTransaction):
    async def commit(self) -> None:
        await self._inner.commit()

    async def rollback(self) -> None:
        await self._inner.rollback()

    async def close(self) -> None:
        await self._inner.close()

    def cancel(self) -> None:
        self._inner.cancel()

    def closed(self) -> bool:
        return bool(self._inner.closed())

    async def __aenter__(self) -> GuardedAsyncTransaction:
        return self

    async def __aexit__(self, *exception: Any) -> None:
        await self._inner.__aexit__(*exception)


async def _held(result: neo4j.AsyncResult, request: Request, attempt: Attempt) -> AsyncBufferedResult:
    try:
        records = (await ResultReader(request).read_async(result)).records
    except ResultTooLarge:
        await result.consume()  # or the session's next query would first buffer all the rest
        raise
    attempt.rows = len(records)
    return AsyncBufferedResult(
        BufferedResult(tuple(result.keys()), records, await result.graph(), await result.consume())
    )
