"""Types that the server lets meet, though they do not go together."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.constants import NOT_CONSTANT
from cypherguard.analysis.predicates import ORDERINGS, TEXT_OPERATORS, Test
from cypherguard.analysis.semantics.operators import result_kinds
from cypherguard.analysis.stored import clash
from cypherguard.rules.base import Context
from cypherguard.rules.logic.shared import function_name, options_of, said, value_if
from cypherguard.syntax import nodes as n

_CONVERT = "Convert it first, with toInteger() or toFloat()."


def incomparable(left: int, right: int) -> tuple[str, str]:
    """A message and a hint."""
    hint = "Give both the same type."
    if (left | right) & t.INSTANT:
        hint = "Make both the same temporal type, as with date('2020-01-31')."
    elif t.LIST in (left, right):
        hint = "To look for an item of a list, write item IN list."
    return f"{t.described(left)} and {t.described(right)} values are never equal, and have no order.", hint


def compared(test: Test, context: Context) -> bool:
    stored, operator = context.stored, test.operator
    left = stored.kinds(test.subject)
    right = stored.item_kinds(test.value) if operator == "IN" else stored.kinds(test.value)
    if operator in TEXT_OPERATORS:
        left, right = (right if left & t.STRING else left), t.STRING
    if operator == "IN" and clash(stored.kinds(test.value), t.LIST):
        message = f"{said(test.value, context)} is no list, so IN does not look inside it."
        context.report(test.syntax, "mismatched-types", message, "To look inside a string, write CONTAINS.")
    elif clash(left, right):
        if not _is_reported(test, context):
            message, hint = incomparable(left, right)
            if {function_name(stored.source(side)) for side in (test.subject, test.value)} & {"id", "elementid"}:
                hint = "id() gives an INTEGER and elementId() a STRING, and neither is a property of your own."
            elif type(test.value) is n.Parameter:
                message += f" {said(test.value, context)} is given as {t.described(stored.kinds(test.value))}."
            context.report(test.syntax, "mismatched-types", message, hint)
    elif operator in ORDERINGS and t.DURATION in (left, right):
        hint = "Add the duration to a date and compare the dates, or compare a component such as .days."
        context.report(test.syntax, "mismatched-types", f"Durations have no order, so {operator} gives null.", hint)
    else:
        return _as_text(test.subject, context) if operator in ORDERINGS else _is_wrong_id(test, context)
    return True


def _is_reported(test: Test, context: Context) -> bool:
    """Whether the schema rule has called it an impossible comparison."""
    start = test.syntax.start
    return any(each.code == "impossible-comparison" and each.span.start == start for each in context.found)


def _is_no_element_id(value: object) -> bool:
    return isinstance(value, str) and ":" not in value and not value.isdigit()


def _is_wrong_id(test: Test, context: Context) -> bool:
    name = function_name(test.subject)
    if name not in ("id", "elementid") or test.operator not in ("=", "IN"):
        return False
    assert isinstance(test.subject, n.FunctionCall)
    options, stored = options_of(test.value, test.operator), context.stored
    if name == "elementid":
        is_wrong = any(value_if(option, _is_no_element_id, context) is not NOT_CONSTANT for option in options)
    else:
        entity = context.facts.types[id(test.subject.arguments[0])].entity
        owner, index = stored.owner(entity), stored.inference and stored.inference.index
        has_own = bool(entity and index and owner in index.owners[entity.is_node].get("id", ()))
        is_wrong = has_own and any(type(option) is n.IntegerLiteral for option in options)
    if is_wrong:
        message = f"{said(test.subject, context)} is Neo4j's internal id, and not a property of your own."
        context.report(test.syntax, "wrong-id", message, "Compare the property that holds this value.")
    return is_wrong


def _as_text(node: n.Node, context: Context) -> bool:
    profile = context.stored.values(node)
    if is_found := bool(profile and profile.format == "number"):
        message = f"{said(node, context)} holds numbers as strings, and as text '9' comes after '10'."
        context.report(node, "text-order", message, _CONVERT)
    return is_found


def sorted_as_text(clause: n.Projection | n.Paging, context: Context) -> None:
    if context.stored.profile and clause.order_by:
        key = clause.order_by[0].expression
        if not function_name(context.stored.source(key)):
            _as_text(key, context)


def aggregated(call: n.FunctionCall, context: Context) -> None:
    name = function_name(call)
    if name in ("min", "max"):
        _as_text(call.arguments[0], context)
    elif name in ("sum", "avg") and context.stored.kinds(call.arguments[0]) == t.STRING:
        message = f"{said(call.arguments[0], context)} is a STRING, so {name}() fails on it."
        context.report(call, "mismatched-types", message, _CONVERT)


def calculated(node: n.Arithmetic, context: Context) -> None:
    stored = context.stored
    left = stored.kinds(node.operands[0])
    for symbol, before, operand in zip(node.operators, node.operands, node.operands[1:], strict=False):
        right = stored.kinds(operand)
        if not (left and right):
            return
        kinds = result_kinds(symbol, left, right)
        text = before if left == t.STRING else operand
        if not kinds:
            hint = (
                "Use duration.between(a, b)."
                if left & right & t.INSTANT
                else "Convert the string first."
                if t.STRING in (left, right)
                else None
            )
            message = f"`{symbol}` fails on {t.described(left)} and {t.described(right)} values."
            context.report(node, "mismatched-types", message, hint)
        elif len(node.operands) == 2 and kinds == t.STRING and symbol == "+" and left != right and stored.column(text):
            other = (left | right) & ~t.STRING
            if stored.kinds(text) == t.STRING and not other & ~(t.NUMBER | t.DURATION):
                message = f"{said(text, context)} is a STRING, so + appends to it, and does not add."
                context.report(node, "mismatched-types", message, "Convert it first.")
        left = kinds
