"""Rewrite a query so that it stays within a policy's scope and away from its hidden labels and types."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from cypherguard.analysis.facts import Facts
from cypherguard.analysis.readings import analysed
from cypherguard.diagnostics import Findings, Place
from cypherguard.errors import UsageError
from cypherguard.gate.report import QueryRejected, Report
from cypherguard.gate.validation import validate
from cypherguard.policy import Policy
from cypherguard.policy.guarded import unrestricted
from cypherguard.syntax.errors import Malformed
from cypherguard.syntax.limits import with_headroom

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema

_LONGEST_CACHED = 2_000
_VALIDITY = ("syntax", "semantic")


class IndexExclusion(NamedTuple):
    """The hits of the query's `position`th index must not have these labels."""

    position: int
    labels: frozenset[str]


def scoped(query: str, policy: Policy, schema: GraphSchema | None = None) -> str:
    """Text that gives what `query` would give on a graph without other tenants and without hidden labels and types.

    Run it with the tenant as the parameter `Scope.parameter`. Raises `QueryRejected` if the query is malformed or
    breaks the access rule; `validate()` the result for the other rules.
    """
    if not isinstance(policy, Policy):
        raise UsageError(f"policy must be a Policy, not {type(policy).__name__}")
    report = validate(query, None, unrestricted(policy))
    if errors := [found for found in report.errors if found.rule in _VALIDITY]:
        raise QueryRejected(report.with_diagnostics(errors))
    if not policy.has_access_rules:
        return query

    from cypherguard.analysis.access.review import REWRITTEN, review

    for facts in report.readings:
        if refusals := with_headroom(query, review, facts, schema, policy, REWRITTEN).refusals():
            raise QueryRejected(report.with_diagnostics(refusals))
    return confined(report.with_diagnostics(()), schema, policy, redacted=False).query


def confined(
    report: Report, schema: GraphSchema | None, policy: Policy, redacted: bool, indexes: tuple[IndexExclusion, ...] = ()
) -> Report:
    """The report on the text that is to run in place of one that has passed the access rule."""
    try:
        if len(report.query) <= _LONGEST_CACHED:
            result = with_headroom(report.query, _remembered, report.query, schema, policy, redacted, indexes)
        else:
            result = with_headroom(report.query, _rewritten, report.readings[0], schema, policy, redacted, indexes)
    except (Malformed, RecursionError):
        result = None
    if result is not None:
        return result
    assert report.tree
    code = "unscopable" if policy.scopes else "opaque"
    message = "The query cannot be rewritten to stay within the data that is available."
    raise QueryRejected(
        refused(report, report.tree.query, code, message, "Write a shorter query with plainer patterns.")
    )


def refused(report: Report, at: Place, code: str, message: str, hint: str) -> Report:
    """`report` with one more error of the access rule."""
    findings = Findings(report.query, "access")
    findings.error(at, code, message, hint)
    return report.extended(findings.found)


@lru_cache(maxsize=512)
def _remembered(
    query: str, schema: GraphSchema | None, policy: Policy, redacted: bool, indexes: tuple[IndexExclusion, ...]
) -> Report | None:
    return _rewritten(analysed(query, policy.cypher_version)[0], schema, policy, redacted, indexes)


def _rewritten(
    facts: Facts, schema: GraphSchema | None, policy: Policy, redacted: bool, indexes: tuple[IndexExclusion, ...]
) -> Report | None:
    """None unless the new text is valid, reads back as the tree that was meant, and that tree is in scope."""
    from cypherguard.analysis.access.coverage import Coverage
    from cypherguard.analysis.access.review import GUARDED, REWRITTEN, review
    from cypherguard.analysis.access.rewrite import Rewrite
    from cypherguard.analysis.indexes import index_uses

    exclusions = dict(review(facts, schema, policy, GUARDED if redacted else REWRITTEN).exclusions)
    uses = index_uses(facts.tree) if indexes else []
    for position, labels in indexes:
        site = id(uses[position].site), True
        exclusions[site] = {*exclusions.get(site, ()), *labels}
    changed = Rewrite(facts, policy, exclusions).statement()
    result = validate(changed.to_cypher(), None, unrestricted(policy))
    # The rewrite adds only conditions, so what the other rules said of the caller's text still holds.
    if any(found.rule in _VALIDITY for found in result.errors) or any(each.tree != changed for each in result.readings):
        return None
    return None if any(Coverage(each, policy).open for each in result.readings) else result
