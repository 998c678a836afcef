"""Operators and tests."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.semantics.analyzer import Analyzer, handles
from cypherguard.analysis.semantics.labels import assuming, label_expression
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n


@handles(n.Logical)
def logical(an: Analyzer, node: n.Logical, scope: Scope) -> Type:
    for operand in node.operands:
        if type(operand) is n.Logical and operand.operator == "AND":  # `(n:A AND n.a = 1) OR (n:B AND n.b = 1)`
            with assuming(an, operand, scope):
                an.condition(operand, scope)
        else:
            an.condition(operand, scope)
    return t.A_BOOLEAN


@handles(n.Not)
def not_(an: Analyzer, node: n.Not, scope: Scope) -> Type:
    if type(node.operand) is n.HasLabels:
        an.facts.types[id(node.operand)] = has_labels(an, node.operand, scope, negated=True)
    else:
        an.condition(node.operand, scope)
    return t.A_BOOLEAN


def compared(an: Analyzer, node: n.Node, left: Type, right: Type) -> None:
    if left.origin or right.origin:
        an.facts.comparisons.append((node, left, right))


@handles(n.Comparison)
def comparison(an: Analyzer, node: n.Comparison, scope: Scope) -> Type:
    left = None
    for operand in node.operands:
        right = an.value(operand, scope)
        if left is not None:
            compared(an, node, left, right)
        left = right
    return t.A_BOOLEAN


@handles(n.Predicate)
def predicate(an: Analyzer, node: n.Predicate, scope: Scope) -> Type:
    wanted = t.STRING if node.operator == "=~" else t.EVERYTHING
    left = an.value(node.left, scope, wanted)
    if node.operator == "IN":
        compared(an, node, left, an.value(node.right, scope, t.LIST).item or t.ANY)
    else:
        an.value(node.right, scope, wanted)
        compared(an, node, left, t.A_STRING)
    return t.A_BOOLEAN


@handles(n.IsNull, n.IsTyped, n.IsNormalized)
def test(an: Analyzer, node: n.IsNull | n.IsTyped | n.IsNormalized, scope: Scope) -> Type:
    an.value(node.subject, scope)
    return t.ANY if type(node) is n.IsTyped and not node.negated else t.A_BOOLEAN  # the server gives `::` no type


@handles(n.HasLabels)
def has_labels(an: Analyzer, node: n.HasLabels, scope: Scope, negated: bool = False) -> Type:
    subject = an.value(node.subject, scope, t.ENTITY)
    on_node = subject.entity.is_node if subject.entity else {t.NODE: True, t.RELATIONSHIP: False}.get(subject.kinds)
    label_expression(an, node.labels, on_node, scope)
    if subject.entity and negated == node.negated:
        subject.entity.suspected.append(node.labels)
    return t.A_BOOLEAN


@handles(n.Signed)
def signed(an: Analyzer, node: n.Signed, scope: Scope) -> Type:
    wanted = t.NUMBER | t.DURATION if node.sign == "+" and an.version == 5 else t.NUMBER  # as Neo4j 5.26 has it
    return Type(an.value(node.operand, scope, wanted).kinds & wanted)


@handles(n.Arithmetic)
def arithmetic(an: Analyzer, node: n.Arithmetic, scope: Scope) -> Type:
    left = an.value(node.operands[0], scope)
    for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
        right = an.value(operand, scope)
        kinds = _result(symbol, left.kinds, right.kinds)
        if not kinds:
            message = f"`{symbol}` cannot join {t.described(left.kinds)} and {t.described(right.kinds)}."
            between = symbol == "-" and left.kinds & right.kinds & t.INSTANT
            an.problem("type-mismatch", operand, message, "Use duration.between(a, b)." if between else None)
        item = None
        if left.kinds == right.kinds == t.LIST and left.item and right.item and left.item.entity:
            item = t.either([left.item, right.item])
        left = Type(kinds or t.EVERYTHING, item=item)
    return left


def _result(symbol: str, left: int, right: int) -> int:
    """The kinds of `left symbol right`. Zero if no pair of kinds fits."""
    if symbol == "||":
        return left & right & (t.STRING | t.LIST)
    kinds = 0
    if left & t.NUMBER and right & t.NUMBER:
        kinds = t.FLOAT if symbol == "^" else left & right & t.INTEGER | (left | right) & t.FLOAT
    if symbol in "+-" and right & t.DURATION:
        kinds |= left & (t.INSTANT | t.DURATION)
    if symbol in "*/" and left & t.DURATION and right & t.NUMBER:
        kinds |= t.DURATION
    if symbol == "*" and left & t.NUMBER and right & t.DURATION:
        kinds |= t.DURATION
    if symbol == "+":
        kinds |= (left | right) & t.LIST | (right & t.INSTANT if left & t.DURATION else 0)
        kinds |= t.STRING if (left | right) & t.STRING and left & t.PRINTABLE and right & t.PRINTABLE else 0
    return kinds
