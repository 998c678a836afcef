"""How many rows a look-up or a filter lets through: as measured, or else at the most."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import combinations
from typing import Any, NamedTuple

from cypherguard.analysis.constants import constant_integer
from cypherguard.analysis.indexes import hit_column, hit_variable
from cypherguard.database.plan import details, operators
from cypherguard.database.plan.degrees import Fanouts, Types, Way
from cypherguard.database.plan.details import OPPOSITE, Seek
from cypherguard.database.plan.operators import kind
from cypherguard.database.plan.selections import Population, Selection, Selections
from cypherguard.database.plan.statistics import Measurement
from cypherguard.database.plan.tree import Plan
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

EQUAL_BY_CHANCE = 0.05  # as the planner assumes of a property without an index

_SEEKS = ("IndexSeek", "IndexSeekByRange", "IndexContainsScan", "IndexEndsWithScan")
_MOST_WAYS = 6


class Picked(NamedTuple):
    """What a variable is known to be: about `rows` for each run. Until they are measured, few `may_be_hubs`."""

    selection: Selection
    rows: float
    measurement: Measurement | None = None
    may_be_hubs: bool = False


class Passed(NamedTuple):
    """The `share` of its rows that a Filter lets through."""

    share: float
    picked: dict[str, Picked]
    is_steady: bool


class Selectivity:
    """For one plan. Where a method gives None, the planner's estimate stands.

    A selection that is not in `measured` is taken at its worst and noted in `assumed`. One that maps to None could not
    be measured. `looked_up` receives the parameters whose values count.
    """

    def __init__(
        self,
        plan: Plan,
        selections: Selections,
        fanouts: Mapping[Types, Fanouts],
        policy: Policy,
        parameters: Mapping[str, Any],
        looked_up: set[str],
    ) -> None:
        self._selections, self._fanouts, self._policy = selections, fanouts, policy
        self.totals: dict[Population, int | None] = {}
        self.measured: dict[Selection, Measurement | None] = {}
        self.assumed: list[Selection] = []
        self._narrowed: dict[Any, Selection | None] = {}
        self._ways: dict[str, dict[Way, None]] = {}
        self._lookups: dict[int, tuple[str, Selection, Seek | None]] = {}
        self._limits: dict[int, int] = {}
        every = operators.in_running_order(plan)
        for hop in (details.hop(each.details) for each in every if "Expand" in each.operator or not each.children):
            if hop:
                self._ways.setdefault(hop.start, {})[hop.types, hop.direction] = None
                self._ways.setdefault(hop.end, {})[hop.types, OPPOSITE[hop.direction]] = None
        for operator in every:
            if kind(operator).endswith(_SEEKS) and (seek := details.sought(operator.details)):
                self._note_seek(operator, seek)
        for operator, call in _searches(every, selections):
            self._note_search(operator, call, parameters, looked_up)
        self._unique = {id(each) for each in every if "Unique" in each.operator}
        self._alternatives: dict[int, int] = {}
        for union in (each for each in every if kind(each) in operators.UNIONS):  # an outer one comes last
            seeks = [id(each) for each in _united(union) if id(each) in self._lookups]
            alike = Counter(self._lookups[each][:2] for each in seeks)
            self._alternatives |= {each: alike[self._lookups[each][:2]] for each in seeks}

    def searched_populations(self) -> set[Population]:
        """Those whose `totals` are needed."""
        lookups = self._lookups.items()
        return {selection.population for key, (_, selection, seek) in lookups if not self._is_single(key, seek)}

    def crossed_ways(self) -> list[tuple[Way, Way]]:
        """Each way along which rows reach a node, with each that is walked from there later."""
        return list(dict.fromkeys(pair for ways in self._ways.values() for pair in combinations(ways, 2)))

    def of_lookup(self, operator: Plan, planned: float) -> tuple[str, Picked] | None:
        """The variable of an index seek or a full-text call, and what it finds. `planned` is for one run."""
        if id(operator) not in self._lookups:
            return None
        variable, selection, seek = self._lookups[id(operator)]
        if selection in self.measured:
            known = self.measured[selection]
            # A count for an anonymous node also covers the others like it, but a unique value has one node.
            most = 1 if self._is_single(id(operator), seek) and " IN " not in operator.details else math.inf
            return known and (variable, Picked(selection, min(known.rows, most), known))
        self.assumed.append(selection)
        total = self.totals.get(selection.population)
        if total is None or self._is_single(id(operator), seek):
            most = planned
        else:
            # The planner knows how many nodes share a value on average. The more do, the more uneven that can be.
            most = min(planned * max(planned, 1), total) if seek and seek.is_exact else total
        return variable, Picked(selection, most, may_be_hubs=True)

    def alternatives(self, operator: Plan) -> int:
        """An OR is planned as one seek for each side. They are counted together, so they share the work."""
        return self._alternatives.get(id(operator), 1)

    def limit_of(self, operator: Plan) -> int | None:
        """The `k` of a vector search."""
        return self._limits.get(id(operator))

    def of_filter(
        self,
        operator: Plan,
        picked: Mapping[str, Picked],
        walked: Mapping[str, Collection[Way]],
        leaf: Plan | None,
        rows: float,
    ) -> Passed | None:
        """`leaf` is the scan or seek that feeds the Filter directly, with `rows` in each run."""
        keys: dict[str, frozenset[str]] = {}
        joins = []
        for test in details.tests(operator.details):
            reads = {name: read for name, read in test.reads.items() if self._selections.is_element(name)}
            if len(reads) == 1:
                [(name, read)] = reads.items()
                keys[name] = keys.get(name, frozenset()) | read
            elif not details.is_structural(test.text, self._ways):
                joins.append(test.text)
        scanned = details.scanned(leaf.details) if leaf and kind(leaf).endswith("Scan") else None
        share, found, is_steady = 1.0, {}, False
        for name, read in keys.items():
            before, ways = picked.get(name), walked.get(name, ())
            if self._policy.scopes and ways and not before:
                continue  # a count would take the node's tenant for a matter of chance
            population = Population(True, scanned[1]) if scanned and scanned[0] == name else None
            selection = self._narrow(name, read, before and before.selection, population)
            if selection is None or (selection in self.measured and not self.measured[selection]):
                continue
            if (known := self.measured.get(selection)) is None:
                self.assumed.append(selection)
                found[name] = Picked(selection, before.rows if before else rows, None, bool(before))
                continue
            found[name] = Picked(selection, known.rows, known)
            if before and before.measurement:
                share *= min(known.paths(ways) / (before.measurement.paths(ways) or 1), 1)
            else:
                share *= min(known.rows / (rows or 1) if population else self._share(known, ways), 1)
            is_steady = bool(population and known.is_partial and not joins and len(keys) == 1)
        if not found:
            return None
        equalities = sum(" = " in text and not text.startswith("NOT ") and " OR " not in text for text in joins)
        return Passed(share * (EQUAL_BY_CHANCE if equalities else 1), found, is_steady)

    def _share(self, known: Measurement, walked: Collection[Way]) -> float:
        """A node that rows have reached along relationships is in one of them for each that it has."""
        fanouts = {way: self._fanouts.get(way[0], {}).get(way[1]) for way in walked if known.degrees}
        shares = [
            known.paths([way]) / (fanout.relationships * (2 if way[1] == "both" else 1))
            for way, fanout in fanouts.items()
            if fanout and way in known.degrees[0][0]
        ]
        return max(shares, default=known.rows / (known.total or 1))

    def _is_single(self, operator: int, seek: Seek | None) -> bool:
        return bool(seek and seek.is_exact and operator in self._unique)

    def _narrow(
        self, name: str, keys: frozenset[str], before: Selection | None, population: Population | None
    ) -> Selection | None:
        if (key := (name, keys, before, population)) not in self._narrowed:
            selection = self._selections.narrowed(name, keys, before, population)
            self._narrowed[key] = selection and self._with_ways(name, selection)
        return self._narrowed[key]

    def _with_ways(self, name: str, selection: Selection) -> Selection:
        ways = sorted(self._ways.get(name, ())) if selection.population.is_node else []
        return selection._replace(ways=tuple(ways[:_MOST_WAYS]))

    def _note_seek(self, operator: Plan, seek: Seek) -> None:
        population = Population("Relationship" not in operator.operator, seek.name)
        is_given = seek.keys and not any(map(self._selections.is_element, seek.reads))
        if is_given and (selection := self._narrow(seek.variable, seek.keys, None, population)):
            self._lookups[id(operator)] = seek.variable, selection._replace(is_indexed=True), seek

    def _note_search(
        self, operator: Plan, call: n.ProcedureCall, parameters: Mapping[str, Any], looked_up: set[str]
    ) -> None:
        name, arguments = ".".join(call.name), call.arguments or ()
        if call.name[2] == "vector":
            if len(arguments) > 1:
                looked_up.update(each.name for each in walk(arguments[1]) if isinstance(each, n.Parameter))
                if (count := constant_integer(arguments[1], parameters)) is not None:
                    self._limits[id(operator)] = max(count, 0)
            return
        is_allowed = self._policy.any_procedure or any(fnmatchcase(name, glob) for glob in self._policy.procedures)
        if is_allowed and arguments and (selection := self._selections.hits(call)):
            variable = hit.name if (hit := hit_variable(call)) else ""
            self._lookups[id(operator)] = variable, self._with_ways(variable, selection), None


def _united(operator: Plan) -> list[Plan]:
    """What feeds a Union through nothing but Filters and other Unions."""
    if kind(operator) not in (*operators.UNIONS, "Filter", "CacheProperties"):
        return [operator]
    return [each for child in operator.children for each in _united(child)]


def _searches(every: list[Plan], selections: Selections) -> Iterator[tuple[Plan, n.ProcedureCall]]:
    """The calls that search an index, each with its operator. Those of one procedure come in the order of the text."""
    calls = [each for each in selections.nodes if isinstance(each, n.ProcedureCall) and hit_column(each)]
    for name in {each.name for each in calls}:
        own = sorted((each for each in calls if each.name == name), key=lambda each: each.start)
        planned = [each for each in every if kind(each) == "ProcedureCall" and each.details.startswith(".".join(name))]
        if len(own) == len(planned):
            yield from zip(planned, own, strict=True)
