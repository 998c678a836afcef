"""Rewrite a query so that it stays within a policy's scope and away from its hidden labels and types."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from cypherguard.analysis.semantics import analyze
from cypherguard.diagnostics import Diagnostic
from cypherguard.gate.report import QueryRejected, Report
from cypherguard.gate.validation import validate
from cypherguard.policy import Policy
from cypherguard.policy.guarded import unrestricted
from cypherguard.syntax import Source, walk
from cypherguard.syntax.errors import Malformed
from cypherguard.syntax.limits import with_headroom
from cypherguard.syntax.reading import readings

if TYPE_CHECKING:
    from cypherguard.analysis.access.refusals import Refusal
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
        raise ValueError(f"policy must be a Policy, not {type(policy).__name__}")
    report = validate(query, None, unrestricted(policy))
    if errors := [found for found in report.errors if found.rule in _VALIDITY]:
        raise QueryRejected(Report(query, errors, report._origin))
    if not policy.has_access_rules:
        return query

    from cypherguard.analysis.access.review import REWRITTEN, Review

    for version, tree in report._readings:
        review = with_headroom(Review, tree, with_headroom(analyze, query, tree, version), schema, policy, REWRITTEN)
        if review.refusals:
            raise QueryRejected(refused(Report(query, (), report._origin), review.refusals))
    return confined(Report(query, (), report._origin), schema, policy, redacted=False).query


def confined(
    report: Report, schema: GraphSchema | None, policy: Policy, redacted: bool, indexes: tuple[IndexExclusion, ...] = ()
) -> Report:
    """The report on the text that is to run in place of one that has passed the access rule."""
    from cypherguard.analysis.access.refusals import Refusal

    rewrite = _remembered if len(report.query) <= _LONGEST_CACHED else _rewritten
    try:
        text = with_headroom(rewrite, report.query, schema, policy, redacted, indexes)
    except (Malformed, RecursionError):
        text = None
    if text is not None:
        result = validate(text, None, unrestricted(policy))
        # The rewrite adds only conditions, so what the other rules said of the caller's text still holds.
        if not any(found.rule in _VALIDITY for found in result.errors):
            return result
    assert report.tree
    code = "unscopable" if policy.scopes else "opaque"
    message = "The query cannot be rewritten to stay within the data that is available."
    hint = "Write a shorter query with plainer patterns."
    raise QueryRejected(refused(report, [Refusal(report.tree.query, code, message, hint)]))


def refused(report: Report, refusals: Iterable[Refusal]) -> Report:
    source = Source(report.query)
    return report.extended(
        Diagnostic("access", code, "error", message, source.span(syntax.start, syntax.end), hint)
        for syntax, code, message, hint in refusals
    )


def _rewritten(
    query: str, schema: GraphSchema | None, policy: Policy, redacted: bool, indexes: tuple[IndexExclusion, ...]
) -> str | None:
    """None unless the new text reads back as the tree that was meant, and that tree is in scope."""
    from cypherguard.analysis.access.coverage import Coverage
    from cypherguard.analysis.access.flow import Flow
    from cypherguard.analysis.access.indexes import index_uses
    from cypherguard.analysis.access.rewrite import Rewrite
    from cypherguard.analysis.access.secrets import Secrets
    from cypherguard.analysis.access.shields import Shields

    version, tree = validate(query, None, unrestricted(policy))._readings[0]
    shields = Shields(tree, analyze(query, tree, version), policy)
    flow = Flow(query, Secrets(policy, schema, True))
    if policy.hidden_properties or any(getattr(node, "star", False) for node in walk(tree)):
        flow.statement(tree, redacted)
    uses = index_uses(tree) if indexes else []
    for position, labels in indexes:
        flow.secrets.exclusions[id(uses[position].site), True] |= labels
    changed = Rewrite(query, policy, flow.secrets.exclusions, flow.stars, shields).statement(tree)
    text = changed.to_cypher()
    faithful = all(reading.tree == changed for reading in readings(text, policy.cypher_version))
    return text if faithful and not Coverage(changed, policy).open else None


_remembered = lru_cache(maxsize=512)(_rewritten)
