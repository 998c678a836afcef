"""The plan rule's entry point, and its caches."""

from __future__ import annotations

import logging
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any, NamedTuple

from cypherguard.analysis.budget import OverBudget
from cypherguard.database.cache import ExpiringCache
from cypherguard.database.errors import QueryFailed, QueryTimeout
from cypherguard.database.plan import findings
from cypherguard.database.plan.degrees import Fanout, Types, count_label, sample_fanouts
from cypherguard.database.plan.details import Direction
from cypherguard.database.plan.estimation import StatementEstimator, UnknownCost, explain
from cypherguard.database.plan.inputs import counting_parameters
from cypherguard.database.plan.magnitudes import of_parameter
from cypherguard.database.plan.tree import Plan
from cypherguard.database.steps import Steps
from cypherguard.diagnostics import Diagnostic
from cypherguard.gate import Report
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

_log = logging.getLogger("cypherguard")

# Hubs come and go more slowly than plans change, and sampling them costs more than planning.
_DEGREES_OUTLIVE_PLANS = 10
# Each branch deepens the plan. At a few hundred the server cannot send it, and sends no error either.
_MOST_BRANCHES = 128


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
        self._label_sizes: ExpiringCache[int] = ExpiringCache(lifetime)
        self._fanouts: ExpiringCache[Mapping[Direction, Fanout]] = ExpiringCache(lifetime * _DEGREES_OUTLIVE_PLANS)

    def judge(self, target: Hashable, report: Report, parameters: Mapping[str, Any], policy: Policy) -> Steps[Verdict]:
        try:
            return (yield from self._judge(target, report, parameters, policy))
        except UnknownCost as error:
            cause = str(error)
        except (RecursionError, OverBudget):
            cause = "the query or one of its parameters is nested too deeply"
        message = f"The query's cost cannot be estimated: {cause}."
        return Verdict((findings.finding(report, "unknown-cost", message, "Write a simpler query."),))

    def _judge(self, target: Hashable, report: Report, parameters: Mapping[str, Any], policy: Policy) -> Steps[Verdict]:
        assert report.tree
        query = (target, policy, report.query)
        depends = self._dependences.get(query) or _Dependence(counting_parameters(report.tree))
        # A query from a file has no values yet. Its LIMIT $n is taken at the most that would be let through.
        known = dict.fromkeys(depends.counting, policy.max_limit) | dict(parameters)
        names = sorted(report.parameters.intersection(known))
        given = {name: of_parameter(known[name], name in depends.counting) for name in names}

        def key(looked_up: frozenset[str]) -> Hashable:
            return query, tuple(given.items()), tuple((name, repr(parameters.get(name))) for name in sorted(looked_up))

        if verdict := self._verdicts.get(key(depends.looked_up)):
            return verdict
        if sum(len(node.branches) for node in walk(report.tree) if isinstance(node, n.Union)) > _MOST_BRANCHES:
            raise UnknownCost(f"it has more than {_MOST_BRANCHES} UNION branches")
        marker = "stop"
        while marker in report.query or any(marker in name for name in report.parameters):
            marker += "_"
        statistics = partial(self._fanouts_of, target, policy.timeout), partial(self._size_of, target, policy.timeout)
        statement_estimator = StatementEstimator(policy, parameters, marker, *statistics)
        statement = report.tree.replace(mode=None)
        try:
            plan = yield from explain(_without_mode(report, statement), parameters, policy.timeout)
            estimate = yield from statement_estimator.estimate(report.readings[0], plan, given)
        except QueryFailed as error:
            if not (error.code or "").startswith(("Neo.ClientError.Statement.", "Neo.ClientError.Procedure.")):
                raise
            cause = str(error).partition("\n")[0].partition(" (line ")[0]  # its place is in the text with EXPLAIN
            return Verdict((findings.finding(report, "server-rejected", f"The server rejects the query. {cause}"),))

        found = [finding for each in (plan, *estimate.plans) for finding in findings.unpermitted(report, each, policy)]
        found += (finding for each in (plan, *estimate.plans) for finding in findings.banned(report, each, policy))
        found += findings.excessive(report, estimate.work_items, policy)
        found += findings.oversized(report, estimate.columns, policy)
        depends = self._dependences.put(query, depends._replace(looked_up=frozenset(statement_estimator.looked_up)))
        return self._verdicts.put(key(depends.looked_up), Verdict(tuple(dict.fromkeys(found)), plan, estimate.work))

    def forget(self) -> None:
        self._verdicts.clear()

    def _size_of(self, target: Hashable, timeout: float, label: str) -> Steps[int]:
        key = target, label
        return self._label_sizes.get(key) or self._label_sizes.put(key, (yield from count_label(label, timeout)))

    def _fanouts_of(self, target: Hashable, timeout: float, types: Types) -> Steps[Mapping[Direction, Fanout]]:
        if (known := self._fanouts.get((target, types))) is not None:
            return known
        try:
            sampled = yield from sample_fanouts(types, timeout)
        except (QueryFailed, QueryTimeout) as error:
            if error.retryable:
                raise
            _log.warning(
                "Degrees could not be sampled, so plan estimates assume that there are no hubs: %s", error.code
            )
            return self._fanouts.put((target, types), {})
        return self._fanouts.put((target, types), sampled) if sampled else sampled  # an empty graph may soon fill


def _without_mode(report: Report, bare: n.Statement) -> str:
    """The caller's own text, less an EXPLAIN or PROFILE. Its version and options stay, since they shape the plan."""
    assert report.tree
    if report.tree.mode is None:
        return report.query
    return bare.to_cypher().removesuffix(bare.query.to_cypher()) + report.query[bare.query.start :]
