"""Values that are known before the query runs."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any

from cypherguard.syntax import nodes as n

Parameters = Mapping[str, Any]

_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),  # Cypher rounds towards zero
    "%": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
}


def constant_integer(node: n.Expression, parameters: Parameters | None = None) -> int | None:
    """The value of whole-number arithmetic on literals and parameters, or None."""
    if type(node) is n.IntegerLiteral:
        return node.value
    if isinstance(node, n.Parameter):
        value = (parameters or {}).get(node.name)
        return value if type(value) is int else None
    if isinstance(node, n.Signed):
        value = constant_integer(node.operand, parameters)
        return -value if value and node.sign == "-" else value
    if isinstance(node, n.FunctionCall) and [part.lower() for part in node.name] == ["tointeger"]:
        return constant_integer(node.arguments[0], parameters) if len(node.arguments) == 1 else None
    if not isinstance(node, n.Arithmetic):
        return None
    total = constant_integer(node.operands[0], parameters)
    for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
        value = constant_integer(operand, parameters)
        if total is None or value is None or symbol not in _OPERATIONS or (not value and symbol in "/%"):
            return None
        total = _OPERATIONS[symbol](total, value)
        if abs(total) >= 2**63:
            return None
    return total


def constant_names(node: n.Expression, parameters: Parameters | None = None) -> list[str] | None:
    """The labels or types that the expression in `$(...)` names, or None if they are not known."""
    if isinstance(node, n.StringLiteral):
        return [node.value]
    if isinstance(node, n.Parameter):
        value = (parameters or {}).get(node.name)
        names = value if isinstance(value, list | tuple) else [value]
        texts = [name for name in names if isinstance(name, str)]
        return texts if len(texts) == len(names) else None
    if isinstance(node, n.ListLiteral):
        items = [constant_names(item, parameters) for item in node.items]
        return None if None in items else [name for item in items for name in item or ()]
    return None
