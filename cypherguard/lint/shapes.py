"""What a script shows of the values that it writes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

from cypherguard.analysis import catalog
from cypherguard.syntax import nodes

# The name of a type; a list of the shapes of a list's items; a dict of the shapes under each key of a map, where
# the key None stands for all keys; or a node or relationship. An expression has a list of shapes: null has none.
Shape: TypeAlias = Any
Variables: TypeAlias = dict[str, list[Shape]]

_LITERALS = {
    nodes.StringLiteral: "STRING",
    nodes.InterpolatedString: "STRING",
    nodes.Trim: "STRING",
    nodes.IntegerLiteral: "INTEGER",
    nodes.CountStar: "INTEGER",
    nodes.FloatLiteral: "FLOAT",
    **dict.fromkeys((nodes.BooleanLiteral, nodes.Comparison, nodes.Logical, nodes.Not), "BOOLEAN"),
    **dict.fromkeys((nodes.Predicate, nodes.IsNull), "BOOLEAN"),
}
_PYTHON_TYPES = {str: "STRING", int: "INTEGER", float: "FLOAT", bool: "BOOLEAN"}


def shapes_of(expression: nodes.Expression, scope: Variables, parameters: Mapping[str, Any]) -> list[Shape]:
    def of(*parts: nodes.Expression | None) -> list[Shape]:
        return _distinct([shape for part in parts if part for shape in shapes_of(part, scope, parameters)])

    match expression:
        case nodes.NullLiteral():
            return []
        case nodes.Variable(name):
            return scope.get(name, ["ANY"])
        case nodes.Parameter(name) if name in parameters:
            return _of_value(parameters[name])
        case nodes.ListLiteral(items):
            return [of(*items)]
        case nodes.MapLiteral(entries):
            return [{entry.key: of(entry.value) for entry in entries}]
        case nodes.Property(subject, key) | nodes.Subscript(subject, nodes.StringLiteral(key)):
            found: list[Any] = [s.get(key, s.get(None, [])) if isinstance(s, dict) else ["ANY"] for s in of(subject)]
            return _distinct([shape for shapes in found for shape in shapes])
        case nodes.Subscript(subject):
            return items_of(of(subject))
        case nodes.Case(branches=branches, default=default):
            return of(default, *(branch.result for branch in branches))
        case nodes.Arithmetic(operands, operators) if "^" not in operators:
            kinds = property_types(of(*operands))
            return list(kinds) if kinds in ({"STRING"}, {"INTEGER"}, {"FLOAT"}) else ["ANY"]
        case nodes.FunctionCall(name, arguments):
            dotted = ".".join(name)
            if dotted.lower() == "coalesce":
                return of(*arguments)
            if dotted.lower() == "collect":
                return [of(*arguments)]
            function = catalog.function(dotted, 25) or catalog.plugin_function(dotted)
            results = {signature.returns for signature in function.signatures} if function else set()
            return list(results) if len(results) == 1 and "|" not in min(results) else ["ANY"]
    return [_LITERALS.get(type(expression), "ANY")]


def items_of(shapes: list[Shape]) -> list[Shape]:
    """The shapes of the items of a list."""
    found: list[Shape] = []
    for shape in shapes:
        is_typed = isinstance(shape, str) and shape.startswith("LIST<")
        found += shape if isinstance(shape, list) else [shape[5:-1] if is_typed else "ANY"]
    return _distinct(found)


def property_types(shapes: list[Shape]) -> set[str]:
    """The types of a property that holds these shapes. An empty list is `LIST<>`."""
    return {
        f"LIST<{' | '.join(sorted(property_types(shape)))}>" if isinstance(shape, list) else _name(shape)
        for shape in shapes
    }


def _name(shape: Shape) -> str:
    return shape if isinstance(shape, str) else "ANY"


def _of_value(value: Any) -> list[Shape]:
    if isinstance(value, dict):
        return [{key: _of_value(item) for key, item in value.items()}]
    if isinstance(value, list):
        return [_distinct([shape for item in value for shape in _of_value(item)])]
    return [] if value is None else [_PYTHON_TYPES[type(value)]]


def _distinct(shapes: list[Shape]) -> list[Shape]:
    """Ten thousand rows of seed data have only a few shapes."""
    return list({repr(shape): shape for shape in shapes}.values())
