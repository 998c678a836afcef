"""Patterns and label expressions."""

from __future__ import annotations

from cypherguard.syntax import nodes as n
from cypherguard.syntax.printer.pieces import Pieces, joined, led, prints, spaced
from cypherguard.syntax.quoting import quote_name

_LABEL_LEVELS: dict[type[n.Node], int] = {n.LabelOr: 0, n.LabelAnd: 1}


@prints(n.Variable, n.Label)
def named(node: n.Variable | n.Label) -> Pieces:
    return quote_name(node.name)


@prints(n.AnyLabel)
def any_label(_node: n.AnyLabel) -> Pieces:
    return "%"


@prints(n.DynamicLabel)
def dynamic_label(node: n.DynamicLabel) -> Pieces:
    return ["$any(" if node.any_of else "$(", node.expression, ")"]


def label_operand(node: n.LabelExpression, level: int) -> Pieces:
    return ["(", node, ")"] if _LABEL_LEVELS.get(type(node), 2) < level else node


@prints(n.LabelNot)
def label_not(node: n.LabelNot) -> Pieces:
    return ["!", label_operand(node.operand, 2)]


@prints(n.LabelAnd)
def label_and(node: n.LabelAnd) -> Pieces:
    return joined((label_operand(operand, 2) for operand in node.operands), ":" if node.colons else "&")


@prints(n.LabelOr)
def label_or(node: n.LabelOr) -> Pieces:
    return joined((label_operand(operand, 1) for operand in node.operands), "|:" if node.colons else "|")


def _bounds(node: n.Repetition, separator: str) -> str:
    return f"{node.lower}{separator}{'' if node.upper is None else node.upper}"


@prints(n.Repetition)
def quantifier(node: n.Repetition) -> Pieces:
    return ["{", str(node.lower) if node.lower == node.upper else _bounds(node, ","), "}"]


@prints(n.NodePattern)
def node_pattern(node: n.NodePattern) -> Pieces:
    head = joined([node.variable, node.labels and [":", node.labels]], "")
    return ["(", spaced(head, node.properties, led("WHERE", node.where)), ")"]


@prints(n.RelationshipPattern)
def relationship_pattern(node: n.RelationshipPattern) -> Pieces:
    length = node.length and ["*", _bounds(node.length, "..")]
    head = joined([node.variable, node.labels and [":", node.labels], length], "")
    inside = spaced(head, node.properties, led("WHERE", node.where))
    left, right = "<-" if node.direction == "in" else "-", "->" if node.direction == "out" else "-"
    return [left, inside and ["[", inside, "]"], right, node.quantifier]


@prints(n.Selector)
def selector(node: n.Selector, mode: str | None = None) -> Pieces:
    kind = node.kind.removesuffix(" GROUPS")
    return spaced(kind, node.count, mode, kind != node.kind and "GROUPS")


@prints(n.Pattern)
def pattern(node: n.Pattern) -> Pieces:
    path = [node.shortest, "(", node.elements, ")"] if node.shortest else node.elements
    prefix = selector(node.selector, node.mode) if node.selector else node.mode
    return spaced(node.variable and [node.variable, " ="], prefix, path)


@prints(n.ParenthesizedPath)
def parenthesized_path(node: n.ParenthesizedPath) -> Pieces:
    return ["(", spaced(node.pattern, led("WHERE", node.where)), ")", node.quantifier]
