"""Which nodes and relationships a value can be or hold. Nothing else about it matters here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from cypherguard.analysis.access.demands import Demand


class Source(NamedTuple):
    """The nodes or relationships that one place in the query finds. `site` is the id of that place."""

    is_node: bool
    demand: Demand = Demand()
    site: int | None = None
    ends: tuple[tuple[Source, ...], tuple[Source, ...]] = (), ()  # the nodes that a relationship may leave, and reach


# The way from a value to an element inside it: map keys and the two steps below. None is any way, the empty one too.
Way: TypeAlias = tuple[str | int, ...] | None
Value: TypeAlias = frozenset[tuple[Way, Source]]
ITEM, ON_PATH = 0, 1

NOTHING: Value = frozenset()
ANY_NODE = Source(True)
ANYTHING: Value = frozenset({(None, ANY_NODE), (None, Source(False))})
_DEEPEST, _WIDEST = 4, 64


def being(sources: Iterable[Source]) -> Value:
    return frozenset(((), source) for source in sources)


def either(values: Iterable[Value]) -> Value:
    joined = NOTHING.union(*values)
    return scattered(joined) if len(joined) > _WIDEST else joined


def scattered(value: Value) -> Value:
    """Any value that can be built from the parts of this one."""
    return frozenset((None, source) for _, source in value)


def under(step: str | int, value: Value) -> Value:
    return frozenset((None if way is None or len(way) == _DEEPEST else (step, *way), source) for way, source in value)


def at(step: str | int | None, value: Value) -> Value:
    """What lies one step inside, or for None any step."""
    return frozenset(
        (way and way[1:], source) for way, source in value if way is None or (way and step in (None, way[0]))
    )


def items(value: Value) -> Value:
    """Where a list is needed, the server takes any other value as a list of one."""
    return at(ITEM, value) | at(ON_PATH, value) | {entry for entry in value if (entry[0] or ())[:1] != (ITEM,)}


def itself(value: Value) -> set[Source]:
    return {source for way, source in value if not way}


def anywhere(value: Value) -> set[Source]:
    return {source for _, source in value}
