"""The places where a query reads a full-text or vector index."""

from __future__ import annotations

from typing import NamedTuple

from cypherguard.analysis.entities import elements_in
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

# The column in which each index procedure yields what it found.
_COLUMNS: dict[tuple[str, ...], str] = {
    ("db", "index", kind, name): column
    for kind in ("fulltext", "vector")
    for name, column in (("queryNodes", "node"), ("queryRelationships", "relationship"))
}


class IndexUse(NamedTuple):
    """`site` is where a condition on the hits belongs: the call, or the pattern element that SEARCH fills."""

    syntax: n.ProcedureCall | n.Search
    name: n.Expression | None
    site: n.Node

    @property
    def kind(self) -> str:
        return self.syntax.kind if isinstance(self.syntax, n.Search) else self.syntax.name[2].upper()

    @property
    def on_nodes(self) -> bool:
        if isinstance(self.site, n.ProcedureCall):
            return hit_column(self.site) == "node"
        return isinstance(self.site, n.NodePattern)


def hit_column(call: n.ProcedureCall) -> str | None:
    """None unless this is an index procedure."""
    return _COLUMNS.get(call.name)


def hit_variable(call: n.ProcedureCall) -> n.Variable | None:
    items = call.yields.items if call.yields else ()
    return next((item.alias or n.Variable(item.column) for item in items if item.column == hit_column(call)), None)


def index_use(node: n.Node) -> IndexUse | None:
    if isinstance(node, n.ProcedureCall) and hit_column(node):
        return IndexUse(node, node.arguments[0] if node.arguments else None, node)
    if not (isinstance(node, n.Match) and (search := node.search)):
        return None
    elements = (element for pattern in node.patterns for element in elements_in(pattern))
    site: n.Node = next((element for element in elements if element.variable == search.variable), node)
    return IndexUse(search, n.StringLiteral(search.index) if isinstance(search.index, str) else search.index, site)


def index_uses(tree: n.Node) -> list[IndexUse]:
    return [use for node in walk(tree) if (use := index_use(node))]
