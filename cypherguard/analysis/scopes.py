"""Variables, and which of them a place in a query can see."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from cypherguard.syntax import nodes as n


class Definition:
    """One variable. `syntax` introduces it: a variable, a projected or yielded item, a `*` clause or a UNION.

    `previous` is what the name meant just before, where that matters: the variable that a column hides or that `*`
    copies, or the one that a pattern matches again although some servers would start afresh.
    """

    __slots__ = ("is_doubtful", "name", "previous", "syntax")

    def __init__(self, name: str, syntax: n.Node, previous: Definition | None = None) -> None:
        self.name = name
        self.syntax = syntax
        self.previous = previous
        self.is_doubtful = False  # some servers do not have this variable here

    def is_inside(self, node: n.Node) -> bool:
        return node.start <= self.syntax.start < node.end


class VariableScope:
    """`names` are what a WITH would replace. Those of the `parent` stay, as in a subquery or a comprehension."""

    __slots__ = ("aggregates", "doubts", "is_open", "names", "parent")

    def __init__(
        self,
        parent: VariableScope | None = None,
        names: dict[str, Definition] | None = None,
        doubts: Callable[[str], bool] | None = None,
    ) -> None:
        self.parent = parent
        self.names = {} if names is None else names
        self.doubts = doubts  # the names from further out that some servers do not see in here
        self.is_open: bool = parent is not None and parent.is_open  # after `YIELD *`, any name may be bound
        self.aggregates: list[n.Expression] | None = None  # collects them where they may stand

    def owner(self, name: str) -> VariableScope | None:
        scope: VariableScope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope

    def is_outer(self, name: str) -> bool:
        return self.parent is not None and self.parent.owner(name) is not None

    def is_doubtful(self, name: str) -> bool:
        """Whether some server does not have this visible name here, so that a pattern would bind it afresh."""
        scope = self
        while name not in scope.names and scope.parent is not None:
            if scope.doubts is not None and scope.doubts(name):
                return True
            scope = scope.parent
        return scope.names[name].is_doubtful

    def definitions(self) -> Iterator[Definition]:
        """From the innermost scope outwards, with those that a nearer one hides."""
        scope: VariableScope | None = self
        while scope is not None:
            yield from scope.names.values()
            scope = scope.parent

    def visible_at(self, clause: n.Node) -> dict[str, Definition]:
        """The variables that go into `clause`. Later clauses add to the same scope, so it may hold more by now."""
        visible: dict[str, Definition] = {}
        for latest in self.definitions():
            definition: Definition | None = latest
            while definition is not None and definition.syntax.start >= clause.start:
                definition = definition.previous
            if definition is not None:
                visible.setdefault(definition.name, definition)
        return visible

    def copy(self) -> VariableScope:
        twin = VariableScope(self.parent, dict(self.names), self.doubts)
        twin.is_open = self.is_open
        return twin
