"""Everything that speaks against a query under one policy."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from cypherguard.analysis.access import reach
from cypherguard.analysis.access.coverage import Coverage
from cypherguard.analysis.access.flow import Flow
from cypherguard.analysis.access.refusals import Refusal
from cypherguard.analysis.access.secrets import Secrets
from cypherguard.analysis.facts import Facts
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema


class Handling(NamedTuple):
    """What will be done for the query: its text rewritten, and its results redacted and its indexes looked up."""

    rewritten: bool
    by_database: bool


AS_IT_STANDS, REWRITTEN, GUARDED = Handling(False, False), Handling(True, False), Handling(True, True)


class Review:
    """`guards` holds the ids of the nodes in the conditions that an earlier rewrite left in the text."""

    def __init__(
        self, tree: n.Statement, facts: Facts, schema: GraphSchema | None, policy: Policy, handling: Handling
    ) -> None:
        self.guards: set[int] = set()
        self.refusals: list[Refusal] = []
        if refusal := reach.oversized(tree):
            self.refusals.append(refusal)
        else:
            self._examine(tree, facts, schema, policy, handling)
        self._refused = {id(each.syntax) for each in self.refusals}

    def _examine(
        self, tree: n.Statement, facts: Facts, schema: GraphSchema | None, policy: Policy, handling: Handling
    ) -> None:
        if not handling.rewritten:
            coverage = Coverage(tree, policy)
            self.guards = coverage.guards
            hint = "Run the query through a guarded database, or rewrite it with scoped()."
            message = "This can match another tenant's nodes."
            self.refusals += (Refusal(place, "unscoped", message, hint) for place in coverage.open)
        self.refusals += reach.unconfinable(tree, policy, self.guards)
        if policy.hides_data:
            named = list(reach.named(facts, policy, self.guards))
            self.refusals += named
            self.refusals += reach.unknown_indexes(tree, policy, handling.by_database)
            flow = Flow(facts.text, Secrets(policy, schema, handling.rewritten))
            flow.guards = self.guards
            flow.statement(tree, handling.by_database)
            # A pattern that names something hidden needs no advice on how to be specific.
            self.refusals += (each for each in flow.secrets.refusals if not (named and each.code.startswith("open-")))

    def accounts_for(self, name: n.Node) -> bool:
        """Whether a name that the visible schema lacks is refused here, or is part of a guard."""
        return id(name) in self.guards or id(name) in self._refused
