"""What the parts of the rule share."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from cypherguard.analysis.binder.projections import variable_name
from cypherguard.analysis.facts import Facts, last_clauses
from cypherguard.diagnostics import Edit, Fix, Place
from cypherguard.rules.base import Context
from cypherguard.syntax import nodes as n


def target(context: Context) -> int:
    """The version whose deprecations are reported."""
    return context.stated_version or 5


def warn(
    context: Context, at: Place, message: str, hint: str, edits: Sequence[Edit] = (), code: str = "deprecated-syntax"
) -> None:
    """`edits` keep the meaning of the query."""
    fix = Fix(tuple(edits), safe=not _names_a_column(context.facts, edits[0].start)) if edits else None
    context.report(at, code, message, hint, fix)


def _names_a_column(facts: Facts, offset: int) -> bool:
    """Whether this place is in a returned item that has no alias, so that its text is the name of its column."""
    if "unnamed columns" not in facts.derived:
        returns = [clause for clause in last_clauses(facts.tree.query) if isinstance(clause, n.Return)]
        items = [item for clause in returns for item in clause.items if variable_name(item) is None]
        facts.derived["unnamed columns"] = [edge for item in items for edge in (item.start, item.end)]
    return bisect_right(facts.derived["unnamed columns"], offset) % 2 == 1
