"""The plan rule's entry point, and its caches."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from cypherguard.analysis.budget import OverBudget
from cypherguard.database.cache import ExpiringCache
from cypherguard.database.errors import QueryFailed
from cypherguard.database.plan import findings
from cypherguard.database.plan.estimation import StatementEstimator, UnknownCost, explain, unreadable
from cypherguard.database.plan.inputs import counting_parameters
from cypherguard.database.plan.magnitudes import Magnitude, of_parameter
from cypherguard.database.plan.statistics import Statistics, StatisticsCache
from cypherguard.database.plan.tree import Plan
from cypherguard.database.sharing import SingleFlight
from cypherguard.database.steps import Steps
from cypherguard.diagnostics import Diagnostic
from cypherguard.gate import Report
from cypherguard.policy import Policy
from cypherguard.schema.profile import Profile
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

# Each branch deepens the plan. At a few hundred the server cannot send it, and sends no error either.
_MOST_BRANCHES = 128
_LOWER_IT = "Only the policy can let such a query run, by lowering the severity of unknown-cost."


class Verdict(NamedTuple):
    findings: tuple[Diagnostic, ...]
    plan: Plan | None = None
    work: float | None = None


class _Dependence(NamedTuple):
    """The parameters of one query that count by their number, and those that were looked up in the graph."""

    counting: frozenset[str]
    looked_up: frozenset[str] = frozenset()


class Planner:
    """Judges plans. A verdict holds for `lifetime` seconds, for one target, policy and set of costly parameters."""

    def __init__(self, lifetime: float) -> None:
        self._dependences: ExpiringCache[_Dependence] = ExpiringCache(lifetime)
        self._verdicts: ExpiringCache[Verdict] = ExpiringCache(lifetime)
        self._statistics = StatisticsCache(lifetime)
        self._flights = SingleFlight()

    def judge(
        self, target: Hashable, report: Report, parameters: Mapping[str, Any], policy: Policy, profile: Profile | None
    ) -> Steps[Verdict]:
        try:
            return (yield from self._cached(report, Statistics(self._statistics, target, policy, parameters, profile)))
        except (UnknownCost, RecursionError, OverBudget) as error:
            return Verdict((_unknown_cost(report, error),))

    def forget(self) -> None:
        self._verdicts.clear()

    def _cached(self, report: Report, statistics: Statistics) -> Steps[Verdict]:
        assert report.tree
        policy, parameters = statistics.policy, statistics.parameters
        query = (statistics.target, policy, report.query)
        depends = self._dependences.get(query) or _Dependence(counting_parameters(report.tree))
        # A query from a file has no values yet. Its LIMIT $n is taken at the most that would be let through.
        known = dict.fromkeys(depends.counting, policy.max_limit) | dict(parameters)
        names = sorted(report.parameters.intersection(known))
        given = {name: of_parameter(known[name], name in depends.counting) for name in names}

        def key(looked_up: frozenset[str]) -> Hashable:
            return query, tuple(given.items()), tuple((name, repr(parameters.get(name))) for name in sorted(looked_up))

        def cached() -> Verdict | None:
            return self._verdicts.get(key((self._dependences.get(query) or depends).looked_up))

        def judged() -> Steps[Verdict]:
            verdict, looked_up = yield from self._judged(report, statistics, given)
            if verdict.plan is None:
                return verdict
            self._dependences.put(query, depends._replace(looked_up=looked_up))
            return self._verdicts.put(key(looked_up), verdict)

        if verdict := self._verdicts.get(first := key(depends.looked_up)):
            return verdict
        return (yield from self._flights.run(first, cached, judged, policy.timeout))

    def _judged(
        self, report: Report, statistics: Statistics, given: Mapping[str, Magnitude]
    ) -> Steps[tuple[Verdict, frozenset[str]]]:
        """The verdict, and the parameters whose values it depends on."""
        facts, policy, parameters = report.readings[0], statistics.policy, statistics.parameters
        nodes = walk(facts.tree)
        if sum(len(node.branches) for node in nodes if isinstance(node, n.Union)) > _MOST_BRANCHES:
            raise UnknownCost(f"it has more than {_MOST_BRANCHES} UNION branches")
        try:
            plan = yield from explain(_without_mode(report, facts.tree.replace(mode=None)), parameters, policy.timeout)
        except QueryFailed as error:
            if not (error.code or "").startswith(("Neo.ClientError.Statement.", "Neo.ClientError.Procedure.")):
                raise
            cause = str(error).partition("\n")[0].partition(" (line ")[0]  # its place is in the text with EXPLAIN
            rejection = findings.finding(report, "server-rejected", f"The server rejects the query. {cause}")
            return Verdict((rejection,)), frozenset()

        uses = list(dict.fromkeys(node for node in nodes if isinstance(node, n.Use)))
        estimator = self._estimator(report, statistics, uses[0] if uses else None)
        doubt = unreadable(plan, facts.tree) or ("it uses several graphs" if len(uses) > 1 else None)
        found = [_unknown_cost(report, UnknownCost(doubt), _LOWER_IT)] if doubt else []
        plans, work = [plan], None
        try:
            estimate = yield from estimator.estimate(facts, plan, given)
        except (UnknownCost, RecursionError, OverBudget) as error:  # a policy may lower that, so all else is checked
            found.append(_unknown_cost(report, error))
        else:
            plans, work = [plan, *estimate.plans], None if doubt else estimate.work
            found += findings.excessive(report, estimate.work_items, policy)
            found += findings.oversized(report, estimate.columns, policy)
        checks = findings.unpermitted, findings.banned
        found[:0] = (finding for check in checks for each in plans for finding in check(report, each, policy))
        return Verdict(tuple(dict.fromkeys(found)), plan, work), frozenset(estimator.looked_up)

    def _estimator(self, report: Report, statistics: Statistics, use: n.Use | None) -> StatementEstimator:
        """Its own queries go to the graph that the query uses, in the query's version of Cypher."""
        assert report.tree
        marker = "stop"
        while marker in report.query or any(marker in name for name in report.parameters):
            marker += "_"
        prefix = f"CYPHER {report.tree.version} " if report.tree.version else ""
        names = frozenset(node.name for node in (walk(use) if use else ()) if isinstance(node, n.Parameter))
        prefix += f"{use.to_cypher()} " if use else ""
        profile = None if use else statistics.profile  # that is of the session's database
        statistics = replace(statistics, profile=profile, prefix=prefix, prefix_parameters=names)
        return StatementEstimator(statistics.policy, statistics.parameters, marker, statistics, use, set(names))


def _unknown_cost(report: Report, error: Exception, hint: str = "Write a simpler query.") -> Diagnostic:
    cause = str(error) if isinstance(error, UnknownCost) else "the query or one of its parameters is nested too deeply"
    return findings.finding(report, "unknown-cost", f"The query's cost cannot be estimated: {cause}.", hint)


def _without_mode(report: Report, bare: n.Statement) -> str:
    """The caller's own text, less an EXPLAIN or PROFILE. Its version and options stay, since they shape the plan."""
    assert report.tree
    if report.tree.mode is None:
        return report.query
    return bare.to_cypher().removesuffix(bare.query.to_cypher()) + report.query[bare.query.start :]
