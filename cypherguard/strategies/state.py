"""What a generator knows at one point of a query: the variables in reach and the kind of value that each holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from cypherguard.strategies.choices import Chooser
from cypherguard.strategies.graphs import Graph
from cypherguard.syntax import quote_name


class Kind(NamedTuple):
    """`label` is a node's label or a relationship's type, where it is known. `item` is what a list holds."""

    name: str
    label: str | None = None
    item: Kind | None = None


def list_of(item: Kind) -> Kind:
    return Kind("list", item=item)


INT, STR, BOOL, FLOAT, DATE = SCALARS = tuple(map(Kind, ("int", "str", "bool", "float", "date")))
MAP, PATH, OTHER = map(Kind, ("map", "path", "other"))
_BY_TYPE = dict(zip(("INTEGER", "STRING", "BOOLEAN", "FLOAT", "DATE"), SCALARS, strict=True))
_BY_TYPE |= {f"LIST<{name}>": list_of(kind) for name, kind in _BY_TYPE.items()}
_BY_CLASS: dict[type, Kind] = {int: INT, str: STR, bool: BOOL, float: FLOAT}
_ODD_NAMES = ("created", "set", "delete", "merge", "remove", "limit", "`a b`", "`DELETE n`", "é", "_", "`//`", "`'`")

Variables = dict[str, Kind]
TOP = 3


@dataclass
class State:
    """`version` is None while the query must suit both versions. `depth` is how much more nesting is allowed."""

    choose: Chooser
    graph: Graph
    version: int | None = None
    deterministic: bool = False
    parameters: Mapping[str, Any] = field(default_factory=dict)
    depth: int = TOP
    # `:A:B` and `*1..2` may not share a clause with `:A&B` and `{1,2}`, however deep in it they stand.
    old_style: bool = True
    variables: Variables = field(default_factory=dict)
    # Imports outlive a WITH, and a subquery may not bind or return their names.
    imported: Variables = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)
    searches: set[str] = field(default_factory=set)

    def inner(self, more: Variables | None = None) -> State:
        """One level down. What is bound there is not seen here."""
        return replace(self, depth=self.depth - 1, variables=self.variables | (more or {}))

    def only(self, variables: Variables) -> State:
        return replace(self, variables=dict(variables))

    def may_search_by(self, means: Literal["function", "keyword"]) -> bool:
        """The server refuses `shortestPath()` anywhere near a selector or a mode, so a statement keeps to one."""
        if not self.searches:
            self.searches.add(means)
        return means in self.searches

    def fresh(self, stem: str = "x") -> str:
        """A name that the query has nowhere else, spelt as it must be written."""
        name = self.choose.pick(_ODD_NAMES) if self.choose.one_in(12) else stem
        number = 1
        while name in self.taken:
            number += 1
            name = f"{stem}{number}"
        self.taken.add(name)
        return name

    def bind(self, kind: Kind, stem: str = "x") -> str:
        name = self.fresh(stem)
        self.variables[name] = kind
        return name

    def named(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.variables.items() if kind.name in kinds]

    def anchors(self) -> list[str]:
        """The nodes whose label is known, from which a pattern that fits the schema can start."""
        return [name for name in self.named("node") if self.variables[name].label is not None]

    def properties(self, owner: Kind) -> list[tuple[str, Kind]]:
        schema = self.graph.schema
        section = schema.node_properties if owner.name == "node" else schema.relationship_properties
        owned = section[owner.label] if section and owner.label is not None else {}
        return [(quote_name(key), _BY_TYPE.get(name, OTHER)) for key, name in owned.items()]

    def references(self, wanted: Kind) -> list[str]:
        """Each variable, property and parameter of one kind."""
        found = [name for name, kind in self.variables.items() if kind == wanted]
        for name in self.named("node", "relationship"):
            found += [f"{name}.{key}" for key, kind in self.properties(self.variables[name]) if kind == wanted]
        given = self.parameters.items()
        return found + [f"${quote_name(name)}" for name, value in given if _BY_CLASS.get(type(value)) == wanted]

    def any_kind(self) -> Kind:
        """A kind of which a value can always be made."""
        return self.choose.pick((INT, STR, INT, STR, BOOL, FLOAT, DATE, list_of(INT), list_of(STR), MAP))
