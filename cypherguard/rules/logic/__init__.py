from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cypherguard.analysis.predicates import Test, tests_of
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
from cypherguard.syntax import nodes as n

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


def _tests(node: n.Node, context: Context) -> None:
    for test in tests_of(node):
        for check in _OF_TESTS:
            if check(test, context):
                break


def _patterns(owner: n.Node, context: Context) -> None:
    for element, entity in context.facts.graphs[id(owner)].elements:
        if element.properties:
            _tests(element, context)
        if entity.is_node and element.labels and (entity.parent or entity.tests or type(element.labels) is n.LabelAnd):
            conditions.labels_never_together(element, entity, context)


def _visitor(*checks: Callable[[Any, Context], None]) -> Any:
    def visit(_rule: Rule, node: n.Node, context: Context) -> None:
        if not context.facts.problems:  # the facts of a query that does not compile have gaps
            for check in checks:
                check(node, context)

    return visit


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
    visit_Property = _visitor(times.component)
    visit_FunctionCall = _visitor(types.aggregated, aggregates.counted_condition, optional.collected, times.from_epoch)
    visit_Projection = _visitor(aggregates.projected, nulls.sorted_first, types.sorted_as_text, optional.filtered)
    visit_Paging = _visitor(nulls.sorted_first, types.sorted_as_text)
    visit_Unwind = _visitor(lost_rows.unwound)
    visit_SingleQuery = _visitor(variables.matched_afresh, lost_rows.limited_early, writes.erased)
    visit_Create = _visitor(variables.blank_nodes, writes.created)
    visit_Merge = _visitor(variables.blank_nodes, writes.created, writes.merged)
    visit_Assignment = _visitor(writes.assigned)
    visit_Delete = _visitor(writes.deleted)
