"""What label expressions and conditions prove of a node's labels or a relationship's type."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cypherguard.analysis.constants import Parameters, constant_names
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.scopes import Definition
from cypherguard.syntax import nodes as n

Names = frozenset[str]
EMPTY: Names = frozenset()

# What a condition tests: a variable, or the start (0) or end (1) of the relationship in one.
Subject = Definition | tuple[Definition, int]

_ENDS: dict[tuple[str, ...], int] = {("startNode",): 0, ("endNode",): 1}


class LabelConstraint(NamedTuple):
    """An element has at least one of `any_of`, unless that is empty, and none of `none_of`.

    It has every one of `all_of`. `together` are the labels that the text asks for on one node, in any of its options.
    """

    any_of: Names = EMPTY
    none_of: Names = EMPTY
    together: Names = EMPTY
    all_of: Names = EMPTY


UNCONSTRAINED = LabelConstraint()


def conjunction(constraints: Iterable[LabelConstraint]) -> LabelConstraint:
    """`any_of` gathers every name, since a node can have them all."""
    parts = [each for each in constraints if each != UNCONSTRAINED]
    if len(parts) < 2:
        return parts[0] if parts else UNCONSTRAINED
    any_of, none_of, together, all_of = (EMPTY.union(*sets) for sets in zip(*parts, strict=True))
    several = sum(bool(each.any_of) for each in parts) > 1
    return LabelConstraint(any_of, none_of, any_of if several else together, all_of)


def disjunction(constraints: Iterable[LabelConstraint]) -> LabelConstraint:
    options = list(constraints)
    if not options:
        return UNCONSTRAINED
    any_of, none_of, together, all_of = zip(*options, strict=True)
    some = EMPTY.union(*any_of) if all(any_of) else EMPTY
    return LabelConstraint(some, Names.intersection(*none_of), EMPTY.union(*together), Names.intersection(*all_of))


def constraint_of(
    labels: n.LabelExpression | None, parameters: Parameters | None = None, holds: bool = True
) -> LabelConstraint:
    """What follows if the expression is true or, without `holds`, false. `$(...)` is read only with `parameters`."""
    if isinstance(labels, n.Label):
        names = frozenset((labels.name,))
        return LabelConstraint(names, all_of=names) if holds else LabelConstraint(none_of=names)
    if isinstance(labels, n.LabelNot):
        return constraint_of(labels.operand, parameters, not holds)
    if isinstance(labels, n.LabelAnd | n.LabelOr):
        combined = conjunction if isinstance(labels, n.LabelAnd) == holds else disjunction
        return combined([constraint_of(operand, parameters, holds) for operand in labels.operands])
    if isinstance(labels, n.DynamicLabel) and parameters is not None and holds:
        names = frozenset(constant_names(labels.expression, parameters) or ())
        return LabelConstraint(names, together=names if len(names) > 1 and not labels.any_of else EMPTY)
    return UNCONSTRAINED


def label_tests(
    condition: n.Expression, facts: Facts, types: bool = False, holds: bool = True
) -> dict[Subject, n.LabelExpression]:
    """What must hold of each subject where `condition` does: `n:A OR NOT n:B` gives `A|!B` for n.

    With `types`, `type(r) = 'A'` and `type(r) IN ['A']` count too.
    """
    if type(condition) is n.Logical and condition.operator != "XOR":
        found: dict[Subject, list[n.LabelExpression]] = {}
        for operand in condition.operands:
            for subject, labels in label_tests(operand, facts, types, holds).items():
                found.setdefault(subject, []).append(labels)
        if (condition.operator == "AND") == holds:
            return {key: n.LabelAnd(tuple(each)) if each[1:] else each[0] for key, each in found.items()}
        return {key: n.LabelOr(tuple(each)) for key, each in found.items() if len(each) == len(condition.operands)}
    if type(condition) is n.Not:
        return label_tests(condition.operand, facts, types, not holds)
    if type(condition) is n.HasLabels:
        return _test(condition.subject, condition.labels, holds != condition.negated, facts)
    match condition if types else None:
        case n.Comparison((n.FunctionCall(("type",), (tested,)), n.StringLiteral(name)), ("=",)):
            return _test(tested, n.Label(name), holds, facts)
        case n.Predicate("IN", n.FunctionCall(("type",), (tested,)), n.ListLiteral(items)) if holds and items:
            names = tuple(n.Label(item.value) for item in items if isinstance(item, n.StringLiteral))
            return _test(tested, n.LabelOr(names), True, facts) if len(names) == len(items) else {}
    return {}


def _test(
    tested: n.Expression, labels: n.LabelExpression, holds: bool, facts: Facts
) -> dict[Subject, n.LabelExpression]:
    subject: Subject | None = facts.definitions.get(id(tested))
    if isinstance(tested, n.FunctionCall) and tested.name in _ENDS and len(tested.arguments) == 1:
        relationship = facts.definitions.get(id(tested.arguments[0]))
        subject = relationship and (relationship, _ENDS[tested.name])
    return {subject: labels if holds else n.LabelNot(labels)} if subject else {}
