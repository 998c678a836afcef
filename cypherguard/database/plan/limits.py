"""Which LIMITs really stop the work, and how to plan a query without trusting the others.

The planner scales every estimate below a LIMIT as though matches came early. Below a filter that may reject every
row, that can be far too low. Leaving the LIMITs out would overstate what follows them, so each gets a sort put
before it: the planner then reports the full rows below it and the limited rows above.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from cypherguard.database.plan import details, operators
from cypherguard.database.plan.operators import kind
from cypherguard.database.plan.tree import Plan
from cypherguard.syntax import nodes as n
from cypherguard.syntax import transform, walk

# A label test that lets less than this through may well let nothing through.
_RARE = 0.01
_SCALED_ALIKE = frozenset({"ProduceResults", "Projection", "CacheProperties", "Filter", "Expand", "Distinct"})


class Streams:
    """Says of each operator of one plan whether it may read many rows to produce a few."""

    def __init__(self, plan: Plan) -> None:
        hops = (details.hop(each.details) for each in plan.walk() if "Expand" in each.operator or not each.children)
        self._elements = {name for hop in hops if hop for name in (hop.start, hop.end, hop.variable)}

    def drops(self, operator: Plan) -> bool:
        if kind(operator) == "Filter":
            rare = operator.estimated_rows < _RARE * operator.children[0].estimated_rows
            return rare or not details.is_structural(operator.details, self._elements)
        if kind(operator) in ("Apply", "CartesianProduct"):
            return self._may_be_empty(operator.children[1])
        if kind(operator) == "Unwind":  # of a list that a condition may leave empty
            return " WHERE " in operator.details or "CASE" in operator.details
        # A path that is still too short gives no row, and a predicate may keep all of them too short.
        if kind(operator) == "VarLengthExpand" and " WHERE " in operator.details:
            hop = details.hop(operator.details)
            return hop is None or hop.lower > 1 or operators.may_drop_rows(operator)
        if kind(operator) == "Repeat" and (details.repeat_bounds(operator.details) or (2, None))[0] > 1:
            return self._may_be_empty(operator.children[1]) or operators.may_drop_rows(operator)
        return operators.may_drop_rows(operator)

    def is_underestimated(self, operator: Plan, numbers: Mapping[str, float], repeated: bool = False) -> bool:
        """Whether a LIMIT at or below `operator` has made the estimates too low."""
        if kind(operator) in ("Limit", "PartialTop"):
            count = details.row_count(operator.details, numbers)
            by_parameter = "$" in operator.details  # then the planner has assumed a number of its own
            if count is None or (by_parameter and count > 100):
                return True
            scaled = repeated or by_parameter or operator.estimated_rows >= count * 0.99
            if scaled and self._may_drop_all(operator.children[0]):
                return True
        if operators.tests_existence(operator) and self._may_drop_all(operator.children[1], only="Filter"):
            return True
        return any(
            self.is_underestimated(child, numbers, repeated or (place > 0 and operators.runs_right_per_row(operator)))
            for place, child in enumerate(operator.children)
        )

    def _may_drop_all(self, operator: Plan, only: str | None = None) -> bool:
        if kind(operator) in operators.EAGER and only is None:
            return False
        if only in (None, kind(operator)) and self.drops(operator):
            return True
        return any(self._may_drop_all(child, only) for child in operator.children)

    def _may_be_empty(self, operator: Plan) -> bool:
        if kind(operator) == "Optional" or kind(operator) in operators.AGGREGATIONS:
            return False
        if not operator.children and (" WHERE " in operator.details or "Seek" in operator.operator):
            return True
        return self.drops(operator) or any(map(self._may_be_empty, operator.children))


def leaf_below_limit(plan: Plan) -> Plan | None:
    """The operator that feeds the plan's one LIMIT, if the planner has scaled all estimates between them alike."""
    line = list(plan.walk())
    names = [kind(each) for each in line]
    if any(len(each.children) > 1 for each in line) or "Limit" not in names:
        return None
    limit = names.index("Limit")
    is_plain = {*names[:limit], *names[limit + 1 : -1]} <= _SCALED_ALIKE
    # An estimate of exactly one row may have been rounded up to that.
    is_exact = line[-1].estimated_rows not in (0, 1)
    return line[-1] if is_plain and is_exact and "$" not in line[limit].details else None


def unscaled(operator: Plan, factor: float, is_below: bool = False) -> Plan:
    """The plan with its estimates below the LIMIT multiplied by `factor`."""
    children = tuple(unscaled(each, factor, is_below or kind(operator) == "Limit") for each in operator.children)
    return replace(operator, estimated_rows=operator.estimated_rows * (factor if is_below else 1), children=children)


def without_early_stops(
    statement: n.Statement, plan: Plan, marker: str, constant: Callable[[n.Expression], float | None]
) -> n.Statement:
    """`statement` with no LIMIT that the planner can count on. It is for EXPLAIN alone.

    A sort that names the parameter `marker` stands for a LIMIT that streams in the real query.
    """
    sorts = any(kind(each) in operators.SORTS for each in plan.walk())
    shuffle = n.FunctionCall(("rand",))

    def literal(count: n.Expression | None) -> n.Expression | None:
        value = None if count is None else constant(count)
        return count if value is None else n.IntegerLiteral(int(min(max(value, 0), 2**60)))

    def change(node: n.Node) -> n.Node:
        match node:
            case n.Projection() | n.Paging() if node.limit:
                streams = not (node.order_by and sorts)  # an index may give the order
                key = n.Arithmetic((shuffle, n.Parameter(marker)), ("+",)) if streams else shuffle
                order = (n.SortItem(key), *(() if streams else node.order_by))
                return node.replace(order_by=order, skip=literal(node.skip), limit=literal(node.limit))
            # An existence test is a LIMIT 1 by another name.
            case n.SubqueryExpression(kind="EXISTS") if _has_conditions(node):
                return n.Comparison((node.replace(kind="COUNT"), n.Parameter(marker)), (">=",))
            case n.PatternExpression() if not node.pattern.shortest and _has_conditions(node):
                count = n.SubqueryExpression("COUNT", n.SingleQuery((n.Match((node.pattern,)),)))
                return n.Comparison((count, n.Parameter(marker)), (">=",))
            case n.FunctionCall(arguments=(n.Comparison() as test,)) if node.name[0].lower() == "exists":
                return test
        return node

    return transform(statement, change)


def _has_conditions(subquery: n.Node) -> bool:
    return any(
        isinstance(node, n.Filter) or getattr(node, "where", None) or getattr(node, "properties", None)
        for node in walk(subquery)
    )
