"""Operators and tests."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.semantics.checker import TypeCheck, handles
from cypherguard.analysis.semantics.labels import label_expression
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n


@handles(n.Logical)
def logical(check: TypeCheck, node: n.Logical) -> Type:
    for operand in node.operands:
        if type(operand) is n.Logical and operand.operator == "AND":  # `(n:A AND n.a = 1) OR (n:B AND n.b = 1)`
            check.assume(operand)
            check.leave()
        else:
            check.boolean(operand)
    return t.A_BOOLEAN


@handles(n.Not)
def not_(check: TypeCheck, node: n.Not) -> Type:
    if type(node.operand) is n.HasLabels:
        check.facts.types[id(node.operand)] = has_labels(check, node.operand, negated=True)
    else:
        check.boolean(node.operand)
    return t.A_BOOLEAN


@handles(n.Comparison)
def comparison(check: TypeCheck, node: n.Comparison) -> Type:
    left = None
    for operand in node.operands:
        right = check.visit(operand)
        if left is not None:
            check.compared(node, left, right)
        left = right
    return t.A_BOOLEAN


@handles(n.Predicate)
def predicate(check: TypeCheck, node: n.Predicate) -> Type:
    wanted = t.STRING if node.operator == "=~" else t.EVERYTHING
    left = check.visit(node.left, wanted)
    if node.operator == "IN":
        check.compared(node, left, check.visit(node.right, t.LIST).item or t.ANY)
    else:
        check.visit(node.right, wanted)
        check.compared(node, left, t.A_STRING)
    return t.A_BOOLEAN


@handles(n.IsNull, n.IsTyped, n.IsNormalized)
def test(check: TypeCheck, node: n.IsNull | n.IsTyped | n.IsNormalized) -> Type:
    check.visit(node.subject)
    return t.ANY if type(node) is n.IsTyped and not node.negated else t.A_BOOLEAN  # the server gives `::` no type


@handles(n.HasLabels)
def has_labels(check: TypeCheck, node: n.HasLabels, negated: bool = False) -> Type:
    subject = check.visit(node.subject, t.ENTITY)
    on_node = subject.entity.is_node if subject.entity else {t.NODE: True, t.RELATIONSHIP: False}.get(subject.kinds)
    label_expression(check, node.labels, on_node)
    if subject.entity and negated == node.negated:
        subject.entity.suspected.append(node.labels)
    return t.A_BOOLEAN


@handles(n.Signed)
def signed(check: TypeCheck, node: n.Signed) -> Type:
    wanted = t.NUMBER | t.DURATION if node.sign == "+" and check.version == 5 else t.NUMBER  # as Neo4j 5.26 has it
    return Type(check.visit(node.operand, wanted).kinds & wanted)


@handles(n.Arithmetic)
def arithmetic(check: TypeCheck, node: n.Arithmetic) -> Type:
    left = check.visit(node.operands[0])
    for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
        right = check.visit(operand)
        kinds = result_kinds(symbol, left.kinds, right.kinds)
        if not kinds:
            message = f"`{symbol}` cannot join {t.described(left.kinds)} and {t.described(right.kinds)}."
            between = symbol == "-" and left.kinds & right.kinds & t.INSTANT
            check.report(operand, "type-mismatch", message, "Use duration.between(a, b)." if between else None)
        item = None
        if left.kinds == right.kinds == t.LIST and left.item and right.item and left.item.entity:
            item = t.either([left.item, right.item])
        left = Type(kinds or t.EVERYTHING, item=item)
    return left


def result_kinds(symbol: str, left: int, right: int) -> int:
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
