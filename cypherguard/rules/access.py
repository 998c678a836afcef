from __future__ import annotations

from cypherguard.diagnostics.codes import CODES
from cypherguard.rules.base import Context, Rule
from cypherguard.syntax import nodes as n


class AccessRule(Rule):
    """The query reads nothing that the policy hides, and no node outside its scope. It passes only what is proved.

    The rule runs under a policy with `hidden_labels`, `hidden_relationship_types`, `hidden_properties` or `scope`.

    A guarded database rewrites each query to stay in scope, and takes hidden properties out of whole nodes.
    `validate()` does neither, so by itself it also refuses text that `scoped()` did not write, whole nodes and paths
    that may hold a hidden property, and full-text and vector indexes that may cover one. docs/access.md says what each
    of the two assumes.
    """

    name = "access"
    codes = CODES[name]

    def visit_Statement(self, _node: n.Statement, context: Context) -> None:
        if context.policy.has_access_rules:
            context.found += context.access.refusals(context.parameters)
