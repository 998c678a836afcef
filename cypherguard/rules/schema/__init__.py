from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from cypherguard.analysis.inference import Inference
from cypherguard.analysis.schema_index import index_of
from cypherguard.rules.base import Context, Rule
from cypherguard.rules.schema import hops, names, smells
from cypherguard.syntax import nodes as n


class SchemaRule(Rule):
    """Every label, relationship type, property and hop is in the schema. Without a schema this rule does not run.

    The labels that a node can have are inferred from patterns, label tests and the schema's own endpoints, and followed
    through WITH, lists, maps, subqueries and `startNode`. A property must belong to something that its owner can be.
    Writes are checked in the same way.

    A node is taken to have one label, unless the query names several for it or the schema lists them together. A whole
    section that the schema leaves out is unknown, and is not checked. The fixes turn an arrow or take the one near-miss
    name. They are unsafe, because they change the result.
    """

    name = "schema"
    codes: ClassVar[Mapping[str, str]] = {
        "unknown-label": "No node has this label.",
        "unknown-type": "No relationship has this type.",
        "unknown-property": "Nothing that the owner can be has this property.",
        "wrong-direction": "The relationship runs the other way.",
        "unknown-pattern": "No such relationship or path joins these labels.",
        "impossible-comparison": "Warning: the property's type can never compare with this value.",
        "disconnected-pattern": "Warning: every row of one pattern is paired with every row of another.",
        "unbounded-path": "Warning: a path has no greatest length.",
    }

    def visit_Statement(self, _node: n.Statement, context: Context) -> None:
        if context.schema is None:
            return
        visible = context.policy.visible(context.schema)  # no hint may name what the policy hides
        inference = Inference(context.facts, index_of(visible), context.parameters)
        names.check_labels(inference, context)
        hops.check_hops(inference, context)
        names.check_properties(inference, context)
        smells.check_comparisons(inference, context)

    def visit_SingleQuery(self, node: n.SingleQuery, context: Context) -> None:
        if context.schema is not None:
            smells.check_connected(node, context)

    def visit_Pattern(self, node: n.Pattern, context: Context) -> None:
        if context.schema is not None:
            smells.check_bounded(node, context)
