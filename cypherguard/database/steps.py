"""Decisions apart from I/O.

Code that needs the server is a generator: it yields a `Request` and is sent the `Reply`, or has the error raised
at its `yield`. The sync and async clients run the same generators, and differ only in how they send.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Generator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar

if TYPE_CHECKING:
    from neo4j import ResultSummary

T = TypeVar("T")

# A "write" is committed once its result is known to fit. A "batched" write commits by itself as it goes, and a
# "rehearsal" is a write that is always rolled back.
Access = Literal["read", "write", "batched", "rehearsal"]


class Cap(NamedTuple):
    """How much of a result may be read, and whether more is an error or is cut off."""

    rows: int
    bytes: int
    truncate: bool = False


class Request(NamedTuple):
    text: str
    parameters: Mapping[str, Any]
    timeout: float
    access: Access = "read"
    cap: Cap | None = None
    hidden: Mapping[str, Collection[str]] = {}  # properties to take out of whole nodes and relationships
    discreet: bool = False  # whether to withhold the server's words if it fails, since they can quote any value


class Reply(NamedTuple):
    columns: tuple[str, ...]
    rows: list[dict[str, Any]]
    summary: ResultSummary
    truncated: bool


Steps: TypeAlias = Generator[Request, Reply, T]


def drive(steps: Steps[T], send: Callable[[Request], Reply]) -> T:
    try:
        request = next(steps)
        while True:
            try:
                reply = send(request)
            except BaseException as error:
                request = steps.throw(error)
            else:
                request = steps.send(reply)
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]


async def drive_async(steps: Steps[T], send: Callable[[Request], Awaitable[Reply]]) -> T:
    try:
        request = next(steps)
        while True:
            try:
                reply = await send(request)
            except BaseException as error:
                request = steps.throw(error)
            else:
                request = steps.send(reply)
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]
