"""Gather a schema from a form that may describe one label or type in several places."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import product
from typing import Any

from cypherguard.schema.indexes import Constraint


class Collector:
    def __init__(self) -> None:
        self.nodes: dict[str, dict[str, str]] = {}
        self.relationships: dict[str, dict[str, str]] = {}
        self.descriptions: dict[str, str] = {}
        self.property_descriptions: dict[str, dict[str, str]] = {}
        self.constraints: list[Constraint] = []
        self._patterns: set[tuple[str, ...]] = set()
        self._label_sets: list[Collection[str]] = []

    def node(self, labels: Collection[str], properties: Collection[tuple[str, str]] = ()) -> None:
        """`properties` are pairs of a name and a type."""
        self._label_sets += [labels] * (len(set(labels)) > 1)
        for label in labels:
            _merge(self.nodes.setdefault(label, {}), properties)

    def relationship(self, name: str, properties: Collection[tuple[str, str]] = ()) -> None:
        _merge(self.relationships.setdefault(name, {}), properties)

    def pattern(self, starts: Iterable[str], name: str, ends: Iterable[str]) -> None:
        self._patterns.update(product(starts, [name], ends))

    def sections(self) -> dict[str, Any]:
        return {
            "node_properties": self.nodes,
            "relationship_properties": self.relationships,
            "patterns": self._patterns,
            "label_sets": self._label_sets or None,
            "constraints": self.constraints or None,
            "descriptions": self.descriptions,
            "property_descriptions": self.property_descriptions,
        }


def _merge(types: dict[str, str], properties: Iterable[tuple[str, str]]) -> None:
    for key, kind in properties:
        types[key] = f"{types[key]} | {kind}" if key in types else kind
