"""The values that a query is given, as far as they bear on its cost."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cypherguard.analysis.constants import NOT_CONSTANT, constant
from cypherguard.database.plan.details import Anchor
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

_GIVEN = (n.Parameter, n.IntegerLiteral, n.FloatLiteral, n.StringLiteral, n.BooleanLiteral)
_MIRRORED = str.maketrans("<>", "><")


class _Condition(NamedTuple):
    owner: str | None
    key: str
    operator: str
    value: n.Expression


def counting_parameters(statement: n.Statement) -> frozenset[str]:
    """The parameters whose number, and not only whose shape, may decide how much work there is."""
    every = walk(statement)
    if not any(map(_makes_a_list_of_given_length, every)):
        counts = (getattr(node, field, None) for node in every for field in ("skip", "limit"))
        every = [part for count in counts if count for part in walk(count)]
    return frozenset(node.name for node in every if isinstance(node, n.Parameter))


def sought_values(statement: n.Statement, anchor: Anchor) -> dict[str, list[n.Expression]]:
    """By operator, the literals and parameters that the anchor's property is compared with. The plan hides literals."""
    every = walk(statement)
    bindings = {node.variable.name: node.source for node in every if isinstance(node, n.Unwind)}
    bindings |= {
        node.alias.name: node.expression for node in every if isinstance(node, n.ProjectionItem) and node.alias
    }
    found = [each for node in every for each in _conditions(node) if each.key == anchor.key]
    own = [each for each in found if each.owner == anchor.variable] or [each for each in found if not each.owner]
    sought = {}
    for operator in anchor.operators:
        values = [each.value for each in own if each.operator == operator]
        values = [bindings.get(each.name, each) if isinstance(each, n.Variable) else each for each in values]
        sought[operator] = [
            item for each in values for item in (each.items if isinstance(each, n.ListLiteral) else (each,))
        ]
    # One value that is computed could be any, and the others would then give too low a count.
    return (
        sought if all(values and all(isinstance(each, _GIVEN) for each in values) for values in sought.values()) else {}
    )


def evaluated(expressions: list[n.Expression], parameters: Mapping[str, Any]) -> list[Any]:
    values = (constant(each, parameters) for each in expressions)
    flat = (item for value in values for item in (value if isinstance(value, list | tuple) else (value,)))
    return [value for value in flat if value is not None and value is not NOT_CONSTANT]


def _conditions(node: n.Node) -> Iterator[_Condition]:
    match node:
        case n.NodePattern(properties=n.MapLiteral(entries=entries)):
            owner = node.variable.name if node.variable else None
            yield from (_Condition(owner, each.key, "=", each.value) for each in entries)
        case n.Predicate("IN" | "STARTS WITH" as word, n.Property(n.Variable(name), key), value):
            yield _Condition(name, key, word.replace("IN", "="), value)
        case n.Comparison():
            for left, operator, right in zip(node.operands, node.operators, node.operands[1:], strict=False):
                for subject, way, other in ((left, operator, right), (right, operator.translate(_MIRRORED), left)):
                    if isinstance(subject, n.Property) and isinstance(subject.subject, n.Variable):
                        yield _Condition(subject.subject.name, subject.key, way, other)


def _makes_a_list_of_given_length(node: n.Node) -> bool:
    return isinstance(node, n.Slice) or (isinstance(node, n.FunctionCall) and node.name[-1].lower() == "range")
