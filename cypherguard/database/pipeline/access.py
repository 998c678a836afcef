"""From a query that has passed the access rule to the text that runs, and back from what the server says of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from cypherguard.analysis.access.constructs import is_reserved, reserved
from cypherguard.analysis.access.hidden import HiddenData
from cypherguard.analysis.indexes import index_uses
from cypherguard.database.errors import own_query
from cypherguard.database.plan.tree import Plan
from cypherguard.database.steps import Request, Steps, Summary
from cypherguard.diagnostics import Diagnostic
from cypherguard.gate import QueryRejected, Report
from cypherguard.gate.scoping import IndexExclusion, confined, refused
from cypherguard.policy import Policy
from cypherguard.schema import GraphSchema
from cypherguard.syntax import Source
from cypherguard.syntax import nodes as n

_INDEXES = "SHOW INDEXES YIELD name, entityType, labelsOrTypes, properties"


def without_reserved(report: Report, policy: Policy, parameters: Mapping[str, Any] | None) -> Report:
    """`report`, refused if a parameter would pass for the tenant. The rule sees only those that the text names."""
    if not (policy.scopes and report.tree and parameters):
        return report
    taken = [name for name in parameters if is_reserved(name) and name not in report.parameters]
    return refused(report, report.tree.query, *reserved(taken[0])) if taken else report


def rewrite_for_access(
    report: Report, schema: GraphSchema | None, policy: Policy, parameters: Mapping[str, Any]
) -> Steps[Report]:
    """The report on the rewritten text. Raises `QueryRejected` with the report on the caller's."""
    assert report.tree
    exclusions = []
    if policy.hides_data and (uses := index_uses(report.tree)):
        # Asked each time, since an index can be made anew under its old name.
        with own_query("list the indexes", "the policy's timeout"):
            known = {row["name"]: row for row in (yield Request(_INDEXES, {}, policy.timeout)).rows}
        hidden = HiddenData(policy, schema, True)
        for position, use in enumerate(uses):
            name = parameters.get(use.name.name) if isinstance(use.name, n.Parameter) else None
            name = use.name.value if isinstance(use.name, n.StringLiteral) else name
            absent = _to_exclude(known.get(name) if isinstance(name, str) else None, hidden)
            if absent is None:
                message, hint = "No index of this name is available.", "Use MATCH with a label, and filter in WHERE."
                raise QueryRejected(refused(report, use.syntax, "hidden-index", message, hint))
            exclusions += [IndexExclusion(position, absent)] if absent else []
    return confined(report, schema, policy, redacted=True, indexes=tuple(exclusions))


def placed_in(report: Report, findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Findings on the rewritten text, moved to the whole of the caller's."""
    assert report.tree
    span = Source(report.query).span(report.tree.query.start, report.tree.query.end)
    return [finding._replace(span=span) for finding in findings]


def without_details(plan: Plan) -> Plan:
    """The operators and their estimates. The details quote the rewritten text, which names what is hidden."""
    return replace(plan, details="", identifiers=(), children=tuple(map(without_details, plan.children)))


def hide_rewrite(summary: Summary, query: str, parameters: Mapping[str, Any]) -> None:
    """Make `summary` that of the caller's own query, with no plan. The session has notifications switched off."""
    summary.query, summary.parameters, summary.plan, summary.profile = query, dict(parameters), None, None
    summary.metadata.update(query=query, parameters=summary.parameters, plan=None, profile=None)


def _to_exclude(index: Mapping[str, Any] | None, hidden: HiddenData) -> frozenset[str] | None:
    """The labels under which a property of the index is hidden, or None if the index cannot be used at all."""
    if index is None:
        return None
    policy, of_nodes = hidden.policy, index["entityType"] == "NODE"
    names = frozenset(index["labelsOrTypes"] or ())
    owners = frozenset(owner for key in index["properties"] or () for owner in hidden.owners(of_nodes, key))
    if not names.isdisjoint(policy.hidden_labels if of_nodes else policy.hidden_relationship_types):
        return None
    if owners & (hidden.with_companions(names) if of_nodes else names):
        return None
    return owners if of_nodes else frozenset()
