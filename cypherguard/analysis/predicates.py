"""Conditions in one form, however they are written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cypherguard.syntax import nodes as n

ORDERINGS = ("<", "<=", ">", ">=")
TEXT_OPERATORS = ("CONTAINS", "STARTS WITH", "ENDS WITH", "=~")

_TURNED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_LITERALS = (n.StringLiteral, n.IntegerLiteral, n.FloatLiteral, n.BooleanLiteral, n.NullLiteral, n.Parameter)


class Test(NamedTuple):
    """`subject operator value`. The subject of an entry in a pattern's map is that entry."""

    syntax: n.Node
    subject: n.Expression | n.MapEntry
    operator: str
    value: n.Expression


def tests_of(node: n.Node) -> list[Test]:
    """What a comparison, a predicate, a CASE or a pattern's element tests itself. A literal goes on the right."""
    if type(node) is n.Comparison:
        pairs = zip(node.operands, node.operators, node.operands[1:], strict=False)
        return [_turned(Test(node, *pair)) for pair in pairs if type(pair[0]) is not n.CaseSubject]
    if type(node) is n.Predicate and type(node.left) is not n.CaseSubject:
        return [Test(node, node.left, node.operator, node.right)]
    if type(node) is n.Case and node.subject:
        return [test for branch in node.branches for each in branch.conditions for test in _when(node.subject, each)]
    if isinstance(node, (n.NodePattern, n.RelationshipPattern)) and type(node.properties) is n.MapLiteral:
        return [Test(entry, entry, "=", entry.value) for entry in node.properties.entries]
    return []


def _when(subject: n.Expression, condition: n.Expression) -> Iterator[Test]:
    match condition:
        case n.Comparison((n.CaseSubject(), value), (operator,)) | n.Predicate(operator, n.CaseSubject(), value):
            yield Test(condition, subject, operator, value)
        case n.IsNull() | n.IsTyped() | n.IsNormalized() | n.HasLabels():
            pass
        case _:
            yield Test(condition, subject, "=", condition)


def _turned(test: Test) -> Test:
    if isinstance(test.subject, _LITERALS) and not isinstance(test.value, _LITERALS) and test.operator in _TURNED:
        return Test(test.syntax, test.value, _TURNED[test.operator], test.subject)
    return test


def conjuncts(condition: n.Expression | None) -> list[n.Expression]:
    """The parts of a condition that must all hold."""
    found, pending = [], [condition] if condition else []
    while pending:
        part = pending.pop()
        if type(part) is n.Logical and part.operator == "AND":
            pending += reversed(part.operands)
        else:
            found.append(part)
    return found
