"""What a graph's data looks like: values, ranges, formats, gaps, and how many nodes a relationship joins."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

Scalar = str | int | float | bool
Pattern = tuple[str, str, str]
# What a string holds. Sortable numbers, such as postal codes, have the same order as text as they do by value.
Format = Literal["date", "datetime", "number", "sortable number", "boolean"]

_MOST_DISTINCT_IN_CATEGORY = 0.75


@dataclass(frozen=True)
class PropertyProfile:
    """One property of one label or type. What is `sampled` shows what is there, and proves no absence."""

    values: tuple[Scalar, ...] = ()
    has_all_values: bool = False  # otherwise they are examples
    minimum: Scalar | None = None  # a temporal value is its ISO text
    maximum: Scalar | None = None
    format: Format | None = None
    missing: float = 0  # the share of owners that lack the property
    distinct: float | None = None  # different values for each owner that has one: 1 if none repeats
    shortest: int | None = None  # of lists
    longest: int | None = None
    sampled: bool = True

    @property
    def is_category(self) -> bool:
        """Whether a few values repeat, as those of a status do."""
        return self.has_all_values and (self.distinct is None or self.distinct <= _MOST_DISTINCT_IN_CATEGORY)


class Cardinality(NamedTuple):
    """Whether one start node can have many end nodes, and the reverse. None where only a sample showed no case."""

    to_many: bool | None = None
    from_many: bool | None = None


Owners = Mapping[str, Mapping[str, PropertyProfile]]


@dataclass(frozen=True)
class Profile:
    """It may cover only some labels, types and patterns. `access` names the access rules under which it was read."""

    nodes: Owners = field(default_factory=dict)
    relationships: Owners = field(default_factory=dict)
    cardinalities: Mapping[Pattern, Cardinality] = field(default_factory=dict)
    access: Hashable = None

    def __bool__(self) -> bool:
        return any(self.nodes.values()) or any(self.relationships.values()) or bool(self.cardinalities)

    def __hash__(self) -> int:
        return self._hash

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_hash"}

    @cached_property
    def _hash(self) -> int:
        owned = [
            (owner, *each)
            for part in (self.nodes, self.relationships)
            for owner in part
            for each in part[owner].items()
        ]
        return hash((frozenset(owned), frozenset(self.cardinalities.items())))

    def of(self, is_node: bool, owner: str) -> Mapping[str, PropertyProfile]:
        return (self.nodes if is_node else self.relationships).get(owner, {})

    def within(
        self,
        nodes: Mapping[str, Collection[str]],
        relationships: Mapping[str, Collection[str]],
        patterns: Collection[Pattern],
    ) -> Profile:
        """The part that is about these properties and patterns."""

        def kept(section: Owners, keys: Mapping[str, Collection[str]]) -> Owners:
            found = {
                owner: {key: each for key, each in own.items() if key in keys.get(owner, ())}
                for owner, own in section.items()
            }
            return {owner: own for owner, own in found.items() if own}

        cardinalities = {pattern: each for pattern, each in self.cardinalities.items() if pattern in patterns}
        return Profile(kept(self.nodes, nodes), kept(self.relationships, relationships), cardinalities, self.access)


def merged(profiles: Iterable[Profile], access: Hashable = None) -> Profile:
    """A later profile of a label, a type or a pattern replaces an earlier one."""
    parts = list(profiles)
    return Profile(
        {owner: own for part in parts for owner, own in part.nodes.items()},
        {owner: own for part in parts for owner, own in part.relationships.items()},
        {pattern: each for part in parts for pattern, each in part.cardinalities.items()},
        access,
    )
