"""Which nodes and relationships a value can be or hold. Nothing else about it matters here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from cypherguard.analysis.labels.constraints import UNCONSTRAINED, LabelConstraint


class Elements(NamedTuple):
    """The nodes or relationships that one place in the query finds. `site` is the id of that place."""

    is_node: bool
    labels: LabelConstraint = UNCONSTRAINED
    site: int | None = None
    ends: tuple[tuple[Elements, ...], tuple[Elements, ...]] = (
        (),
        (),
    )  # the nodes that a relationship may leave, and reach


# The way from a value to an element inside it: map keys and the two steps below. None is any way, the empty one too.
Way: TypeAlias = tuple[str | int, ...] | None
Value: TypeAlias = frozenset[tuple[Way, Elements]]
ITEM, ON_PATH = 0, 1

NOTHING: Value = frozenset()
ANY_NODE = Elements(True)
ANYTHING: Value = frozenset({(None, ANY_NODE), (None, Elements(False))})
_DEEPEST, _WIDEST = 4, 64


def being(found: Iterable[Elements]) -> Value:
    return frozenset(((), elements) for elements in found)


def either(values: Iterable[Value]) -> Value:
    joined = NOTHING.union(*values)
    return scattered(joined) if len(joined) > _WIDEST else joined


def scattered(value: Value) -> Value:
    """Any value that can be built from the parts of this one."""
    return frozenset((None, elements) for _, elements in value)


def under(step: str | int, value: Value) -> Value:
    return frozenset(
        (None if way is None or len(way) == _DEEPEST else (step, *way), elements) for way, elements in value
    )


def at(step: str | int | None, value: Value) -> Value:
    """What lies one step inside, or for None any step."""
    return frozenset(
        (way and way[1:], elements) for way, elements in value if way is None or (way and step in (None, way[0]))
    )


def items(value: Value) -> Value:
    """Where a list is needed, the server takes any other value as a list of one."""
    return at(ITEM, value) | at(ON_PATH, value) | {entry for entry in value if (entry[0] or ())[:1] != (ITEM,)}


def itself(value: Value) -> set[Elements]:
    return {elements for way, elements in value if not way}


def anywhere(value: Value) -> set[Elements]:
    return {elements for _, elements in value}
