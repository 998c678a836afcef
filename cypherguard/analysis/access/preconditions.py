"""Keep a condition that can fail away from elements that are out of bounds.

The server tests the parts of a WHERE in an order of its own, so `p.age * 2 > 0` could fail on another tenant's node
before the scope's condition discards it. Only CASE fixes an order. It also hides a test from the indexes, so it goes
around as little as will do.
"""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.access import conditions as c
from cypherguard.analysis.facts import Facts
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

_SEARCHES = (
    n.SubqueryExpression,
    n.PatternExpression,
    n.PatternComprehension,
)  # their own conditions get preconditions
_LOOPS = (n.ListComprehension, n.ListPredicate, n.Reduce)
_TESTS = (n.Comparison, n.Predicate, n.IsNull, n.IsTyped, n.HasLabels)
_VALUES = (n.Variable, n.Parameter, n.IntegerLiteral, n.FloatLiteral, n.StringLiteral, n.BooleanLiteral, n.NullLiteral)
_SAFE = (*_SEARCHES, *_TESTS, *_VALUES, n.Logical, n.Not, n.Property, n.ListLiteral, n.LabelExpression)
_SAFE_FUNCTIONS = {
    (name,) for name in ("id", "elementid", "labels", "type", "length", "nodes", "relationships", "exists")
}


def within_bounds(element: n.Variable, is_node: bool, policy: Policy) -> n.Expression | None:
    tests = [] if is_node else c.lacking(element, policy.hidden_relationship_types)
    for node in (element,) if is_node else c.ends(element):
        tests += c.in_scopes(node, policy) + c.lacking(node, policy.hidden_labels)
    return (test := c.conjoined(tests)) and n.Logical("OR", (n.IsNull(element), test))


def is_precondition(condition: n.Expression, policy: Policy) -> bool:
    match condition:
        case n.Logical("OR", (n.IsNull(n.Variable() as element), _)):
            return any(condition == within_bounds(element, is_node, policy) for is_node in (True, False))
    return False


class Preconditions(dict[int, n.Expression]):
    """By the id of an expression, what must hold before it is evaluated."""

    def __init__(self, facts: Facts, policy: Policy) -> None:
        self._facts, self._policy = facts, policy
        for node in walk(facts.tree):
            if isinstance(node, n.With) and (node.distinct or id(node) in facts.aggregating):
                continue  # its rows are complete by then, and its WHERE may repeat a grouping key
            if isinstance(node, n.Filter):
                self._condition(node.condition)
            elif not isinstance(node, (*_LOOPS, n.Search)):
                self._condition(getattr(node, "where", None))
            if isinstance(node, n.NodePattern | n.RelationshipPattern) and isinstance(node.properties, n.MapLiteral):
                for entry in node.properties.entries:
                    self._value(entry.value)

    def _condition(self, where: n.Expression | None) -> None:
        for part in c.conjuncts(where):
            if isinstance(part, n.ListPredicate) and not _can_fail(part.source):
                self._condition(part.where)  # so that the planner can still test each step of a path as it walks
            elif isinstance(part, n.Comparison):
                for operand in part.operands:
                    self._value(operand)
            elif isinstance(part, n.Predicate) and part.operator != "=~":
                self._value(part.left)
                self._value(part.right)
            elif _can_fail(part) or isinstance(part, n.Property):
                self._precede(part)

    def _value(self, value: n.Expression) -> None:
        if _can_fail(value):
            self._precede(value)

    def _precede(self, expression: n.Expression) -> None:
        parts = walk(expression, skip=_SEARCHES)
        own = {loop.variable for loop in parts if isinstance(loop, _LOOPS)}
        own |= {loop.accumulator for loop in parts if isinstance(loop, n.Reduce)}
        elements = {
            part: found.kinds == t.NODE
            for part in parts
            if isinstance(part, n.Variable) and part not in own
            if (found := self._facts.types.get(id(part))) and found.kinds in (t.NODE, t.RELATIONSHIP)
        }
        tests = (within_bounds(element, is_node, self._policy) for element, is_node in elements.items())
        if condition := c.conjoined(test for test in tests if test):
            self[id(expression)] = condition


def _can_fail(expression: n.Expression) -> bool:
    return not all(map(_is_safe, walk(expression, skip=_SEARCHES)))


def _is_safe(node: n.Node) -> bool:
    match node:
        case n.FunctionCall(name, arguments):
            return tuple(map(str.lower, name)) in _SAFE_FUNCTIONS and not any(
                isinstance(a, n.Property) for a in arguments
            )
        case n.Property(subject):
            return isinstance(subject, n.Variable | n.Parameter)
        case n.Predicate(operator):
            return operator != "=~"
        case n.Not(operand):  # a property may not be a boolean
            return not isinstance(operand, n.Property)
        case n.Logical(_, operands):
            return not any(isinstance(operand, n.Property) for operand in operands)
    return isinstance(node, _SAFE)
