"""Judge logged queries again under another config, without a server."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from cypherguard.database.known.shapes import fingerprint
from cypherguard.database.log.reader import Entry
from cypherguard.database.pipeline.decisions import Pipeline
from cypherguard.database.plan.manual import PlanRule
from cypherguard.database.steps import Target

_LIMIT_CODES = frozenset({"missing-limit", "limit-too-high"})
_BUDGET_CODES = frozenset({"over-budget", "forbidden-operator"})
# What a query can be refused for because of its parameters' values, or because of the server's state.
_VALUE_CODES = frozenset({"limit-too-high", "unknown-limit", "bad-paging", "missing-parameter", "reserved-parameter"})
_SERVER_CODES = frozenset({*PlanRule.codes, "hidden-index"}) - _BUDGET_CODES


def replay(entries: Iterable[Entry], pipeline_for: Callable[[str | None], Pipeline | None]) -> dict[str, Any]:
    """The verdicts that would change, by shape. A query is undecided if the log lacks what its verdict depends on."""
    totals = Counter({"queries": 0, "unchanged": 0, "changed": 0, "undecided": 0})
    changes: dict[tuple[str, bool], dict[str, Any]] = {}
    for entry in entries:
        pipeline = pipeline_for(entry.user)
        codes = _refusals(entry, pipeline) if pipeline else ["unknown-user"]
        was_refused = entry.verdict == "refused" or entry.is_over_cap
        outcome = "undecided" if codes is None else "unchanged" if bool(codes) == was_refused else "changed"
        totals.update(["queries", outcome])
        if outcome == "changed":
            first = {"now": "refused" if codes else "admitted", "codes": codes or entry.codes, "query": entry.query}
            key = fingerprint(entry.query) or entry.query, was_refused
            changes.setdefault(key, first | {"count": 0})["count"] += 1
    return {
        **totals,
        "changes": sorted(changes.values(), key=lambda change: (change["now"] != "refused", -change["count"])),
    }


def _refusals(entry: Entry, pipeline: Pipeline) -> list[str] | None:
    """The codes for which the query would now be refused, or None if that cannot be told."""
    if entry.verdict == "trusted" or entry.is_withheld:
        return None
    policy, known, logged = pipeline.policy, pipeline.known_queries, set(entry.codes)
    lacks_values = entry.parameters is None and bool(entry.parameter_names)
    parameters = None if lacks_values else entry.parameters or {}
    is_known = known and known.match(entry.query, parameters)
    if known and lacks_values and not is_known and known.could_match(entry.query):
        return None
    errors = pipeline.check(Target(), entry.query, parameters).errors
    codes = [each.code for each in errors if not (entry.truncate and each.code in _LIMIT_CODES)]
    if lacks_values and set(codes) == {"unknown-limit"}:
        return None
    if codes or is_known:
        return list(dict.fromkeys(codes))
    if (entry.work or 0) > policy.max_estimated_rows:
        return ["over-budget"]
    if not entry.truncate and (entry.rows or 0) > policy.max_rows:
        return ["result-too-large"]
    unknown = (
        _SERVER_CODES | (_VALUE_CODES if lacks_values else set()) | (_BUDGET_CODES if policy.strict_plan else set())
    )
    return None if entry.is_over_cap or (entry.verdict == "refused" and logged & unknown) else []
