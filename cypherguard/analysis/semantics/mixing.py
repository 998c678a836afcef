"""Older forms that cannot stand beside their successors.

The server looks at one outermost clause at a time, subqueries and all. A WHEN is two: its conditions, and its
branches.
"""

from __future__ import annotations

from collections.abc import Sequence

from cypherguard.analysis.semantics.analyzer import Analyzer
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk
from cypherguard.syntax.anchors import labels_follow_is

COLONS_BESIDE_IS = "Colons between labels cannot stand in one clause with IS before a label."
_LABELLED = (n.NodePattern, n.RelationshipPattern, n.HasLabels)


def check_mixing(an: Analyzer, roots: Sequence[n.Node]) -> None:
    """Judge the forms that were noted since the last call, all of which stand in `roots`."""
    joined = next((node for node, colons in an.label_styles if colons), None)
    parts = [part for root in roots for part in walk(root)] if joined or an.old_shortest else []
    if joined and not all(colons for _, colons in an.label_styles):
        message = "Colons between labels cannot stand in one clause with `|`, `&`, `!` or `%`."
        an.problem("invalid-labels", joined, message, "Write `A&B` for `A:B`.")
    elif joined and any(isinstance(part, _LABELLED) and labels_follow_is(an.text, part) for part in parts):
        an.problem("invalid-labels", joined, COLONS_BESIDE_IS, "Write `A&B` for `A:B`.")
    if an.old_shortest and any(map(_has_selector_or_mode, parts)):
        for pattern in an.old_shortest:
            message = f"{pattern.shortest}() cannot stand in one clause with a selector or a mode."
            an.problem("invalid-pattern", pattern, message, "Write SHORTEST 1 or ALL SHORTEST.")
    an.label_styles, an.old_shortest = [], []


def _has_selector_or_mode(node: n.Node) -> bool:
    if isinstance(node, n.Pattern):
        return bool(node.mode or (node.selector and node.selector.kind != "ALL"))
    return isinstance(node, n.Match) and bool(node.mode)
