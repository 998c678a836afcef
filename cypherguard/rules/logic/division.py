"""Integer division where a fraction was meant."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.constants import constant_integer
from cypherguard.diagnostics import Edit, Fix
from cypherguard.rules.base import Context
from cypherguard.rules.logic.shared import function_name, mentions, said
from cypherguard.syntax import nodes as n

_WANT_FRACTIONS = ("tofloat", "round", "ceil")
_WANT_INTEGERS = ("tointeger", "floor", "range", "substring", "left", "right")


def truncated(node: n.Arithmetic, context: Context) -> None:
    if "/" not in node.operators:
        return
    at = node.operators.index("/") + 1
    if all(context.stored.kinds(operand) == t.INTEGER for operand in node.operands[: at + 1]) and _wants_fraction(
        node, at, context
    ):
        divisor = node.operands[at]
        fix = Fix((Edit(divisor.start, divisor.start, "toFloat("), Edit(divisor.end, divisor.end, ")")), safe=False)
        message = f"Both sides of the division in {said(node, context)} are integers, so the fraction is cut off."
        context.report(node, "integer-division", message, "Apply toFloat() to one side before you divide.", fix)


def _wants_fraction(node: n.Arithmetic, at: int, context: Context) -> bool:
    divisor, parent = node.operands[at], mentions(context).parents[id(node)]
    is_outer_product = type(parent) is n.Arithmetic and parent.operators[0] in ("*", "/")
    beside = [*node.operands[at + 1 :], *(parent.operands if is_outer_product or type(parent) is n.Comparison else ())]  # type: ignore[attr-defined]
    if divisor in beside or function_name(parent) in _WANT_INTEGERS or isinstance(parent, (n.Subscript, n.Slice)):
        return False  # as in `year / 10 * 10`
    if function_name(parent) in _WANT_FRACTIONS or any(type(each) is n.FloatLiteral for each in beside):
        return True
    source = context.stored.source(divisor)
    if not isinstance(source, n.Expression) or type(source) is n.Parameter:
        return False
    if (number := constant_integer(source)) is None:
        return True
    dividend = constant_integer(node.operands[0]) if at == 1 else None
    return dividend is not None and 0 < dividend < number
