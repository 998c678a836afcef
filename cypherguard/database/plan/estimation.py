"""Estimate the work of one statement from its plan, its text and the graph's degrees."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cypherguard.analysis.binder import bound
from cypherguard.analysis.facts import Facts
from cypherguard.database.errors import QueryFailed
from cypherguard.database.plan import details, inputs, operators
from cypherguard.database.plan.cardinality import CardinalityEstimator
from cypherguard.database.plan.degrees import Types
from cypherguard.database.plan.findings import WorkItem
from cypherguard.database.plan.limits import Streams, leaf_below_limit, unscaled, without_early_stops
from cypherguard.database.plan.magnitudes import Magnitude
from cypherguard.database.plan.selections import Population, Selections
from cypherguard.database.plan.selectivity import Selectivity
from cypherguard.database.plan.sizes import Group, Inputs, Nested, Sizes
from cypherguard.database.plan.statistics import Statistics
from cypherguard.database.plan.tree import Plan
from cypherguard.database.plan.work import OperatorWork, work_by_operator
from cypherguard.database.steps import Request, Steps
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

# An expression takes about this many steps in the time that an operator makes one row.
_STEPS_PER_ROW = 10
# Lists feed UNWINDs, whose rows feed lists. The estimates follow that chain this far.
_ROUNDS = 6
_MOST_PLANS = 40
_MOST_PROBES = 6
_MOST_SAMPLED = 8
_SUBQUERY_TRACES = ("EXISTS {", "COUNT {", "COLLECT {")


class UnknownCost(Exception):
    """The work cannot be estimated. The message says why."""


class Estimate(NamedTuple):
    work_items: list[WorkItem]
    columns: Mapping[str, Magnitude]
    plans: list[Plan]  # of subqueries that the statement's own plan leaves out

    @property
    def work(self) -> float:
        return sum(each.work for each in self.work_items)


def explain(text: str, parameters: Mapping[str, Any], timeout: float) -> Steps[Plan]:
    """`text` must have no EXPLAIN or PROFILE of its own."""
    summary = (yield Request(f"EXPLAIN {text}", parameters, timeout)).summary
    if summary.plan is None:
        raise UnknownCost("the server gave no plan")
    return Plan.from_dict(summary.plan, summary.query_type)


def unreadable(plan: Plan, statement: n.Statement) -> str | None:
    """Why the plan's estimates cannot be relied on."""
    if not any(each.is_estimated for each in plan.walk()):
        is_command = plan.query_type == "s" or any(isinstance(node, n.Command) for node in walk(statement))
        return None if is_command else "the server's plan has no row estimates, as on a composite database"
    unknown = next((each for each in plan.walk() if not operators.is_known(each)), None)
    return f"its plan has the operator {unknown.operator}, which cypherguard does not know" if unknown else None


@dataclass
class StatementEstimator:
    """`looked_up` collects the parameters whose values were sought in the graph. `marker` is a name not in the text."""

    policy: Policy
    parameters: Mapping[str, Any]
    marker: str
    statistics: Statistics
    use: n.Use | None = None
    looked_up: set[str] = field(default_factory=set)
    _plans_made: int = 0
    _probes_made: int = 0

    def estimate(self, facts: Facts, plan: Plan, given: Mapping[str, Magnitude]) -> Steps[Estimate]:
        numbers = {name: value.number for name, value in given.items() if value.exact}
        selections = Selections(facts, self.parameters, self.marker)
        known = yield from self._inputs(selections, given)
        sizes = Sizes(facts, known, {})
        plan = operators.completed(plan)
        if Streams(plan).is_underestimated(plan, numbers):
            plan = yield from self._unlimited(facts.tree.replace(mode=None), plan, sizes)
        fanouts = {}
        for types in _walked_types(plan):
            fanouts[types] = yield from self.statistics.fanouts(types)
        selectivity = Selectivity(plan, selections, fanouts, self.policy, self.parameters, self.looked_up)
        crossings = {}
        for arrival, departure in selectivity.crossed_ways()[:_MOST_SAMPLED]:
            if fanout := fanouts.get(arrival[0], {}).get(arrival[1]):
                crossings[arrival, departure] = yield from self.statistics.crossing(arrival, fanout.nodes, departure)
        for population in selectivity.searched_populations():
            selectivity.totals[population] = yield from self.statistics.count(population)

        # First as though every filter passed every row and every start were a hub. Only what does not fit is measured.
        while True:
            groups: dict[str, Group] = {}
            for _ in range(_ROUNDS):
                selectivity.assumed.clear()
                estimator = CardinalityEstimator(fanouts, crossings, selectivity, numbers, sizes.unwinds)
                cardinality = estimator.estimate(plan)
                if not sizes.uses_groups or estimator.groups == groups:
                    break
                groups = estimator.groups
                sizes = Sizes(facts, known, groups)
            done = list(work_by_operator(cardinality, Streams(plan), self.marker))
            estimate = Estimate([*_work_items(done, sizes)], sizes.returned(), [])
            if not selectivity.assumed or (self._fits(estimate) and not _left_out(done, sizes)):
                break
            self._probes_made += 1
            if self._probes_made > _MOST_PROBES:
                selectivity.measured.update(dict.fromkeys(selectivity.assumed))
                continue
            selection = selectivity.assumed[0]
            self.looked_up.update(selection.parameters, self.policy.scopes)
            selectivity.measured[selection] = yield from self.statistics.measure(selection)

        for nested in _left_out(done, sizes):
            yield from self._add_subquery(estimate, sizes, nested, _rows_at(done, _SUBQUERY_TRACES))
        return estimate

    def _inputs(self, selections: Selections, given: Mapping[str, Magnitude]) -> Steps[Inputs]:
        reads, sampled = inputs.stored_inputs(selections), {}
        for population, key in list(dict.fromkeys(reads.values()))[:_MOST_SAMPLED]:
            self.looked_up.update(self.policy.scopes)
            sampled[population, key] = yield from self.statistics.stored(population, key)
        matches = (each for each in selections.nodes if isinstance(each, n.Predicate) and each.operator == "=~")
        patterns = {id(each): selections.regex(each.right, self.looked_up) for each in matches}
        return Inputs(given, {node: sampled[read] for node, read in reads.items() if read in sampled}, patterns)

    def _unlimited(self, statement: n.Statement, plan: Plan, sizes: Sizes) -> Steps[Plan]:
        """A plan whose estimates no LIMIT has lowered. A leaf of known size tells by how much, and saves a plan."""
        if (leaf := leaf_below_limit(plan)) and (total := (yield from self._size(leaf))):
            return unscaled(plan, max(total / leaf.estimated_rows, 1))
        changed = without_early_stops(statement, plan, self.marker, sizes.constant)
        return operators.completed((yield from self._plan(changed)))

    def _size(self, leaf: Plan) -> Steps[int | None]:
        name = operators.kind(leaf)
        if name in ("NodeByLabelScan", "AllNodesScan") and (found := details.scanned(leaf.details)):
            return (yield from self.statistics.count(Population(True, found[1])))
        if name == "DirectedRelationshipTypeScan" and (hop := details.hop(leaf.details)) and len(hop.types) == 1:
            return (yield from self.statistics.count(Population(False, hop.types[0])))
        seek = details.sought(leaf.details) if name == "NodeUniqueIndexSeek" else None
        return 1 if seek and seek.is_exact and " IN " not in leaf.details else None

    def _fits(self, estimate: Estimate) -> bool:
        size = sum(each.bytes for each in estimate.columns.values())
        return estimate.work <= self.policy.max_estimated_rows and size <= self.policy.max_bytes

    def _add_subquery(self, total: Estimate, sizes: Sizes, nested: Nested, rows: float) -> Steps[None]:
        """Plan a subquery as a statement of its own, with parameters in place of the variables around it."""
        facts, around = sizes.facts, sizes.outer_values(nested.node)
        outer = {f"{self.marker}_{self._plans_made}_{name}": name for name in sorted(around)}
        items = tuple(n.ProjectionItem(n.Parameter(key), n.Variable(name)) for key, name in outer.items())
        result = n.Return((n.ProjectionItem(_as_subquery(nested.node), n.Variable(self.marker)),))
        clauses = (*([self.use] if self.use else []), *([n.With(items)] if items else []), result)
        alone = facts.tree.replace(mode=None, query=n.SingleQuery(clauses))
        plan = yield from self._plan(alone)
        given = {**sizes.inputs.parameters, **{key: around[name] for key, name in outer.items()}}
        part = yield from self.estimate(bound(facts.text, alone, facts.version), plan, given)
        times = rows * nested.times
        total.work_items.extend(WorkItem(each.work * times, each.operator, nested.node) for each in part.work_items)
        total.plans.extend((plan, *part.plans))

    def _plan(self, statement: n.Statement) -> Steps[Plan]:
        self._plans_made += 1
        if self._plans_made > _MOST_PLANS:
            raise UnknownCost("it has too many subqueries inside expressions")
        parameters = {**self.parameters, self.marker: 1}  # the server caches no plan that lacks a parameter
        try:
            return (yield from explain(statement.to_cypher(), parameters, self.policy.timeout))
        except QueryFailed as error:
            if error.retryable:
                raise
            raise UnknownCost(
                "the server could not plan it without its LIMITs, or could not plan a subquery separately"
            ) from error


def _walked_types(plan: Plan) -> set[Types]:
    traversals = (each for each in plan.walk() if "Expand" in each.operator or "ShortestPath" in each.operator)
    return {hop.types for each in traversals if (hop := details.hop(each.details))}


def _work_items(done: list[OperatorWork], sizes: Sizes) -> Iterator[WorkItem]:
    yield from (WorkItem(item.work, item.operator) for item in done)
    busiest = max(item.rows for item in done)
    rows = {trace: _rows_at(done, (trace,)) or busiest for trace in {loop.trace for loop in sizes.loops}}
    yield from (WorkItem(loop.steps * rows[loop.trace] / _STEPS_PER_ROW, node=loop.node) for loop in sizes.loops)


def _rows_at(done: list[OperatorWork], traces: tuple[str, ...]) -> float:
    """The rows that reach the operators which evaluate an expression, or 0 if none shows it."""
    texts = ((item, details.without_quoted_names(item.operator.details)) for item in done)
    return max((max(item.rows, 1) for item, text in texts if any(trace in text for trace in traces)), default=0)


def _left_out(done: list[OperatorWork], sizes: Sizes) -> list[Nested]:
    """The subqueries that are evaluated inside an operator, so that the plan does not show their work."""
    if not sizes.subqueries or not _rows_at(done, _SUBQUERY_TRACES):
        return []
    return [each for each in sizes.subqueries if each.concealed] or sizes.subqueries


def _as_subquery(node: n.Expression) -> n.Expression:
    if isinstance(node, n.PatternExpression) and not node.pattern.shortest:
        return n.SubqueryExpression("EXISTS", n.SingleQuery((n.Match((node.pattern,)),)))
    return node
