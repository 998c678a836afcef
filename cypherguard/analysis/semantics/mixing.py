"""Older forms that cannot stand beside their successors.

The server looks at one outermost clause at a time, subqueries and all. A WHEN is two: its conditions, and its
branches.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cypherguard.analysis.entities import selects
from cypherguard.analysis.facts import branches
from cypherguard.analysis.semantics.checker import TypeCheck
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk
from cypherguard.syntax.anchors import labels_follow_is

COLONS_BESIDE_IS = "Colons between labels cannot stand in one clause with IS before a label."
_LABELLED = (n.NodePattern, n.RelationshipPattern, n.HasLabels)


def check_mixing(check: TypeCheck) -> None:
    for roots in _units(check.facts.tree):
        parts = [part for root in roots for part in walk(root)]
        compound = [part for part in parts if id(part) in check.label_styles]
        joined = [part for part in compound if check.label_styles[id(part)]]
        if joined and len(joined) < len(compound):
            message = "Colons between labels cannot stand in one clause with `|`, `&`, `!` or `%`."
            check.report(joined[0], "invalid-labels", message, "Write `A&B` for `A:B`.")
        elif joined and any(isinstance(part, _LABELLED) and labels_follow_is(check.facts.text, part) for part in parts):
            check.report(joined[0], "invalid-labels", COLONS_BESIDE_IS, "Write `A&B` for `A:B`.")
        for pattern in parts if any(map(_has_selector_or_mode, parts)) else ():
            if isinstance(pattern, n.Pattern) and pattern.shortest:
                message = f"{pattern.shortest}() cannot stand in one clause with a selector or a mode."
                check.report(pattern, "invalid-pattern", message, "Write SHORTEST 1 or ALL SHORTEST.")


def _units(tree: n.Statement) -> Iterator[Sequence[n.Node]]:
    for node in walk(tree, skip=(n.Clause, n.Conditional)):
        if isinstance(node, n.Conditional):
            yield [branch.condition for branch in node.branches]
            yield branches(node)
        elif isinstance(node, n.Clause):
            yield [node]


def _has_selector_or_mode(node: n.Node) -> bool:
    if isinstance(node, n.Pattern):
        return bool(node.mode or selects(node))
    return isinstance(node, n.Match) and bool(node.mode)
