"""What a script shows of the values that it writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from cypherguard.analysis import catalog
from cypherguard.analysis.budget import Budget
from cypherguard.analysis.constants import NOT_CONSTANT, Parameters, constant
from cypherguard.analysis.dataflow import Dataflow
from cypherguard.analysis.facts import Facts
from cypherguard.syntax import nodes

# The name of a type; a list of the shapes of a list's items; a dict of the shapes under each key of a map, where
# the key None stands for all keys; or a node or relationship. An expression has a list of shapes: null has none.
Shape: TypeAlias = Any

_FIXED = {
    **dict.fromkeys((nodes.InterpolatedString, nodes.Trim), "STRING"),
    nodes.CountStar: "INTEGER",
    **dict.fromkeys((nodes.Comparison, nodes.Logical, nodes.Not, nodes.Predicate, nodes.IsNull), "BOOLEAN"),
}
_PYTHON_TYPES = {str: "STRING", int: "INTEGER", float: "FLOAT", bool: "BOOLEAN"}


class Shapes(Dataflow[list[Shape], None]):
    unknown = ["ANY"]  # noqa: RUF012

    def __init__(self, facts: Facts, parameters: Parameters) -> None:
        super().__init__(facts, Budget(facts.text))
        self.parameters = parameters

    def join(self, values: Sequence[list[Shape]]) -> list[Shape]:
        return _distinct([shape for shapes in values for shape in shapes])

    def item(self, value: list[Shape]) -> list[Shape]:
        return items_of(value)

    def external(self, node: nodes.LoadCsv | nodes.InTransactions | nodes.Search) -> list[Shape]:
        return [{None: ["STRING"]} if node.headers else ["STRING"]] if isinstance(node, nodes.LoadCsv) else self.unknown

    def any_of(self, *parts: nodes.Expression | None) -> list[Shape]:
        return self.join([self.visit(part) for part in parts if part])

    def unhandled(self, node: nodes.Node) -> list[Shape]:
        match node:
            case nodes.ListLiteral(items):
                return [self.any_of(*items)]
            case nodes.MapLiteral(entries):
                return [{entry.key: self.visit(entry.value) for entry in entries}]
            case nodes.Property(subject, key) | nodes.Subscript(subject, nodes.StringLiteral(key)):
                maps: list[Any] = self.visit(subject)
                found: list[Any] = [s.get(key, s.get(None, [])) if isinstance(s, dict) else ["ANY"] for s in maps]
                return self.join(found)
            case nodes.Subscript(subject):
                return items_of(self.visit(subject))
            case nodes.Case(branches=branches, default=default):
                return self.any_of(default, *(branch.result for branch in branches))
            case nodes.Arithmetic(operands, operators) if "^" not in operators:
                kinds = property_types(self.any_of(*operands))
                return list(kinds) if kinds in ({"STRING"}, {"INTEGER"}, {"FLOAT"}) else ["ANY"]
            case nodes.FunctionCall(name, arguments) if function := catalog.resolve(name, 25):
                if function.name in ("coalesce", "collect"):
                    return self.any_of(*arguments) if function.name == "coalesce" else [self.any_of(*arguments)]
                results = {signature.returns for signature in function.signatures}
                return list(results) if len(results) == 1 and "|" not in min(results) else ["ANY"]
            case nodes.Expression() if (value := constant(node, self.parameters)) is not NOT_CONSTANT:
                return _of_value(value)
        return [_FIXED.get(type(node), "ANY")]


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
