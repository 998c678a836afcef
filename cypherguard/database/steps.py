"""Decisions apart from I/O.

Code that needs the server is a generator: it yields a `Request` and is sent the `Reply`, or has the error raised
at its `yield`. Every client runs the same generators, and differs only in how it sends.
"""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Generator, Mapping, Sequence
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

if TYPE_CHECKING:
    from neo4j import Record, SummaryCounters
    from neo4j.graph import Graph

T = TypeVar("T")

# Checking a longer query can take tens of milliseconds. For a shorter one, a thread would cost more than it saves.
LONGEST_ON_EVENT_LOOP = 500

# A "write" is committed once its result is known to fit. A "batched" write commits by itself as it goes, and a
# "dry-run" is a write that is always rolled back.
Access = Literal["read", "write", "batched", "dry-run"]


class Target(NamedTuple):
    """Which database a query goes to, and as which user."""

    database: str | None = None
    login: int | None = None  # a hash of the credentials, if they are not the driver's own
    impersonated_user: str | None = None
    user: str | None = None  # for the log, where it is known


class Cap(NamedTuple):
    """How much of a result may be read, and whether more is an error or is cut off."""

    rows: int
    bytes: int
    truncate: bool = False
    counts_long_lists: bool = True


class Request(NamedTuple):
    text: str
    parameters: Mapping[str, Any]
    timeout: float | None  # None leaves it to the caller and the server
    access: Access = "read"
    cap: Cap | None = None
    hidden: Mapping[str, Collection[str]] = {}  # properties to take out of whole nodes and relationships
    # The caller's query runs in the caller's transaction, if there is one. Ours, such as EXPLAIN, never do.
    origin: Literal["cypherguard", "caller", "trusted", "observed"] = "cypherguard"
    max_changes: int | None = None  # of the whole transaction


class Summary(Protocol):
    """As much of the driver's `ResultSummary` as every transport has."""

    query: Any
    parameters: Any
    query_type: Any
    plan: Any
    profile: Any
    metadata: dict[str, Any]

    @property
    def counters(self) -> SummaryCounters: ...


class Reply(NamedTuple):
    """`rows` are JSON values, and `size` is what counts against a cap on bytes.

    Only a driver gives `records`, and a `graph` unless the result is truncated.
    """

    columns: tuple[str, ...]
    rows: Sequence[dict[str, Any]]
    records: list[Record]
    graph: Graph | None
    summary: Summary
    truncated: bool
    size: int = 0


class Wait(NamedTuple):
    """Go on when another caller's work is `done`, or after `seconds`."""

    done: Future[Any]
    seconds: float

    def block(self) -> None:
        wait([self.done], self.seconds)

    async def sleep(self) -> None:
        await asyncio.wait([asyncio.wrap_future(self.done)], timeout=max(self.seconds, 0))


class Background(NamedTuple):
    """Take these steps to their end, but not on the caller's time. They raise nothing."""

    steps: Steps[None]


Steps: TypeAlias = Generator[Request | Wait | Background, Reply, T]


def resumed(steps: Steps[Any], outcome: Any) -> tuple[bool, Any]:
    """Whether `steps` have finished, and their result or else their next request."""
    try:
        return False, steps.throw(outcome) if isinstance(outcome, BaseException) else steps.send(outcome)
    except StopIteration as done:
        return True, done.value
