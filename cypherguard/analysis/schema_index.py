"""A schema, arranged for the questions that inference asks of it."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from cypherguard.analysis import types as t

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema

Names = frozenset[str]
EMPTY: Names = frozenset()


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
        self.by_type: dict[str, list[tuple[str, str, str]]] = {}
        for pattern in sorted(patterns or ()):
            self.by_type.setdefault(pattern[1], []).append(pattern)
        self.hop = lru_cache(maxsize=4096)(self._hop)
        self.property_kinds = lru_cache(maxsize=4096)(self._property_kinds)

    def _hop(self, left: Names, types: Names, direction: str, right: Names) -> tuple[Names, Names, Names]:
        """The left labels, types and right labels of the patterns that fit."""
        patterns = [pattern for name in types for pattern in self.by_type.get(name, ())]
        oriented = (patterns if direction != "in" else []) + (
            [pattern[::-1] for pattern in patterns] if direction != "out" else []
        )
        fitting = [pattern for pattern in oriented if pattern[0] in left and pattern[2] in right]
        starts, names, ends = (frozenset(pattern[at] for pattern in fitting) for at in range(3))
        return starts, names, ends

    def ends(self, types: Names | None, end: int) -> Names | None:
        """The labels at the start (0) or end (1) of these relationships."""
        if types is None or self.schema.patterns is None:
            return self.labels
        return self.hop(self.every_label, types, "out", self.every_label)[2 * end] or None

    def companions(self, labels: Names) -> Names:
        """The other labels that a node with one of these is known to have."""
        return EMPTY.union(*(names for names in self.schema.label_sets or () if not names.isdisjoint(labels))) - labels

    def _property_kinds(self, is_node: bool, owners: Names, key: str) -> int:
        """The kinds of value that any of the owners keeps under `key`. Zero if none has it."""
        section = self.schema.node_properties if is_node else self.schema.relationship_properties
        if section is None:
            return t.EVERYTHING
        kinds = 0
        for owner in owners:
            if spelling := section.get(owner, {}).get(key):
                kinds |= t.kinds_named(spelling)
        return kinds


@lru_cache(maxsize=64)
def index_of(schema: GraphSchema) -> SchemaIndex:
    return SchemaIndex(schema)
