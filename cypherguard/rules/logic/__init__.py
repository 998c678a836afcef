from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cypherguard.analysis.predicates import Test, tests_of
from cypherguard.analysis.types import ANY
from cypherguard.diagnostics.codes import CODES
from cypherguard.rules.base import Context, Rule
from cypherguard.rules.logic import (
    aggregates,
    conditions,
    division,
    lost_rows,
    nulls,
    optional,
    strings,
    times,
    types,
    values,
    variables,
    writes,
)
from cypherguard.rules.logic.shared import function_name
from cypherguard.syntax import nodes as n

# Every query pays for this rule, so each check is called only where it could find something.
# A test draws at most one finding: each of these says whether it has made one.
_OF_TESTS: tuple[Callable[[Test, Context], bool], ...] = (
    nulls.compared_with_null,
    types.compared,
    strings.never_matches,
    times.compared,
    conditions.compared_with_itself,
    aggregates.never_zero,
    values.absent,
)
_OF_CALLS: dict[str, Callable[[n.FunctionCall, Context], None]] = {
    **dict.fromkeys(["min", "max", "sum", "avg"], types.aggregated),
    "count": aggregates.counted_condition,
    "collect": optional.collected,
    "datetime": times.from_epoch,
}


def _tests(node: n.Node, context: Context) -> None:
    for test in tests_of(node):
        if context.stored.profile or type(node) is n.Case or not _is_plain(test, context):
            for check in _OF_TESTS:
                if check(test, context):
                    break


def _is_plain(test: Test, context: Context) -> bool:
    """A stored property against a number or an ordinary string. The schema rule has compared their types."""
    value, use = test.value, context.facts.types.get(id(test.subject), ANY).origin
    if type(test.subject) not in (n.Property, n.MapEntry) or use is None or use.owner is None:
        return False
    if type(value) is n.StringLiteral:
        return test.operator != "IN" and value.value[:1].isalnum() and value.value[-1].isalnum()
    return type(value) in (n.IntegerLiteral, n.FloatLiteral, n.BooleanLiteral)


def _patterns(owner: n.Node, context: Context) -> None:
    for element, entity in context.facts.graphs[id(owner)].elements:
        if element.properties:
            _tests(element, context)
        if (entity.parent or entity.tests or type(element.labels) is n.LabelAnd) and entity.is_node and element.labels:
            conditions.labels_never_together(element, entity, context)


def _call(node: n.FunctionCall, context: Context) -> None:
    if check := _OF_CALLS.get(function_name(node)):
        check(node, context)


def _projection(clause: n.Projection | n.Paging, context: Context) -> None:
    if id(clause) in context.facts.aggregating and isinstance(clause, n.Projection):
        aggregates.projected(clause, context)
    if context.stored.profile or context.facts.has_optional:
        nulls.sorted_first(clause, context)
        types.sorted_as_text(clause, context)
        if isinstance(clause, n.With):
            optional.filtered(clause, context)


def _query(query: n.SingleQuery, context: Context) -> None:
    if len(query.clauses) > 2 or type(query.clauses[0]) is not n.Match or type(query.clauses[-1]) is not n.Return:
        variables.matched_afresh(query, context)
        lost_rows.limited_early(query, context)
        writes.erased(query, context)


def _visitor(*checks: Callable[[Any, Context], None]) -> Any:
    def visit(node: n.Node, context: Context) -> None:
        if not context.facts.problems:  # the facts of a query that does not compile have gaps
            for check in checks:
                check(node, context)

    return staticmethod(visit)


class LogicRule(Rule):
    """Warns of a valid query that probably gives another answer than its author meant. It refuses nothing.

    Each warning says what the query really does, and how to write what was meant. Some need only the text, some the
    schema's types, and some a profile of the data: see docs/answers.md. All fixes are unsafe, since they change the
    result. `empty-result` comes only from a database, with `check_values`.
    """

    name = "logic"
    codes = CODES[name]

    visit_Comparison = _visitor(_tests, nulls.unequal)
    visit_Predicate = visit_Case = _visitor(_tests)
    visit_PatternExpression = visit_PatternComprehension = _visitor(_patterns)
    visit_Match = _visitor(_patterns, optional.match)
    visit_Logical = _visitor(conditions.combined)
    visit_Not = _visitor(nulls.negated)
    visit_IsNull = _visitor(optional.tested_for_null)
    visit_Arithmetic = _visitor(division.truncated, types.calculated, nulls.joined)
    visit_Property = staticmethod(times.component)
    visit_FunctionCall = _visitor(_call)
    visit_Projection = visit_Paging = _visitor(_projection)
    visit_Unwind = _visitor(lost_rows.unwound)
    visit_SingleQuery = _visitor(_query)
    visit_Create = _visitor(variables.blank_nodes, writes.created)
    visit_Merge = _visitor(variables.blank_nodes, writes.created, writes.merged)
    visit_Assignment = _visitor(writes.assigned)
    visit_Delete = _visitor(writes.deleted)
