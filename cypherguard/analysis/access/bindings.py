"""The variables that a place in a query can see."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cypherguard.analysis.access.values import ANYTHING, Value


class Bindings(NamedTuple):
    """A WITH replaces `local` and keeps `outer`. In a pattern, the server may take an `unsure` name as a new one."""

    local: Mapping[str, Value] = {}
    outer: Mapping[str, Value] = {}
    unsure: frozenset[str] = frozenset()

    def has(self, name: str) -> bool:
        return name in self.local or name in self.outer

    def value(self, name: str) -> Value:
        return self.local[name] if name in self.local else self.outer.get(name, ANYTHING)

    def binding(self, names: Mapping[str, Value]) -> Bindings:
        return Bindings({**self.local, **names}, self.outer, self.unsure.difference(names))

    def doubting(self, names: Iterable[str]) -> Bindings:
        return self._replace(unsure=self.unsure.union(names))

    def nested(self) -> Bindings:
        return Bindings({}, {**self.outer, **self.local}, self.unsure)

    def starred(self) -> Bindings:
        """What `*` imports. Neo4j 5 leaves out the variables that came from further outside."""
        return self.nested().doubting(self.outer)
