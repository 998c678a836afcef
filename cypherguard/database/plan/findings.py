"""The plan rule's findings, and their wording."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cypherguard.database.plan import details, operators
from cypherguard.database.plan.magnitudes import Magnitude
from cypherguard.database.plan.manual import PlanRule
from cypherguard.database.plan.operators import kind
from cypherguard.database.plan.tree import Plan, rounded
from cypherguard.diagnostics import Diagnostic
from cypherguard.gate import Report
from cypherguard.policy import Policy
from cypherguard.syntax import Source
from cypherguard.syntax import nodes as n

_LABEL_AND_INDEX = "Give the node a label, and match it on an indexed property."
_LONGER_PATHS = "That leaves longer paths out of the answer. If only the ends matter, return them with DISTINCT."
_ADVICE = {
    "CartesianProduct": "Join the patterns with a relationship, or narrow each one by an indexed property.",
    "AllNodesScan": _LABEL_AND_INDEX,
    "NodeByLabelScan": "Match on an indexed property, and do not scan the label again for each row.",
    "VarLengthExpand": f"Give the path a type and a small upper bound, such as [:TYPE*1..3]. {_LONGER_PATHS}",
    "Repeat": f"Give the quantifier a small upper bound, such as {{1,3}}. {_LONGER_PATHS}",
    "Expand": (
        "Put WITH DISTINCT, or an aggregation such as count(*), before this hop, to start from each node once. "
        "Fewer starting nodes or an earlier LIMIT also cost less, but change the answer."
    ),
    "ShortestPath": "Search between fewer pairs of nodes. The answer then holds for those pairs only.",
    "Unwind": "Aggregate before the UNWIND, or unwind a shorter list, which changes the answer.",
    "ProcedureCall": "Search for rarer words, or give the call a limit, which keeps only the best hits.",
    "ValueHashJoin": "Aggregate each side before joining on a value, or join by a relationship.",
}


class WorkItem(NamedTuple):
    """One part of a query's work: an operator, or a loop at `node`."""

    work: float
    operator: Plan | None = None
    node: n.Node | None = None


def finding(report: Report, code: str, message: str, hint: str | None = None, node: n.Node | None = None) -> Diagnostic:
    assert report.tree
    place = node or report.tree.query
    return Diagnostic(PlanRule.name, code, "error", message, Source(report.query).span(place.start, place.end), hint)


def unpermitted(report: Report, plan: Plan, policy: Policy) -> Iterator[Diagnostic]:
    """Checks for writes a second time, from the plan. Only which allowed command it is comes from the parser."""
    allowed_command = report.effects & set(policy.allow) & {"schema", "admin", "show"}
    writes_freely = not (policy.read_only or policy.writes)
    if plan.query_type == "s":
        # This type also covers harmless procedures such as dbms.components, which the procedure rule has judged.
        only_calls = "ProcedureCall" in plan.cost.operators and not any(map(operators.writes, plan.walk()))
        permitted = bool(allowed_command) or (only_calls and (writes_freely or "admin" in policy.allow))
    else:
        writes = plan.query_type != "r" or any(map(operators.writes, plan.walk()))
        permitted = not writes or writes_freely or (policy.permits_writes and "write" in report.effects)
    if not permitted:
        culprit = next((each.operator for each in plan.walk() if operators.writes(each)), None)
        what = "a schema or administration command" if plan.query_type == "s" else "a write"
        message = f"The server plans this query as {what}{f' ({culprit})' if culprit else ''}."
        yield finding(
            report, "plan-not-permitted", message, "The policy does not allow that. Write a query that only reads."
        )
    for each in plan.walk():
        if (effect := operators.NEEDS_ALLOWING.get(kind(each))) and effect not in policy.allow:
            message = f"The plan uses the operator {each.operator}, and the policy does not allow {effect}."
            yield finding(report, "plan-not-permitted", message)


def banned(report: Report, plan: Plan, policy: Policy) -> Iterator[Diagnostic]:
    if policy.strict_plan:
        for each in {each.operator: each for each in plan.walk() if _is_forbidden(each, policy)}.values():
            message = (
                f"The plan uses the operator {_named(each, policy)}, estimated at {rounded(each.estimated_rows)} rows."
            )
            yield finding(report, "forbidden-operator", f"{message} The policy forbids it.", _advice(each))


def excessive(report: Report, work_items: Sequence[WorkItem], policy: Policy) -> Iterator[Diagnostic]:
    total, budget = sum(each.work for each in work_items), policy.max_estimated_rows
    if total <= budget:
        return
    forbidden = [each for each in work_items if each.operator and _is_forbidden(each.operator, policy)]
    culprits = [each for each in forbidden if each.work > budget]
    worst = max(culprits or work_items, key=lambda each: each.work)
    code = "forbidden-operator" if culprits else "over-budget"
    overall = f"The query would process about {rounded(total)} rows, and the budget is {budget:,}."
    if worst.operator:
        message = f"{overall} {_named(worst.operator, policy)} accounts for {rounded(worst.work)}."
        hint = f"{_advice(worst.operator)} A LIMIT does not stop the work below a filter, a sort or an aggregation."
    else:
        message = f"{overall} This expression accounts for {rounded(worst.work)}."
        hint = "Use shorter lists, evaluate the expression for fewer rows, or do not nest one loop inside another."
        if isinstance(worst.node, n.Predicate) and worst.node.operator == "=~":
            hint = "The regular expression backtracks. Use fewer repetitions that match the same text, or use CONTAINS."
    yield finding(report, code, message, hint, worst.node)


def oversized(report: Report, columns: Mapping[str, Magnitude], policy: Policy) -> Iterator[Diagnostic]:
    if sum(each.bytes for each in columns.values()) > policy.max_bytes:
        name, value = max(columns.items(), key=lambda column: column[1].bytes)
        items = f" in about {rounded(value.length)} items" if value.length else ""
        message = (
            f"One row would hold about {rounded(value.bytes)} bytes{items} ({name}), "
            f"but the whole result may have at most {policy.max_bytes:,} bytes."
        )
        hint = "Return the list's size, or a slice of it, which leaves the other items out of the answer."
        yield finding(report, "huge-result", message, hint)


def _is_forbidden(operator: Plan, policy: Policy) -> bool:
    return kind(operator) in policy.forbidden_operators or operator.operator in policy.forbidden_operators


def _named(operator: Plan, policy: Policy) -> str:
    """Under access rules, the operator's details are those of the rewritten text, which names what is hidden."""
    text = "" if policy.has_access_rules else " ".join(operator.details.split())
    return f"{operator.operator} [{text if len(text) <= 80 else text[:79] + '…'}]" if text else operator.operator


def _advice(operator: Plan) -> str:
    name = kind(operator).removeprefix("Optional").removeprefix("Stateful")
    if name.endswith("Scan") and details.hop(operator.details):
        return "Start from a node that an index finds, not from every relationship."
    return _ADVICE.get(name, "Start from an indexed property, and filter early.")
