"""The constant folder: values that are known before the query runs."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, Final

from cypherguard.analysis.parameters import Parameters as Parameters
from cypherguard.analysis.parameters import viewed
from cypherguard.syntax import nodes as n

NOT_CONSTANT: Final = object()

_LITERALS = frozenset({n.IntegerLiteral, n.FloatLiteral, n.StringLiteral, n.BooleanLiteral})
_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),  # Cypher rounds towards zero
    "%": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
}


def constant(node: n.Expression, parameters: Parameters | None = None) -> Any:
    """The value of a literal, a given parameter, or a list, map or whole-number sum of them. Else `NOT_CONSTANT`."""
    if type(node) in _LITERALS:
        return node.value  # type: ignore[attr-defined]
    match node:
        case n.NullLiteral():
            return None
        case n.Parameter(name) if parameters is not None and name in parameters:
            return parameters[name]
        case n.ListLiteral(items):
            values = [constant(item, parameters) for item in items]
            return NOT_CONSTANT if any(value is NOT_CONSTANT for value in values) else values
        case n.MapLiteral(entries):
            fields = {entry.key: constant(entry.value, parameters) for entry in entries}
            return NOT_CONSTANT if any(value is NOT_CONSTANT for value in fields.values()) else fields
        case n.Signed(sign, operand):
            return _calculated(0, sign, constant(operand, parameters))
        case n.FunctionCall((name,), (argument,)) if name.lower() == "tointeger":
            return _calculated(0, "+", constant(argument, parameters))
        case n.Arithmetic(operands, operators):
            total = constant(operands[0], parameters)
            for symbol, operand in zip(operators, operands[1:], strict=True):
                total = _calculated(total, symbol, constant(operand, parameters))
            return total
    return NOT_CONSTANT


def _calculated(left: object, symbol: str, right: object) -> object:
    if type(left) is not int or type(right) is not int or symbol not in _OPERATIONS or (not right and symbol in "/%"):
        return NOT_CONSTANT
    result = _OPERATIONS[symbol](left, right)
    return result if abs(result) < 2**63 else NOT_CONSTANT


def constant_integer(node: n.Expression, parameters: Parameters | None = None) -> int | None:
    value = constant(node, parameters)
    return value if type(value) is int else None


def constant_length(node: n.Parameter, parameters: Parameters | None) -> float:
    """The number of items in a list that is given as a parameter. Infinite for any other value."""
    return viewed(parameters, node.name, _length)


def _length(value: object) -> float:
    return len(value) if isinstance(value, list | tuple) else math.inf


def constant_names(node: n.Expression, parameters: Parameters | None = None) -> list[str] | None:
    """The labels or types that the expression in `$(...)` names, or None if they are not known."""
    value = constant(node, parameters)
    names = list(value) if isinstance(value, list | tuple) else [value]
    return names if all(isinstance(name, str) for name in names) else None
