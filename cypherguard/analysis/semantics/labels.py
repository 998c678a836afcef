"""Label expressions."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.semantics.checker import TypeCheck
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk
from cypherguard.syntax.anchors import colon_edits


def label_expression(check: TypeCheck, root: n.LabelExpression, on_node: bool | None, old_bar: bool = False) -> None:
    """`old_bar` allows `A|:B`, which only a bare relationship pattern still takes."""
    if type(root) is n.Label and root.name:
        check.facts.labels.append((root, on_node))
        return
    for node in walk(root, skip=n.DynamicLabel):
        if isinstance(node, (n.Label, n.DynamicLabel)):
            check.facts.labels.append((node, on_node))
            if isinstance(node, n.DynamicLabel):
                check.visit(node.expression, t.STRING | t.LIST)
            elif not node.name:
                check.report(node, "invalid-labels", "A label or type cannot be empty.")
        elif isinstance(node, n.LabelOr) and node.colons and not old_bar:
            edits = colon_edits(check.facts.text, node)
            check.removed(node, "Neo4j 5 removed the colon after `|` here.", "Write `:A|B`.", edits)
        elif isinstance(node, n.LabelAnd) and node.colons:
            if on_node is False:
                check.report(node, "invalid-labels", "A relationship has one type.", "Write `:A|B` for either.")
            check.label_styles[id(node)] = check.has_old_forms = True
        elif isinstance(node, n.LabelExpression) and (on_node or not isinstance(node, n.LabelOr)):
            check.label_styles[id(node)] = False
