"""The type check. With the binder, it finds what the server rejects when it compiles a statement."""

from __future__ import annotations

from cypherguard.analysis.binder import bind
from cypherguard.analysis.budget import Budget
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.semantics import calls, commands, expressions, operators, patterns, procedures, updates
from cypherguard.analysis.semantics.checker import TypeCheck
from cypherguard.analysis.semantics.mixing import check_mixing
from cypherguard.diagnostics import Findings
from cypherguard.syntax.nodes import Statement

__all__ = ["analyze", "calls", "commands", "expressions", "operators", "patterns", "procedures", "updates"]


def analyze(text: str, tree: Statement, version: int) -> Facts:
    """Recurses with the nesting of the tree: call it through `with_headroom`."""
    facts, findings, budget = Facts(text, tree, version), Findings(text, "semantic"), Budget(text)
    bind(facts, findings, budget)
    check = TypeCheck(facts, findings, budget)
    check.run()
    if check.has_old_forms:
        check_mixing(check)
    facts.problems, facts.work = findings.found, budget.spent
    return facts
