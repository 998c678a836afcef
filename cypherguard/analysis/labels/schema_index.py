"""A schema, arranged for the questions that inference asks of it."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from cypherguard.analysis import types as t
from cypherguard.analysis.labels.constraints import EMPTY, Names

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema

_MOST_CACHED_NAMES = 200_000


class SchemaIndex:
    """`labels` and `types` are None where no section of the schema could list them."""

    def __init__(self, schema: GraphSchema) -> None:
        self.schema = schema
        patterns = schema.patterns
        self.every_label = schema.labels
        knows_labels = schema.labels or patterns is not None or schema.node_properties is not None
        knows_types = schema.relationship_types or patterns is not None or schema.relationship_properties is not None
        self.labels = schema.labels if knows_labels else None
        self.types = schema.relationship_types if knows_types else None
        self.singletons = {name: frozenset({name}) for name in schema.labels | schema.relationship_types}
        # The patterns by their start, their type and their end.
        self._patterns: tuple[dict[str, list[tuple[str, str, str]]], ...] = ({}, {}, {})
        for pattern in patterns or ():
            for name, table in zip(pattern, self._patterns, strict=True):
                table.setdefault(name, []).append(pattern)
        # By key, the kinds that each type (0) and each label (1) keeps under it.
        self.owners: tuple[dict[str, dict[str, int]], ...] = ({}, {})
        for section, owners in zip((schema.relationship_properties, schema.node_properties), self.owners, strict=True):
            for owner, keys in (section or {}).items():
                for key, spelling in keys.items():
                    owners.setdefault(key, {})[owner] = t.kinds_named(spelling)
        size = min(4096, _MOST_CACHED_NAMES // (len(self.singletons) + 1))
        self.hop = lru_cache(maxsize=size)(self._hop)
        self.property_kinds = lru_cache(maxsize=size)(self._property_kinds)

    def _hop(self, left: Names, types: Names, direction: str, right: Names) -> tuple[tuple[Names, Names, Names], int]:
        """The left labels, types and right labels of the patterns that fit, and the steps taken to find them."""
        fitting, steps = [], (len(left) + len(right)) // 4
        for way in (1,) * (direction != "in") + (-1,) * (direction != "out"):
            starts, _, ends = wanted = (left, types, right)[::way]
            names, table = min(zip(wanted, self._patterns, strict=True), key=lambda pair: len(pair[0]))
            near = [pattern for name in names for pattern in table.get(name, ())]
            fitting += [each[::way] for each in near if each[0] in starts and each[1] in types and each[2] in ends]
            steps += len(names) + len(near)
        starts, names, ends = (frozenset([pattern[at] for pattern in fitting]) for at in range(3))
        return (starts, names, ends), steps

    def ends(self, types: Names | None, end: int) -> Names | None:
        """The labels at the start (0) or end (1) of these relationships."""
        if types is None or self.schema.patterns is None:
            return self.labels
        return self.hop(self.every_label, types, "out", self.every_label)[0][2 * end] or None

    def companions(self, labels: Names) -> Names:
        """The other labels that a node with one of these is known to have."""
        return EMPTY.union(*(names for names in self.schema.label_sets or () if not names.isdisjoint(labels))) - labels

    def _property_kinds(self, is_node: bool, owners: Names, key: str) -> int:
        """The kinds of value that any of the owners keeps under `key`. Zero if none has it."""
        section = self.schema.node_properties if is_node else self.schema.relationship_properties
        if section is None:
            return t.EVERYTHING
        kinds = 0
        for owner, stored in self.owners[is_node].get(key, {}).items():
            if owner in owners:
                kinds |= stored
        return kinds


@lru_cache(maxsize=64)
def index_of(schema: GraphSchema) -> SchemaIndex:
    return SchemaIndex(schema)
