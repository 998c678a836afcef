"""Which parameters can change a verdict."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


class Inputs:
    """Rules ask whether each parameter is given, but read the values only of those in SKIP, LIMIT and `$(...)`."""

    def __init__(self, trees: Sequence[n.Statement]) -> None:
        every = [node for tree in trees for node in walk(tree)]
        self.names = tuple({node.name for node in every if type(node) is n.Parameter})
        read: list[n.Node | None] = []
        for node in every if self.names else ():
            if isinstance(node, (n.Projection, n.Paging, n.Yield)):
                read += node.skip, node.limit
            elif isinstance(node, n.DynamicLabel):
                read.append(node.expression)
        parts = (part for root in read if root for part in walk(root, skip=(n.Query, n.Pattern, n.HasLabels)))
        self.decisive = tuple({part.name for part in parts if isinstance(part, n.Parameter)})

    def key(self, parameters: Mapping[str, Any]) -> Hashable:
        given = tuple([name in parameters for name in self.names])
        return given, tuple([_reduced(parameters.get(name)) for name in self.decisive])

    def essentials(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Parameters that give the same verdict, and keep none of the caller's data alive."""
        return {
            name: _reduced(value) if name in self.decisive else None
            for name, value in parameters.items()
            if name in self.names
        }


NO_INPUTS = Inputs(())


def _reduced(value: object) -> Hashable:
    """A whole number, a name or a list of names. To a rule, any other value is as good as null."""
    if type(value) is int or isinstance(value, str):
        return value
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return tuple(value)
    return None
