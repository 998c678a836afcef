"""One pass that follows scopes and types through a statement, as the server does when it compiles one."""

from __future__ import annotations

from cypherguard.analysis.facts import Facts
from cypherguard.analysis.semantics import (
    calls,
    commands,
    expressions,
    matching,
    operators,
    procedures,
    projections,
    queries,
    updates,
)
from cypherguard.analysis.semantics.analyzer import Analyzer
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.syntax.nodes import Statement

__all__ = [
    "analyze",
    "calls",
    "commands",
    "expressions",
    "matching",
    "operators",
    "procedures",
    "projections",
    "queries",
    "updates",
]

_TOP = queries.Place(top=True)


def analyze(text: str, tree: Statement, version: int) -> Facts:
    """Recurses with the nesting of the tree: call it through `with_headroom`."""
    analyzer = Analyzer(text, version)
    queries.query(analyzer, tree.query, Scope(), _TOP)
    return analyzer.facts
