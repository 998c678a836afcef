"""What a query touches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cypherguard.analysis import catalog
from cypherguard.analysis.constants import constant_names
from cypherguard.analysis.facts import Facts
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


class Footprint(NamedTuple):
    labels: frozenset[str]
    relationship_types: frozenset[str]
    properties: frozenset[str]
    procedures: frozenset[str]
    parameters: frozenset[str]
    effects: frozenset[str]


def footprint(facts: Sequence[Facts], parameters: Mapping[str, Any] | None) -> Footprint:
    """Of every reading together. A label test on a value of unknown kind counts as a label."""
    every = [node for each in facts for node in walk(each.tree)]
    labels = [
        (name, on_node)
        for each in facts
        for syntax, on_node in each.labels
        for name in (
            [syntax.name] if isinstance(syntax, n.Label) else constant_names(syntax.expression, parameters) or ()
        )
    ]
    procedures = frozenset(".".join(node.name) for node in every if isinstance(node, n.ProcedureCall))
    effects: set[str] = {node.effect for node in every if isinstance(node, n.Clause | n.InTransactions)}
    return Footprint(
        frozenset(name for name, on_node in labels if on_node is not False),
        frozenset(name for name, on_node in labels if on_node is False),
        frozenset(use.key for each in facts for use in each.properties),
        procedures,
        frozenset(node.name for node in every if isinstance(node, n.Parameter)),
        frozenset(effects | ({catalog.risk_of(name) for name in procedures} & {"write", "schema", "admin"})),
    )
