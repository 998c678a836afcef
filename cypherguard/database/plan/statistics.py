"""The small, bounded queries with which the plan rule measures what the planner can only guess."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cypherguard.analysis.access.conditions import ends, in_scopes, lacking
from cypherguard.database.errors import QueryFailed, QueryTimeout
from cypherguard.database.plan import degrees
from cypherguard.database.plan import magnitudes as m
from cypherguard.database.plan.degrees import Fanouts, Types, Way, arrow
from cypherguard.database.plan.magnitudes import Magnitude
from cypherguard.database.plan.selections import Population, Selection
from cypherguard.database.sharing import SharedCache
from cypherguard.database.steps import Request, Steps, T
from cypherguard.policy import Policy
from cypherguard.schema.profile import Profile
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_name

_log = logging.getLogger("cypherguard")

_TIME_LIMIT = 2  # seconds, for all but the sample of degrees
_MOST_SCANNED = 250_000
_MOST_COUNTED = 1_000_000
_MOST_WITH_DEGREES = 20_000
_MOST_VALUES = 1000
# Hubs and the sizes of values change more slowly than plans, and cost more to find.
_SAMPLES_OUTLIVE_PLANS = 10

Rows = list[dict[str, Any]]


class Measurement(NamedTuple):
    """`rows` of a population of `total` are selected in one run. `degrees` has how many nodes have which degrees.

    If it `is_partial`, only the start of the population was read.
    """

    rows: float
    total: float
    degrees: tuple[tuple[Mapping[Way, int], int], ...] = ()
    is_partial: bool = False

    def paths(self, ways: Collection[Way]) -> float:
        """The rows after one hop from the selected nodes along each of `ways`."""
        nodes = sum(count for _, count in self.degrees)
        found = sum(count * math.prod(own.get(way, 1) for way in ways) for own, count in self.degrees)
        return self.rows * found / nodes if nodes else self.rows

    def degree(self, way: Way, walked: Collection[Way]) -> float:
        """The mean degree, where a node counts once for each relationship that was already `walked` from it."""
        weights = [count * math.prod(max(own.get(each, 1), 1) for each in walked) for own, count in self.degrees]
        return sum(weight * own[way] for weight, (own, _) in zip(weights, self.degrees, strict=True)) / (
            sum(weights) or 1
        )


class StatisticsCache:
    """Failures are kept as well, so that a count that times out does so once and not before every query."""

    def __init__(self, lifetime: float) -> None:
        slow = lifetime * _SAMPLES_OUTLIVE_PLANS
        self.counts: SharedCache[Any] = SharedCache(lifetime, grace=slow)
        self.samples: SharedCache[Any] = SharedCache(slow, grace=slow)
        self.probes: SharedCache[Any] = SharedCache(lifetime)


@dataclass(frozen=True)
class Statistics:
    """For one query. `prefix` holds its Cypher version and its USE, and `prefix_parameters` those that the USE has."""

    cache: StatisticsCache
    target: Hashable
    policy: Policy
    parameters: Mapping[str, Any]
    profile: Profile | None = None
    prefix: str = ""
    prefix_parameters: frozenset[str] = frozenset()

    def count(self, population: Population) -> Steps[int | None]:
        """The server answers this from its own counts, except for a user who may not see everything."""
        text = f"MATCH {_pattern(population, '')} RETURN count(*) AS total"
        request = self._request(text, ())

        def counted() -> Steps[int | None]:
            rows = yield from _answer(request, "Nodes or relationships could not be counted")
            return rows[0]["total"] if isinstance(rows, list) else None

        # An empty graph may soon fill.
        return (yield from self._shared(self.cache.counts, request, counted, lambda total: total != 0))

    def fanouts(self, types: Types) -> Steps[Fanouts]:
        total = 0
        for name in types or ("",):
            total += (yield from self.count(Population(False, name))) or 0
        if not total:
            return {}
        text, share = degrees.sample_query(types, total)
        request = self._request(text, ())._replace(timeout=self.policy.timeout)

        def sampled() -> Steps[Fanouts]:
            asked = request._replace(parameters={**request.parameters, **share})
            rows = yield from _answer(asked, "Degrees could not be sampled, so no hubs are assumed")
            return degrees.fanouts_in(rows[0]["sample"], total) if isinstance(rows, list) else {}

        return (yield from self._shared(self.cache.samples, request, sampled))

    def crossing(self, arrival: Way, nodes: Collection[str], departure: Way) -> Steps[float]:
        """The mean degree along `departure` of the `nodes` that were sampled along `arrival`."""
        request = self._request(degrees.crossing_query(departure), ())

        def sampled() -> Steps[float]:
            asked = request._replace(parameters={**request.parameters, "nodes": list(nodes)})
            rows = yield from _answer(asked, "Degrees could not be sampled, so no hubs are assumed")
            return (rows[0]["degree"] or 0) if isinstance(rows, list) else 0

        return (yield from self._shared(self.cache.samples, request, sampled, variant=arrival))

    def stored(self, population: Population, key: str) -> Steps[Magnitude]:
        """The mean size of a property's lists or strings, or the mean of its numbers."""
        known = self.profile.of(*population).get(key) if self.profile else None
        # A profile has only the extremes, which tell the mean if they are close.
        if known and known.longest is not None and known.longest <= 2 * (known.shortest or 0):
            return m.list_of(known.longest, m.UNKNOWN)
        tests = " AND ".join([*self._bounds("n", population.is_node, {key}), f"n.{quote_name(key)} IS NOT NULL"])
        text = (
            f"MATCH {_pattern(population, 'n')} WITH n LIMIT {_MOST_SCANNED} WITH n WHERE {tests} "
            f"WITH n ORDER BY rand() LIMIT {_MOST_VALUES} WITH n.{quote_name(key)} AS value "
            "RETURN avg(CASE WHEN value IS :: LIST<ANY> THEN size(value) END) AS length, "
            "avg(CASE WHEN value IS :: STRING THEN size(value) END) AS characters, "
            "avg(CASE WHEN value IS :: INTEGER | FLOAT THEN toFloat(value) END) AS number"
        )
        request = self._request(text, self.policy.scopes)

        def sampled() -> Steps[Magnitude | None]:
            rows = yield from _answer(request, "Stored values could not be sampled, so they are taken to be small")
            return _magnitude(**rows[0]) if isinstance(rows, list) else m.UNKNOWN

        return (yield from self._shared(self.cache.samples, request, sampled, bool)) or m.UNKNOWN

    def measure(self, selection: Selection) -> Steps[Measurement | None]:
        """None where the count says nothing. A selection whose conditions raise an error is taken at its worst."""
        total = yield from self.count(selection.population)
        is_partial = not selection.is_indexed and (total is None or total * selection.runs > _MOST_SCANNED)
        if total is None or (is_partial and selection.items):
            return None
        most = min(max(self.policy.max_estimated_rows + 1, _MOST_SCANNED + 1), _MOST_COUNTED)
        request = self._request(self._probe(selection, is_partial, most), {*selection.parameters, *self.policy.scopes})
        rows = yield from self._shared(self.cache.probes, request, lambda: _answer(request, None))
        if not isinstance(rows, list):
            return Measurement(total, total) if rows is QueryFailed else None
        found = rows[0]["rows"] if rows else 0
        if is_partial and not found:
            return None
        selected = total if found == most else found * total / _MOST_SCANNED if is_partial else found / selection.runs
        nodes = tuple((dict(zip(selection.ways, row["degrees"], strict=True)), row["nodes"]) for row in rows)
        return Measurement(selected, total, nodes, is_partial)

    def _probe(self, selection: Selection, is_partial: bool, most: int) -> str:
        name, is_node = selection.variable, selection.population.is_node
        tests = [*self._bounds(name, is_node, selection.keys), *(f"({each})" for each in selection.conditions)]
        return " ".join(
            [
                *([f"UNWIND {selection.items} AS {name}_item"] if selection.items else []),
                selection.search or f"MATCH {_pattern(selection.population, name)}",
                *([f"WITH {name} LIMIT {_MOST_SCANNED} WITH {name}"] if is_partial else []),
                *([f"WHERE {' AND '.join(tests)}"] if tests else []),
                f"WITH {name} AS n LIMIT {most} WITH collect(n) AS found",
                f"WITH size(found) AS rows, found[..{_MOST_WITH_DEGREES}] AS some UNWIND some AS n",
                f"RETURN rows, [{', '.join(map(self._degree, selection.ways))}] AS degrees, count(*) AS nodes",
            ]
        )

    def _degree(self, way: Way) -> str:
        tests = self._bounds("other", True, ())
        tests += (each.to_cypher() for each in lacking(n.Variable("r"), self.policy.hidden_relationship_types))
        if not tests:  # the server then reads the degree, and walks nothing
            return f"COUNT {{ (n){arrow(*way)}() }}"
        return f"COUNT {{ (n){arrow(*way, 'r')}(other) WHERE {' AND '.join(tests)} }}"

    def _bounds(self, name: str, is_node: bool, keys: Collection[str]) -> list[str]:
        """What an element must satisfy to be counted, so that no count reveals what the access rules keep out."""
        policy, element = self.policy, n.Variable(name)
        read = set(keys) - {scope.property for scope in policy.scopes.values()}  # that test is the rewrite's own
        hiding = {owner for owner, hidden in policy.hidden_properties.items() if not read.isdisjoint(hidden)}
        tests = lacking(element, hiding.union(() if is_node else policy.hidden_relationship_types))
        for node in (element,) if is_node else ends(element):
            tests += in_scopes(node, policy) + lacking(node, policy.hidden_labels)
        return [f"({test.to_cypher()})" for test in tests]

    def _request(self, text: str, names: Collection[str]) -> Request:
        given = {name: self.parameters.get(name) for name in sorted(self.prefix_parameters.union(names))}
        return Request(self.prefix + text, given, min(self.policy.timeout, _TIME_LIMIT))

    def _shared(
        self,
        cache: SharedCache[Any],
        request: Request,
        compute: Callable[[], Steps[T]],
        keeps: Callable[[T], bool] = lambda _value: True,
        variant: Hashable = None,
    ) -> Steps[T]:
        key = self.target, request.text, repr(request.parameters), variant
        patience = (request.timeout or 0) + 2 * _TIME_LIMIT  # the server notices a timeout late
        value: T = yield from cache.value(key, compute, patience, keeps)
        return value


def _answer(request: Request, warning: str | None) -> Steps[Rows | type[QueryFailed | QueryTimeout]]:
    """The rows, or the kind of failure. Only one that another attempt may not have is raised."""
    try:
        return list((yield request).rows)
    except (QueryFailed, QueryTimeout) as error:
        if error.retryable:
            raise
        if warning or isinstance(error, QueryTimeout):
            _log.warning("%s: %s", warning or "The rows that pass a filter could not be counted", error.code)
        return QueryTimeout if isinstance(error, QueryTimeout) else QueryFailed


def _pattern(population: Population, variable: str) -> str:
    if population.is_node:
        return f"({variable}{population.name and f':{quote_name(population.name)}'})"
    return f"(){arrow((population.name,) if population.name else (), 'out', variable)}()"


def _magnitude(length: float | None, characters: float | None, number: float | str | None) -> Magnitude | None:
    if length is not None:
        return m.list_of(length, m.UNKNOWN)
    if characters is not None:
        return Magnitude(bytes=characters, is_text=True)
    return None if number is None else m.number(float(number), exact=False)
