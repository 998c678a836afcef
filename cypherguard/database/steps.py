"""Decisions apart from I/O.

Code that needs the server is a generator: it yields a `Request` and is sent the `Reply`, or has the error raised
at its `yield`. Every client runs the same generators, and differs only in how it sends.
"""

from __future__ import annotations

from collections.abc import Collection, Generator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar

if TYPE_CHECKING:
    from neo4j import Record, ResultSummary
    from neo4j.graph import Graph

T = TypeVar("T")

# A "write" is committed once its result is known to fit. A "batched" write commits by itself as it goes, and a
# "dry-run" is a write that is always rolled back.
Access = Literal["read", "write", "batched", "dry-run"]


class Target(NamedTuple):
    """Which database a query goes to, and as which user."""

    database: str | None = None
    login: int | None = None  # a hash of the credentials, if they are not the driver's own
    impersonated_user: str | None = None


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
    # The caller's query runs in the caller's transaction, if there is one. Ours, such as EXPLAIN, never do.
    origin: Literal["cypherguard", "caller", "trusted"] = "cypherguard"


class Reply(NamedTuple):
    """`rows` are the `records` as JSON values. A truncated result has no `graph`."""

    columns: tuple[str, ...]
    rows: list[dict[str, Any]]
    records: list[Record]
    graph: Graph | None
    summary: ResultSummary
    truncated: bool


Steps: TypeAlias = Generator[Request, Reply, T]
