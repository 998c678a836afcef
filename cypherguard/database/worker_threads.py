"""Blocking code for asyncio: it runs in a worker thread, and its queries run on the event loop that awaits it.

Tools and model clients are plain functions, the user's own among them. This gives them async forms over the same code.
"""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar

from cypherguard.errors import UsageError

P = ParamSpec("P")
T = TypeVar("T")

# Most of them only wait, for a model or for the server.
_MOST_THREADS = 100


@dataclass
class _Caller:
    loop: asyncio.AbstractEventLoop
    is_cancelled: bool = False
    awaited: Future[Any] | None = None


_caller: ContextVar[_Caller | None] = ContextVar("cypherguard.caller", default=None)


async def in_worker_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """If this is cancelled, so is the query that `function` waits for, and `function` can start no other."""
    caller, context = _Caller(asyncio.get_running_loop()), copy_context()
    context.run(_caller.set, caller)
    try:
        return await caller.loop.run_in_executor(_pool(os.getpid()), context.run, partial(function, *args, **kwargs))
    except asyncio.CancelledError:
        caller.is_cancelled = True
        if caller.awaited:
            caller.awaited.cancel()
        raise


def on_event_loop(start: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """From a worker thread, run a coroutine on the caller's loop and wait for it."""
    caller = require_worker_thread()
    stop_if_cancelled()
    caller.awaited = asyncio.run_coroutine_threadsafe(start(), caller.loop)
    if caller.is_cancelled:  # since the test above
        caller.awaited.cancel()
    try:
        return caller.awaited.result()  # type: ignore[no-any-return]
    except CancelledError:  # which, unlike asyncio's, any `except Exception` would swallow
        raise asyncio.CancelledError from None


def require_worker_thread() -> _Caller:
    if (caller := _caller.get()) is None:
        raise UsageError(
            "This call blocks, so it cannot use an AsyncNeo4jDatabase. Await its async form, or use a Neo4jDatabase."
        )
    return caller


def stop_if_cancelled() -> None:
    if (caller := _caller.get()) and caller.is_cancelled:
        raise asyncio.CancelledError


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """Not the loop's own pool: the driver needs that to look up hosts while these threads wait for the driver."""
    return ThreadPoolExecutor(_MOST_THREADS, "cypherguard")
