"""One source for code that calls either the sync or the async driver.

Such code is a generator that yields what each driver call returned: `result = yield session.run(text)`. From the
sync driver that is the value, which `complete` sends straight back. From the async driver it is an awaitable, which
`complete_async` awaits first.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, TypeAlias

from cypherguard.database.steps import T

Calls: TypeAlias = Generator[Any, Any, T]


def complete(calls: Calls[T]) -> T:
    value = None
    try:
        while True:
            value = calls.send(value)
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]
    except RuntimeError as error:
        if isinstance(error.__cause__, StopIteration):  # the caller's own function raised it, inside a generator
            raise error.__cause__ from None
        raise


async def complete_async(calls: Calls[T]) -> T:
    try:
        pending = next(calls)
        while True:
            try:
                value = await pending
            except BaseException as error:
                pending = calls.throw(error)
            else:
                pending = calls.send(value)
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]


def within(resource: Any, body: Calls[T]) -> Calls[T]:
    """`with resource:` or `async with resource:` around `body`, for a session or a transaction."""
    try:
        value = yield from body
    except GeneratorExit:
        raise
    except BaseException as error:
        yield leave(resource, type(error), error, error.__traceback__)
        raise
    yield leave(resource, None, None, None)
    return value


def leave(resource: Any, *exception: object) -> Any:
    return (resource.__aexit__ if hasattr(resource, "__aexit__") else resource.__exit__)(*exception)
