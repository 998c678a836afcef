"""Which variables a place in a query can see."""

from __future__ import annotations

from collections.abc import Iterator

from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n


class Scope:
    """`names` are what a WITH would replace. Those of the `parent` stay, as in a subquery or a comprehension."""

    __slots__ = ("aggregates", "is_open", "names", "parent")

    def __init__(self, parent: Scope | None = None, names: dict[str, Type] | None = None) -> None:
        self.parent = parent
        self.names = {} if names is None else names
        self.is_open: bool = parent is not None and parent.is_open  # after `YIELD *`, any name may be bound
        self.aggregates: list[n.Expression] | None = None  # collects them where they may stand

    def owner(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope

    def get(self, name: str) -> Type | None:
        owner = self.owner(name)
        return owner.names[name] if owner else None

    def is_outer(self, name: str) -> bool:
        return self.parent is not None and self.parent.owner(name) is not None

    def visible(self) -> Iterator[str]:
        scope: Scope | None = self
        while scope is not None:
            yield from scope.names
            scope = scope.parent

    def copy(self) -> Scope:
        twin = Scope(self.parent, dict(self.names))
        twin.is_open = self.is_open
        return twin
