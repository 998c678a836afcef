"""Expressions, with the parentheses that keep their shape."""

from __future__ import annotations

import math
from typing import Any

from cypherguard.syntax import nodes as n
from cypherguard.syntax.precedence import ATOM, COMPARISON, LEVELS, NOT, PREDICATE, SIGN, SUM
from cypherguard.syntax.printer.patterns import label_operand
from cypherguard.syntax.printer.pieces import Pieces, joined, led, prints, spaced
from cypherguard.syntax.quoting import backticked, is_plain_name, quote_name, quote_string

_FIXED_LEVELS: dict[type[n.Node], int] = {
    n.Not: NOT,
    n.Comparison: COMPARISON,
    n.Signed: SIGN,
    **dict.fromkeys([n.Predicate, n.IsNull, n.IsTyped, n.IsNormalized, n.HasLabels, n.PatternExpression], PREDICATE),
}
# Before a bracket, these words start a form of their own.
_SPECIAL_CALLS = frozenset(
    {"any", "none", "single", "reduce", "allreduce", "shortestpath", "allshortestpaths", "property_exists"}
)
_SUBQUERY_WORDS = frozenset({"collect", "count", "exists"})
_FIXED_TEXT = str.maketrans({"\\": "\\\\", '"': '\\"', "{": "\\{", "}": "\\}", "\n": "\\n", "\r": "\\r"})


def _level(node: n.Expression) -> int:
    if isinstance(node, n.Logical):
        return LEVELS[node.operator]
    if isinstance(node, n.Arithmetic):
        return LEVELS[node.operators[0]]
    if isinstance(node, n.IntegerLiteral | n.FloatLiteral):
        return SIGN
    return _FIXED_LEVELS.get(type(node), ATOM)


def operand(node: n.Expression, level: int) -> Pieces:
    """`node` where nothing looser than `level` may stand."""
    return ["(", node, ")"] if _level(node) < level else node


def key(name: str) -> str:
    """Where only a name can stand, no keyword needs backticks."""
    return name if is_plain_name(name) else backticked(name)


@prints(n.Parameter)
def parameter(node: n.Parameter) -> Pieces:
    return ["$", key(node.name)]


@prints(n.IntegerLiteral)
def integer(node: n.IntegerLiteral) -> Pieces:
    return f"{node.value:d}"


@prints(n.FloatLiteral)
def float_(node: n.FloatLiteral) -> Pieces:
    return "NaN" if math.isnan(node.value) else repr(float(node.value)).replace("inf", "Infinity")


@prints(n.StringLiteral)
def string(node: n.StringLiteral) -> Pieces:
    return quote_string(node.value)


@prints(n.BooleanLiteral)
def boolean(node: n.BooleanLiteral) -> Pieces:
    return "true" if node.value else "false"


@prints(n.NullLiteral, n.CountStar, n.CaseSubject)
def fixed(node: n.Expression) -> Pieces:
    return {n.NullLiteral: "null", n.CountStar: "count(*)"}.get(type(node))


@prints(n.Keyword)
def keyword(node: n.Keyword) -> Pieces:
    return node.word


@prints(n.InterpolatedString)
def interpolated(node: n.InterpolatedString) -> Pieces:
    return [
        's"',
        [part.translate(_FIXED_TEXT) if isinstance(part, str) else ["{", part, "}"] for part in node.parts],
        '"',
    ]


@prints(n.ListLiteral)
def list_literal(node: n.ListLiteral) -> Pieces:
    if len(node.items) == 1 and _level(node.items[0]) <= PREDICATE:  # `[x IN xs]` is a comprehension
        return ["[(", node.items, ")]"]
    return ["[", joined(node.items), "]"]


@prints(n.MapEntry)
def map_entry(node: n.MapEntry) -> Pieces:
    return [key(node.key), ": ", node.value]


@prints(n.MapLiteral)
def map_literal(node: n.MapLiteral) -> Pieces:
    return ["{", joined(node.entries), "}"]


@prints(n.PropertySelector)
def property_selector(node: n.PropertySelector) -> Pieces:
    return ".*" if node.key is None else [".", key(node.key)]


@prints(n.MapProjection)
def map_projection(node: n.MapProjection) -> Pieces:
    name = node.subject.name
    return [backticked(name) if name.lower() in _SUBQUERY_WORDS else node.subject, " {", joined(node.items), "}"]


@prints(n.Property)
def property_(node: n.Property) -> Pieces:
    return [operand(node.subject, ATOM), ".", key(node.key)]


@prints(n.Subscript)
def subscript(node: n.Subscript) -> Pieces:
    return [operand(node.subject, ATOM), "[", node.index, "]"]


@prints(n.Slice)
def slice_(node: n.Slice) -> Pieces:
    return [operand(node.subject, ATOM), "[", node.lower, "..", node.upper, "]"]


@prints(n.FunctionCall)
def function_call(node: n.FunctionCall) -> Pieces:
    head, *rest = node.name
    name = joined([backticked(head) if head.lower() in _SPECIAL_CALLS else quote_name(head), *map(key, rest)], ".")
    return [name, "(", node.distinct and "DISTINCT ", joined(node.arguments), ")"]


@prints(n.PropertyExists)
def property_exists(node: n.PropertyExists) -> Pieces:
    return ["property_exists(", node.subject, ", ", key(node.key), ")"]


@prints(n.Trim)
def trim(node: n.Trim) -> Pieces:
    return ["trim(", spaced(node.side, node.characters, "FROM", node.source), ")"]


@prints(n.Logical)
def logical(node: n.Logical) -> Pieces:
    return joined((operand(item, _level(node) + 1) for item in node.operands), f" {node.operator} ")


@prints(n.Not)
def not_(node: n.Not) -> Pieces:
    return ["NOT ", operand(node.operand, NOT)]


@prints(n.Comparison, n.Arithmetic)
def run(node: n.Comparison | n.Arithmetic) -> Pieces:
    first, *rest = (operand(item, _level(node) + 1) for item in node.operands)
    return [first, [[f" {operator} ", item] for operator, item in zip(node.operators, rest, strict=True)]]


@prints(n.Signed)
def signed(node: n.Signed) -> Pieces:
    return [node.sign, operand(node.operand, ATOM)]


@prints(n.Predicate)
def predicate(node: n.Predicate) -> Pieces:
    return [operand(node.left, SUM), f" {node.operator} ", operand(node.right, SUM)]


def _is(node: Any, *test: Pieces) -> Pieces:
    return spaced(operand(node.subject, SUM), "IS NOT" if node.negated else "IS", *test)


@prints(n.IsNull)
def is_null(node: n.IsNull) -> Pieces:
    return _is(node, "NULL")


@prints(n.IsTyped)
def is_typed(node: n.IsTyped) -> Pieces:
    return _is(node, "TYPED", node.type)


@prints(n.IsNormalized)
def is_normalized(node: n.IsNormalized) -> Pieces:
    return _is(node, node.form, "NORMALIZED")


@prints(n.HasLabels)
def has_labels(node: n.HasLabels) -> Pieces:
    labels = label_operand(node.labels, 1)  # a bare `|` could end a comprehension's WHERE
    return _is(node, "LABELED", labels) if node.negated else [operand(node.subject, ATOM), ":", labels]


@prints(n.ValueType)
def value_type(node: n.ValueType) -> Pieces:
    return [node.name, node.items and ["<", joined(node.items, " | "), ">"], node.not_null and " NOT NULL"]


@prints(n.CaseBranch)
def case_branch(node: n.CaseBranch) -> Pieces:
    return spaced("WHEN", joined(node.conditions), "THEN", node.result)


@prints(n.Case)
def case(node: n.Case) -> Pieces:
    return spaced("CASE", node.subject, *node.branches, led("ELSE", node.default), "END")


@prints(n.ListComprehension)
def list_comprehension(node: n.ListComprehension) -> Pieces:
    return ["[", spaced(node.variable, "IN", node.source, led("WHERE", node.where), led("|", node.projection)), "]"]


@prints(n.ListPredicate)
def list_predicate(node: n.ListPredicate) -> Pieces:
    return [node.kind, "(", spaced(node.variable, "IN", node.source, led("WHERE", node.where)), ")"]


@prints(n.Reduce)
def reduce(node: n.Reduce) -> Pieces:
    arguments = [[node.accumulator, " = ", node.initial], spaced(node.variable, "IN", node.source, "|", node.step)]
    return ["allReduce(" if node.condition else "reduce(", joined([*arguments, node.condition]), ")"]


@prints(n.PatternExpression)
def pattern_expression(node: n.PatternExpression) -> Pieces:
    return node.pattern


@prints(n.PatternComprehension)
def pattern_comprehension(node: n.PatternComprehension) -> Pieces:
    return ["[", spaced(node.pattern, led("WHERE", node.where), "|", node.projection), "]"]


@prints(n.SubqueryExpression)
def subquery_expression(node: n.SubqueryExpression) -> Pieces:
    return spaced(node.kind, "{", node.query, "}")
