"""The values that a query is given, as far as they bear on its cost."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


def counting_parameters(statement: n.Statement) -> frozenset[str]:
    """The parameters whose number, and not only whose shape, may decide how much work there is."""
    every = walk(statement)
    if not any(map(_makes_a_list_of_given_length, every)):
        counts = (getattr(node, field, None) for node in every for field in ("skip", "limit"))
        every = [part for count in counts if count for part in walk(count)]
    return frozenset(node.name for node in every if isinstance(node, n.Parameter))


def sought_values(statement: n.Statement, variable: str, key: str) -> list[n.Expression]:
    """The literals and parameters that the query compares a node's property with. The plan hides literals."""
    found = [(owner, value) for owner, name, value in _equalities(statement) if name == key]
    values = [value for owner, value in found if owner == variable] or [value for owner, value in found if not owner]
    items = [item for value in values for item in (value.items if isinstance(value, n.ListLiteral) else (value,))]
    return [
        item for item in items if isinstance(item, n.Parameter | n.IntegerLiteral | n.FloatLiteral | n.StringLiteral)
    ]


def evaluated(expressions: list[n.Expression], parameters: Mapping[str, Any]) -> list[Any]:
    values = (
        parameters.get(each.name) if isinstance(each, n.Parameter) else each.fields()["value"] for each in expressions
    )
    flat = (item for value in values for item in (value if isinstance(value, list | tuple) else (value,)))
    return [value for value in flat if value is not None]


def _equalities(statement: n.Statement) -> Iterator[tuple[str | None, str, n.Expression]]:
    for node in walk(statement):
        match node:
            case n.NodePattern(properties=n.MapLiteral(entries=entries)):
                yield from ((node.variable.name if node.variable else None, each.key, each.value) for each in entries)
            case (
                n.Comparison(operands=(n.Property(n.Variable(owner), key), value), operators=("=",))
                | n.Comparison(operands=(value, n.Property(n.Variable(owner), key)), operators=("=",))
                | n.Predicate("IN", n.Property(n.Variable(owner), key), value)
            ):
                yield owner, key, value


def _makes_a_list_of_given_length(node: n.Node) -> bool:
    return isinstance(node, n.Slice) or (isinstance(node, n.FunctionCall) and node.name[-1].lower() == "range")
