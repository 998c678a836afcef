"""Null logic."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.predicates import Test, tests_of
from cypherguard.diagnostics import Edit, Fix
from cypherguard.rules.base import Context
from cypherguard.rules.logic.shared import function_name, grain, mentions, options_of, said, text_of, value_if
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown


def _is_null(value: object) -> bool:
    return value is None


def _has_null(value: object) -> bool:
    return isinstance(value, list | tuple) and any(item is None for item in value[:1000])


def compared_with_null(test: Test, context: Context) -> bool:
    value, subject = test.value, test.subject
    if test.operator == "IN":
        has_null = any(type(item) is n.NullLiteral for item in options_of(value, "IN"))
        if not (
            has_null or (type(value) is n.Parameter and isinstance(value_if(value, _has_null, context), list | tuple))
        ):
            return False
        message = "A null in this list matches no missing value, and makes NOT ... IN drop every row."
        context.report(value, "null-comparison", message, "Take the null out, and test with IS NULL or IS NOT NULL.")
        return True
    if type(value) is n.Parameter:
        if value_if(value, _is_null, context) is not None or value in mentions(context).null_tested:
            return False
    elif type(value) is not n.NullLiteral:
        return False
    wanted, fix = "IS NOT NULL" if test.operator == "<>" else "IS NULL", None
    is_plain = isinstance(subject, (n.Property, n.Variable)) and getattr(test.syntax, "operands", ()) == (
        subject,
        value,
    )
    if is_plain and test.operator in ("=", "<>") and type(value) is n.NullLiteral:
        fix = Fix((Edit(subject.start, value.end, f"{text_of(subject, context)} {wanted}"),), safe=False)
    given = f" {said(value, context)} is null." if type(value) is n.Parameter else ""
    place = " in a WHERE" if type(subject) is n.MapEntry else ""
    message = f"A comparison with null is never true, not even for a missing value.{given}"
    context.report(test.syntax, "null-comparison", message, f"Test {said(subject, context)} with {wanted}{place}.", fix)
    return True


def unequal(node: n.Comparison, context: Context) -> None:
    if node.operators == ("<>",) and context.stored.profile:
        _drops_missing(node, tests_of(node), context)


def negated(node: n.Not, context: Context) -> None:
    if context.stored.profile:
        inner = node.operand
        tests = [Test(inner, inner, "=", n.BooleanLiteral(True))] if type(inner) is n.Property else tests_of(inner)
        _drops_missing(node, tests, context)


def _drops_missing(node: n.Node, tests: list[Test], context: Context) -> None:
    for test in tests[:1]:
        is_constant = isinstance(
            test.value, (n.StringLiteral, n.BooleanLiteral, n.IntegerLiteral, n.Parameter, n.ListLiteral)
        )
        if (is_constant or test.operator == "IN") and (
            gap := _gap(test.subject if is_constant else test.value, context)
        ):
            subject = said(test.subject if is_constant else test.value, context)
            message = f"{gap}, and this condition drops those rows too."
            context.report(node, "missing-values", message, f"To keep them, add OR {subject} IS NULL.")


def joined(node: n.Arithmetic, context: Context) -> None:
    if context.stored.profile and node.operators[0] in ("+", "||") and context.stored.kinds(node) == t.STRING:
        for operand in node.operands:
            if gap := _gap(operand, context):
                message = f"{gap}, and there the whole string is null."
                context.report(operand, "missing-values", message, "Wrap it in coalesce(..., '').")


def _gap(node: n.Node, context: Context) -> str | None:
    """Says how often a property is missing, unless the query has thought of that."""
    profile, column = context.stored.values(node), context.stored.column(node)
    if (
        not (profile and column and profile.missing and type(node) is n.Property)
        or node.key in mentions(context).null_tested
    ):
        return None
    owners = f"{shown(column.owner)} {'nodes' if column.is_node else 'relationships'}"
    return f"{said(node, context)} is missing on {max(profile.missing, 0.01):.0%} of {owners}"


def sorted_first(clause: n.Projection | n.Paging, context: Context) -> None:
    if not (clause.limit and clause.order_by and clause.order_by[0].descending):
        return
    key = clause.order_by[0].expression
    source = context.stored.source(key)
    if type(source) is n.CountStar or function_name(source) in ("count", "sum"):
        return
    flow = grain(context)
    value, rows = flow.value(key), flow.sorted.get(id(clause))
    if rows is None:
        return
    cause = f"{said(key, context)} is null where the OPTIONAL MATCH finds nothing" if rows.is_optional(value) else None
    if not cause and value.stored and (flow.value(value.stored.subject).part, value.stored.key) not in rows.tested:
        cause = _gap(value.stored, context)
    if cause:
        message = f"{cause}. A descending order puts nulls first, so they fill the top rows."
        context.report(
            clause.order_by[0], "nulls-first", message, "Keep only the rows where it IS NOT NULL, before the ORDER BY."
        )
