from __future__ import annotations

from cypherguard.diagnostics.codes import CODES
from cypherguard.rules.base import Context, Rule
from cypherguard.rules.schema import hops, indexes, names, smells
from cypherguard.rules.schema.growth import growth_of
from cypherguard.syntax import nodes as n


class SchemaRule(Rule):
    """Every label, relationship type, property, hop and index is in the schema.

    Without a schema, only two warnings remain: a path with no upper bound, and a pattern that joins no other.

    The labels that a node can have are inferred from patterns, label tests and the schema's own endpoints, and followed
    through WITH, lists, maps, subqueries and `startNode`. A property must belong to something that its owner can be.
    Writes are checked in the same way, but for what they may add: the names in `Policy.writes`, or under a live schema
    whatever the query itself creates. There, only a near miss of a known name draws a warning.

    A node is taken to have one label, unless the query names several for it or the schema lists them together. A whole
    section that the schema leaves out is unknown, and is not checked. The fixes turn an arrow or take the one near-miss
    name. They are unsafe, because they change the result.
    """

    name = "schema"
    codes = CODES[name]

    def visit_Statement(self, _node: n.Statement, context: Context) -> None:
        if (inference := context.stored.inference) is None:
            return
        growth = growth_of(context)
        names.check_labels(inference, growth, context)
        hops.check_hops(inference, growth, context)
        names.check_properties(inference, growth, context)
        smells.check_comparisons(context)

    def visit_ProcedureCall(self, node: n.ProcedureCall | n.Match, context: Context) -> None:
        if context.schema is not None:
            indexes.check_index(node, context.policy.visible(context.schema), context)

    def visit_Match(self, node: n.Match, context: Context) -> None:
        if node.search:
            self.visit_ProcedureCall(node, context)

    def visit_SingleQuery(self, node: n.SingleQuery, context: Context) -> None:
        smells.check_connected(node, context)

    def visit_Pattern(self, node: n.Pattern, context: Context) -> None:
        smells.check_bounded(node, context)
