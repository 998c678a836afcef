"""From the leaves up: the rows that each operator would make if all of them were wanted.

The planner's estimates are the base. Where the text or the degrees know better, the correction carries over to
every operator downstream.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from cypherguard.database.plan import details, operators
from cypherguard.database.plan.degrees import Crossings, Fanout, Fanouts, Types, Way
from cypherguard.database.plan.details import OPPOSITE, Hop
from cypherguard.database.plan.magnitudes import CEILING, power
from cypherguard.database.plan.operators import kind
from cypherguard.database.plan.selectivity import EQUAL_BY_CHANCE, Picked, Selectivity
from cypherguard.database.plan.sizes import Group
from cypherguard.database.plan.tree import Plan

_UNBOUNDED_DEPTH = 32  # as the planner assumes
_UNWOUND_PER_ROW = 4  # an item of a list costs much less than a row that is read from the store


class Visit(NamedTuple):
    """The rows hold `variable` once for each of its relationships of this kind, so they favour its hubs."""

    variable: str
    types: Types
    direction: details.Direction


@dataclass(frozen=True)
class Cardinality:
    """`work` is what the operator itself does to make its `rows`."""

    operator: Plan
    rows: float
    work: float = 0
    inputs: tuple[Cardinality, ...] = ()
    visits: frozenset[Visit] = frozenset()
    picked: Mapping[str, Picked] = field(default_factory=dict)
    variety: Mapping[str, float] = field(default_factory=dict)  # the most values that a variable can take
    is_steady: bool = False  # it drops rows, but a measurement shows that it lets them through at an even rate
    counted: frozenset[Visit] = frozenset()  # the visits whose rows an aggregation has just counted

    @property
    def correction(self) -> float:
        return self.rows / self.operator.estimated_rows if self.operator.estimated_rows > 0 else 1


@dataclass
class CardinalityEstimator:
    fanouts: Mapping[Types, Fanouts]
    crossings: Crossings
    selectivity: Selectivity
    numbers: Mapping[str, float]
    unwinds: Sequence[tuple[str, float]]

    groups: dict[str, Group] = field(default_factory=dict)

    def estimate(self, plan: Plan) -> Cardinality:
        found = [each for each in operators.in_running_order(plan) if kind(each) == "Unwind"]
        self._lengths = {id(each): self._unwind_length(each, place, len(found)) for place, each in enumerate(found)}
        return self._estimate(plan, Cardinality(Plan("", 1), 1))

    def _estimate(self, operator: Plan, outer: Cardinality) -> Cardinality:
        """`outer` is the stream whose every row runs `operator` once."""
        inputs: list[Cardinality] = []
        for child in operator.children:
            per_row = inputs and operators.runs_right_per_row(operator)
            repeats = per_row and kind(operator) == "Repeat"
            around = _one_repetition(inputs[0], child) if repeats else inputs[0] if per_row else outer
            inputs.append(self._estimate(child, around))
        source = inputs[0] if inputs else outer
        visits = source.visits.union(*(each.visits for each in inputs))
        picked = {name: pick for each in (source, *inputs) for name, pick in each.picked.items()}
        variety = {name: most for each in (source, *inputs) for name, most in each.variety.items()}
        rows, work = self._rows(operator, inputs, outer), None
        name, is_steady, counted = kind(operator), False, source.counted
        if not inputs and name != "Argument":
            fresh = set(operator.identifiers) - set(outer.operator.identifiers)
            picked = {key: pick for key, pick in picked.items() if key not in fresh}
            variety = {key: most for key, most in variety.items() if key not in fresh}
        if found := self.selectivity.of_lookup(operator, rows / (source.rows or 1)):
            rows, picked = source.rows * found[1].rows, picked | {found[0]: found[1]}
            if found[1].measurement and (alternatives := self.selectivity.alternatives(operator)) > 1:
                work = rows / alternatives
        elif (hits := self.selectivity.limit_of(operator)) is not None:
            rows = source.rows * hits
        if name == "Filter":
            scan = _without_caching(source)
            alone = None if scan.inputs or kind(scan.operator) == "Argument" else scan.operator
            ways = {each.variable: _ways(visits, each.variable) for each in visits}
            if passed := self.selectivity.of_filter(operator, picked, ways, alone, source.rows / (outer.rows or 1)):
                rows, picked = source.rows * passed.share, picked | passed.picked
                is_steady = passed.is_steady and outer.rows <= 1
        elif _is_traversal(operator) and (hop := details.hop(operator.details)):
            if inputs:
                rows, work = self._traversal(operator, hop, source, rows)
                if "Into" not in operator.operator and not name.endswith("ShortestPath"):
                    picked.pop(hop.end, None)  # the name may have meant another node before
                    variety.pop(hop.end, None)
            if arriving := self.fanouts.get(hop.types, {}).get(OPPOSITE[hop.direction]):
                variety.setdefault(hop.end, min(rows, arriving.relationships / arriving.typical))
            visits |= {Visit(hop.start, hop.types, hop.direction), Visit(hop.end, hop.types, OPPOSITE[hop.direction])}
        elif name == "AntiSemiApply":
            is_steady = outer.rows <= 1 and _excludes_few(*inputs)
        elif name in operators.AGGREGATIONS or name in operators.DISTINCTS:
            visits, counted = frozenset(), visits if name in operators.AGGREGATIONS else frozenset()
        elif name == "Projection" and (hop := details.hop(operator.details)):  # it reads a node's degree
            counted |= {Visit(hop.start, hop.types, hop.direction), Visit(hop.end, hop.types, OPPOSITE[hop.direction])}
        elif name == "Top" and " DESC" in operator.details:  # those with the most rows are hubs
            visits |= counted
        if not inputs:
            variety = dict.fromkeys(operator.identifiers, rows) | variety
        for variable, pick in picked.items():
            if pick.measurement and variable in variety:
                variety[variable] = min(variety[variable], pick.rows * max(outer.rows, 1) * pick.selection.runs)
        for renamed in details.aliases(operator.details):
            variety.pop(renamed, None)
        if name in operators.AGGREGATIONS and rows <= max(outer.rows, 1):  # one group has one value in each column
            variety = dict.fromkeys(operator.identifiers, rows) | variety
        if work is None:
            work = 0 if operators.passes_rows_on(operator) else rows / (_UNWOUND_PER_ROW if name == "Unwind" else 1)
        rows, work = min(rows, CEILING), min(work, CEILING)
        return Cardinality(operator, rows, work, tuple(inputs), visits, picked, variety, is_steady, counted)

    def _rows(self, operator: Plan, inputs: list[Cardinality], outer: Cardinality) -> float:
        name, estimate = kind(operator), operator.estimated_rows
        if not inputs:
            return outer.rows if name == "Argument" else estimate * outer.correction
        first, last = inputs[0], inputs[-1]
        if name == "Unwind":
            return first.rows * self._lengths[id(operator)]
        if name in operators.LIMITS:
            count = details.row_count(operator.details, self.numbers)
            return first.rows if count is None else min(first.rows, count * outer.rows)
        if name == "Skip":
            skipped = details.row_count(operator.details, self.numbers) or 0
            return max(first.rows - skipped * outer.rows, min(first.rows, estimate))
        if name in operators.AGGREGATIONS:
            one_each = estimate <= outer.operator.estimated_rows * 1.001
            rows = outer.rows if one_each else min(first.rows, estimate * max(outer.correction, first.correction**0.5))
            # The planner takes the root of the input even where each node is a group of its own.
            whole = (key.variable or "" for key in details.grouping_keys(operator.details) if key.is_whole)
            nodes = [first.variety[variable] for variable in whole if variable in first.variety]
            rows = max(rows, min(first.rows, math.prod(nodes))) if nodes else rows
            rows = min(rows, _most_groups(operator, first, outer))
            self._note_group(operator, first.rows, rows, outer)
            return rows
        if name in operators.DISTINCTS:
            return min(estimate * first.correction, _most_groups(operator, first, outer))
        if name == "Optional":
            return max(first.rows, outer.rows)
        if name == "RollUpApply":
            self._note_group(operator, last.rows, first.rows, first)
            return first.rows
        if name == "Repeat":
            return max(estimate * first.correction, first.rows * _repetitions(operator, last))
        if name in operators.UNIONS:
            return first.rows + last.rows
        if name in operators.HASH_JOINS:
            planned = estimate * first.correction * last.correction / (outer.correction or 1)
            return max(planned, first.rows * last.rows * self._chance_to_meet(operator, first, last, outer))
        if name in ("Apply", "CartesianProduct"):
            return estimate * last.correction
        if name in ("Projection", "CacheProperties", "Sort", "Eager"):
            return first.rows
        if name == "Filter" and first.visits:
            # The planner takes a node's tenant for a matter of chance, but a tenant's neighbours are its own.
            tests, alone = details.scope_tests(operator.details)
            if tests:
                return (
                    first.rows
                    if alone
                    else min(first.rows, estimate * first.correction / EQUAL_BY_CHANCE ** min(tests, 9))
                )
        return estimate * first.correction

    def _chance_to_meet(self, join: Plan, left: Cardinality, right: Cardinality, outer: Cardinality) -> float:
        """How likely two rows are to have the same node. That is high if the nodes are few, or if some are hubs."""
        keys = details.grouping_keys(join.details)
        node = keys[0].variable if len(keys) == 1 and keys[0].is_whole else None
        if node is None:
            return 0
        chances = [1 / max(*(side.variety.get(node, math.inf) for side in (left, right)), 1)]
        for one, other in product(_ways(left.visits, node), _ways(right.visits, node)):
            if fanout := self.fanouts.get(other[0], {}).get(other[1]):
                degree = fanout.weighted - 1 if one == other else self.crossings.get((one, other), 0)
                chances.append(degree / fanout.relationships)
        return min(max(chances), 1 / max(outer.rows, 1))

    def _note_group(self, operator: Plan, rows: float, groups: float, runs: Cardinality) -> None:
        each = max(runs.rows, 1)
        made = set(operator.identifiers) - set(operator.children[0].identifiers)
        for column in made or {""}:
            group = Group(rows / each, groups / each)
            self.groups[column] = max(self.groups.get(column, group), group)

    def _unwind_length(self, operator: Plan, place: int, total: int) -> float:
        if total == len(self.unwinds):
            made = set(operator.identifiers) - set(operator.children[0].identifiers)
            if not made or self.unwinds[place][0] in made:
                return self.unwinds[place][1]
        named = [length for name, length in self.unwinds if operator.details.endswith((f" {name}", f"`{name}`"))]
        return max(named or [length for _, length in self.unwinds], default=10)

    def _traversal(self, operator: Plan, hop: Hop, source: Cardinality, planned: float) -> tuple[float, float]:
        """The rows and the work of an operator that walks relationships."""
        fanout = self.fanouts.get(hop.types, {}).get(hop.direction)
        if fanout is None:
            return planned, planned
        name, into = kind(operator), "Into" in operator.operator
        if name.endswith("ShortestPath"):
            # A search from both ends meets in the middle, long before it has seen the graph.
            searched = 2 * math.sqrt(fanout.relationships)
            return planned, max(planned, source.rows * min(searched, _paths(hop, fanout, fanout.typical)))
        if name != "VarLengthExpand" and into:
            return planned, max(planned, source.rows)
        degree, is_measured = self._first_degree(hop, source, fanout)
        if name != "VarLengthExpand":
            rows = source.rows * degree if is_measured else max(planned, source.rows * degree)
            return max(rows, source.rows if name == "OptionalExpand" else 0), rows
        walked = source.rows * _paths(hop, fanout, degree if is_measured else degree or fanout.typical)
        if "Pruning" in operator.operator:  # it visits no relationship twice
            everything = max(source.rows, 1) * fanout.relationships
            walked = min(max(walked, planned), everything)
            return min(walked, everything / fanout.typical), walked
        if not degree:  # the planner knows which share of these nodes has such relationships at all
            walked *= min(1, planned / source.rows) if source.rows and not into else 1
        return planned if into else max(planned, walked), max(planned, walked)

    def _first_degree(self, hop: Hop, source: Cardinality, fanout: Fanout) -> tuple[float, bool]:
        """The degree of the nodes that `hop` starts from, or 0 if the planner's average is as good as any."""
        way, walked = (hop.types, hop.direction), _ways(source.visits, hop.start)
        pick = source.picked.get(hop.start)
        if pick and pick.measurement and pick.measurement.degrees and way in pick.selection.ways:
            return pick.measurement.degree(way, walked), True
        degree = max((self.crossings.get((arrival, way), 0) for arrival in walked), default=0.0)
        if pick and pick.may_be_hubs:
            degree = fanout.highest if walked else min(fanout.highest, fanout.relationships / max(pick.rows, 1))
        for visit in source.visits:
            same_types = not (visit.types and hop.types) or not set(visit.types).isdisjoint(hop.types)
            same_side = "both" in (visit.direction, hop.direction) or visit.direction == hop.direction
            if visit.variable == hop.start and same_types and same_side:
                # Only the relationships that both hops may walk tie the two together.
                shared = self.fanouts.get(min(visit.types, hop.types, key=lambda types: len(types) or math.inf), {})
                side = visit.direction if hop.direction == "both" else hop.direction
                degree = max(degree, shared.get(side, fanout).weighted - 1)
        return degree, False


def _paths(hop: Hop, fanout: Fanout, first: float) -> float:
    """The paths that are walked from one node of degree `first`."""
    depth = min(max(_UNBOUNDED_DEPTH, hop.lower) if hop.upper is None else hop.upper, fanout.relationships, 1000)
    # Against the arrows too, a walk alternates between hubs and their ordinary neighbours.
    ordinary = min(fanout.onward, fanout.typical) if hop.direction == "both" else fanout.onward
    steps = (ordinary, fanout.onward) if first > 2 * fanout.weighted else (fanout.onward, ordinary)
    total, level = 0.0, first
    for length in range(depth):
        total += level
        level = min(level * steps[length % 2], CEILING)
    return total


def _one_repetition(start: Cardinality, body: Plan) -> Cardinality:
    """The stream into a quantified pattern, whose estimates are totals over all repetitions."""
    argument = next((each for each in body.walk() if not each.children), body)
    return Cardinality(argument, argument.estimated_rows * start.correction)


def _repetitions(operator: Plan, body: Cardinality) -> float:
    """The paths of a quantified pattern from one node, if its predicates reject nothing."""
    growth, step = 1.0, body
    while step.inputs:
        if kind(step.operator) == "Expand" and step.inputs[0].rows > 0:
            growth *= step.rows / step.inputs[0].rows
        step = step.inputs[0]
    upper = (details.repeat_bounds(operator.details) or (1, None))[1]
    return sum(power(growth, length + 1) for length in range(min(_UNBOUNDED_DEPTH if upper is None else upper, 1000)))


def _most_groups(operator: Plan, source: Cardinality, runs: Cardinality) -> float:
    keys = {key.variable for key in details.grouping_keys(operator.details)}
    return math.prod(max(source.variety.get(key or "", math.inf), 1) for key in keys) * max(runs.rows, 1)


def _excludes_few(rows: Cardinality, test: Cardinality) -> bool:
    """Whether `NOT (a)-->(b)` rejects only the neighbours of a measured `a`, and those are few of all that `b` is."""
    hop = details.hop(test.operator.details) if test.operator.operator == "Expand(Into)" else None
    walked = (details.hop(each.details) for each in rows.operator.walk() if _is_traversal(each))
    if not hop or any(each and {each.start, each.end} == {hop.start, hop.end} for each in walked):
        return False
    for own, other, direction in (hop.start, hop.end, hop.direction), (hop.end, hop.start, OPPOSITE[hop.direction]):
        pick, way = rows.picked.get(own), (hop.types, direction)
        if pick and pick.measurement and way in pick.selection.ways:
            return pick.measurement.paths([way]) < rows.variety.get(other, 0) / 4
    return False


def _is_traversal(operator: Plan) -> bool:
    name = kind(operator)
    return name.endswith(("Expand", "ShortestPath")) or (not operator.children and "Relationship" in name)


def _ways(visits: frozenset[Visit], variable: str) -> list[Way]:
    return [(each.types, each.direction) for each in visits if each.variable == variable]


def _without_caching(stream: Cardinality) -> Cardinality:
    while kind(stream.operator) == "CacheProperties":
        stream = stream.inputs[0]
    return stream
