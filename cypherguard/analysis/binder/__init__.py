"""The binder: which definition each variable means, what each clause can see, and what each column is called.

It follows the server, and reports the faults that need no types. Every later analysis asks it, and keeps no scopes.
"""

from __future__ import annotations

from cypherguard.analysis.binder import clauses, expressions, queries
from cypherguard.analysis.binder.state import Binder
from cypherguard.analysis.budget import Budget
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.scopes import VariableScope
from cypherguard.diagnostics import Findings
from cypherguard.syntax.nodes import Statement

__all__ = ["bind", "bound", "clauses", "expressions", "queries"]

_TOP = queries.Place()


def bind(facts: Facts, findings: Findings, budget: Budget) -> None:
    """Fill the binder's tables in `facts`."""
    queries.query(Binder(facts, findings, budget), facts.tree.query, VariableScope(), _TOP)


def bound(text: str, tree: Statement, version: int) -> Facts:
    """Only the binder's facts, for an analysis that needs no types."""
    bind(facts := Facts(text, tree, version), Findings(text, "semantic"), Budget(text))
    return facts
