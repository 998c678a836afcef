"""What label expressions and conditions prove of a node's labels or a relationship's type."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cypherguard.syntax import nodes as n


class Demand(NamedTuple):
    """The element has at least one of `among`, unless that is empty, and none of `without`."""

    among: frozenset[str] = frozenset()
    without: frozenset[str] = frozenset()


def all_of(demands: Iterable[Demand]) -> Demand:
    """`among` gathers every name, since a node can have them all."""
    return Demand(*(frozenset[str]().union(*sets) for sets in zip(*demands, strict=True)))


def any_of(demands: Iterable[Demand]) -> Demand:
    options = list(demands)
    if not options:
        return Demand()
    among = all_of(options).among if all(option.among for option in options) else frozenset()
    return Demand(among, frozenset.intersection(*(option.without for option in options)))


def of_labels(labels: n.LabelExpression | None, holds: bool = True) -> Demand:
    if isinstance(labels, n.Label):
        return Demand(frozenset({labels.name})) if holds else Demand(without=frozenset({labels.name}))
    if isinstance(labels, n.LabelNot):
        return of_labels(labels.operand, not holds)
    if isinstance(labels, n.LabelAnd | n.LabelOr):
        combined = all_of if isinstance(labels, n.LabelAnd) == holds else any_of
        return combined(of_labels(operand, holds) for operand in labels.operands)
    return Demand()


def of_condition(condition: n.Expression | None, subject: n.Expression, holds: bool = True) -> Demand:
    """What follows for `subject` if `condition` is true or, without `holds`, false."""
    match condition:
        case n.HasLabels() if condition.subject == subject:
            return of_labels(condition.labels, holds != condition.negated)
        case n.Not(operand):
            return of_condition(operand, subject, not holds)
        case n.Logical("AND" | "OR" as operator, operands):
            combined = all_of if (operator == "AND") == holds else any_of
            return combined(of_condition(operand, subject, holds) for operand in operands)
        case n.Comparison((n.FunctionCall(("type",), (tested,)), n.StringLiteral(name)), ("=",)) if tested == subject:
            return of_labels(n.Label(name), holds)
        case n.Predicate("IN", n.FunctionCall(("type",), (tested,)), n.ListLiteral(items)) if tested == subject:
            names = frozenset(item.value for item in items if isinstance(item, n.StringLiteral))
            if holds and all(isinstance(item, n.StringLiteral) for item in items):
                return Demand(names)
    return Demand()
