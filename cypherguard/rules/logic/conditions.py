"""Conditions that never hold, always hold, or group in another way than they read."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from cypherguard.analysis.entities import Element, Entity
from cypherguard.analysis.labels.constraints import conjunction, constraint_of
from cypherguard.analysis.predicates import Test, tests_of
from cypherguard.rules.base import Context
from cypherguard.rules.logic.shared import function_name, said
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown

_OPPOSITE = {"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MOST_ON_ONE_SUBJECT = 8


def _subject(node: n.Node) -> Hashable:
    """The same for two readings of one variable or property. None for any other expression."""
    if type(node) is n.Property and type(node.subject) is n.Variable:
        return node.subject.name, node.key
    return node.name if type(node) is n.Variable else None


def _ordered(node: n.Expression) -> tuple[Hashable, Any] | None:
    """A constant, after what two constants must share for Python to order them as the server does."""
    if isinstance(node, (n.IntegerLiteral, n.FloatLiteral)):
        return "number", node.value
    if isinstance(node, (n.StringLiteral, n.BooleanLiteral)):
        return type(node), node.value
    if isinstance(node, n.FunctionCall) and function_name(node) in ("date", "datetime") and len(node.arguments) == 1:
        text = node.arguments[0]
        return (function_name(node), text.value) if type(text) is n.StringLiteral and len(text.value) == 10 else None
    return None


def _exclude(first: tuple[str, Any], second: tuple[str, Any]) -> bool:
    """Whether no value meets both bounds, each an operator and a constant."""
    (lower, low), (upper, high) = sorted((first, second), key=lambda bound: bound[1])
    if low == high:
        return set(lower).isdisjoint(upper)  # each character stands for the values below, at or above the constant
    return lower in ("=", "<", "<=") and upper in ("=", ">", ">=")


def combined(node: n.Logical, context: Context) -> None:
    if node.operator == "XOR":
        return
    is_or = node.operator == "OR"
    seen: dict[Hashable, list[tuple[str, Any]]] = {}
    for operand in node.operands:
        for test in (
            tests_of(operand) if type(operand) is n.Comparison and not (is_or and operand.operators[1:]) else ()
        ):
            subject, constant = _subject(test.subject), _ordered(test.value)
            if subject is None or constant is None or test.operator not in _OPPOSITE:
                continue
            # An OR always holds where the opposites of its parts never do.
            bound = _OPPOSITE[test.operator] if is_or else test.operator, constant[1]
            others = seen.setdefault((subject, constant[0]), [])
            if any(_exclude(bound, other) for other in others[:_MOST_ON_ONE_SUBJECT]):
                _report_constant(node, test, context)
                return
            others.append(bound)
    if is_or:
        _check_precedence(node, context)


def _report_constant(node: n.Logical, test: Test, context: Context) -> None:
    subject = said(test.subject, context)
    if node.operator == "OR":
        context.report(
            node, "always-true", f"Every value of {subject} meets one of these conditions.", "Join them with AND."
        )
    else:
        hint = (
            "For either, write OR or IN. For both, match the pattern twice."
            if test.operator == "="
            else "Swap the bounds, or write OR."
        )
        context.report(
            test.syntax, "never-true", f"No value of {subject} meets both this condition and one before it.", hint
        )


def _check_precedence(node: n.Logical, context: Context) -> None:
    """`a AND x = 1 OR x = 2` lists the options of x, but leaves `a` out of the second."""

    def tested(condition: n.Expression) -> list[Hashable]:
        return [subject for test in tests_of(condition) if (subject := _subject(test.subject))]

    for left, right in zip(node.operands, node.operands[1:], strict=False):
        for both, alone, edge in ((left, right, -1), (right, left, 0)):
            if type(both) is not n.Logical or both.operator != "AND" or both.start < both.operands[0].start:
                continue
            subjects = tested(alone)
            if subjects and subjects == tested(both.operands[edge]) != tested(both.operands[-1 - edge]):
                message = (
                    f"AND binds tighter than OR, so {said(alone, context)} lets a row pass without "
                    f"{said(both.operands[-1 - edge], context)}."
                )
                context.report(node, "operator-precedence", message, "Put parentheses around the parts of the OR.")
                return


def compared_with_itself(test: Test, context: Context) -> bool:
    if type(test.subject) is not type(test.value) or test.operator not in _OPPOSITE:
        return False
    if (subject := _subject(test.subject)) is None or subject != _subject(test.value):
        return False
    code = "always-true" if test.operator in ("=", "<=", ">=") else "never-true"
    context.report(
        test.syntax,
        code,
        f"{said(test.subject, context)} is compared with itself.",
        "One side probably means another variable.",
    )
    return True


def labels_never_together(element: Element, entity: Entity, context: Context) -> None:
    schema = context.stored.inference and context.stored.inference.index.schema
    if not schema or schema.label_sets is None:
        return
    wanted = conjunction(map(constraint_of, context.stored.written_labels(entity))).all_of
    is_set_here = (
        any(type(labels) is n.Label and labels.name in wanted for labels in entity.suspected) and not entity.tests
    )
    if (
        len(wanted) > 1
        and wanted <= schema.labels
        and not is_set_here
        and not any(wanted <= each for each in schema.label_sets)
    ):
        message = f"No node has the labels {' and '.join(map(shown, sorted(wanted)[:5]))} together."
        context.report(element, "never-true", message, "For a node with either label, write :A|B.")
