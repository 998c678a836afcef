"""Everything that speaks against a query under one policy."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from cypherguard.analysis.access import clauses, constructs, expressions, patterns
from cypherguard.analysis.access import values as v
from cypherguard.analysis.access.coverage import Coverage
from cypherguard.analysis.access.flow import ElementFlow
from cypherguard.analysis.access.hidden import HiddenData
from cypherguard.analysis.access.tenant_writes import SharedNodes, check_keys
from cypherguard.analysis.budget import Budget, OverBudget
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.parameters import Parameters
from cypherguard.diagnostics import Diagnostic, Findings
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema

__all__ = ["AS_IT_STANDS", "GUARDED", "REWRITTEN", "Handling", "Review", "clauses", "expressions", "patterns", "review"]


class Handling(NamedTuple):
    """What will be done for the query: its text rewritten, and its results redacted and its indexes looked up."""

    rewritten: bool
    by_database: bool


AS_IT_STANDS, REWRITTEN, GUARDED = Handling(False, False), Handling(True, False), Handling(True, True)


def review(facts: Facts, schema: GraphSchema | None, policy: Policy, handling: Handling) -> Review:
    """The rules and the rewrite share one. Only the latest is kept."""
    key = schema, policy, handling
    found: Review | None
    known, found = facts.derived.get(Review, (None, None))
    if found is None or known != key:
        found = Review(facts, schema, policy, handling)
        facts.derived[Review] = key, found
    return found


class Review:
    def __init__(self, facts: Facts, schema: GraphSchema | None, policy: Policy, handling: Handling) -> None:
        self._guards: set[int] = set()  # the ids of the nodes in the conditions that an earlier rewrite left
        self._hidden = hidden = HiddenData(policy, schema, handling.rewritten, facts.text)
        try:
            constructs.check_size(facts.tree)
            self._examine(facts, handling)
        except OverBudget:
            hint = "Use fewer patterns and loops, and pass long lists as parameters."
            hidden.refuse(facts.tree.query, "too-large", "The query is too large for its access to be proved.", hint)
        # A pattern that names something hidden needs no advice on how to be specific.
        named = any(each.code in ("hidden-label", "hidden-type", "dynamic-label") for each in hidden.findings.found)
        self._facts = facts
        self._refusals = [each for each in hidden.findings.found if not (named and each.code.startswith("open-"))]
        self.exclusions = dict(hidden.exclusions)

    def refusals(self, parameters: Parameters | None = None) -> list[Diagnostic]:
        policy, findings = self._hidden.policy, Findings(self._facts.text, "access")
        if policy.scopes and policy.writes and not any(each.code == "too-large" for each in self._refusals):
            check_keys(self._facts, policy, parameters, self._guards, findings)
        return self._refusals + findings.found

    def _examine(self, facts: Facts, handling: Handling) -> None:
        hidden, policy = self._hidden, self._hidden.policy
        if not handling.rewritten:
            coverage = Coverage(facts, policy)
            self._guards = coverage.guards
            for place in coverage.open:
                hint = "Run the query through a guarded database, or rewrite it with scoped()."
                hidden.refuse(place, "unscoped", "This can match another tenant's nodes.", hint)
        constructs.check_confinable(facts.tree, hidden, self._guards)
        if policy.scopes and policy.writes:
            SharedNodes(facts, hidden).check()
        if policy.hides_data:
            constructs.check_names(facts, hidden, self._guards)
            constructs.check_indexes(facts.tree, hidden, handling.by_database)
            flow = ElementFlow(facts, Budget(facts.text, facts.work, hidden.schema), hidden, self._guards)
            flow.run()
            for syntax, value in () if handling.by_database else flow.returned:
                hidden.read_all(syntax, v.anywhere(value), "A whole node, relationship or path", "whole-element")

    def accounts_for(self, name: n.Node) -> bool:
        """Whether a name that the visible schema lacks is refused here, or is part of a guard."""
        return id(name) in self._guards or id(name) in self._hidden.refused
