"""Which clause may follow which, and which may end a query."""

from __future__ import annotations

from cypherguard.analysis.binder.state import Binder
from cypherguard.syntax import nodes as n

_READING = (n.Match, n.Unwind, n.ProcedureCall, n.Subquery, n.LoadCsv)
# Any of the second can follow any of the first.
_LEAD_FREELY = frozenset({n.Match, n.With, n.Unwind})
_FOLLOW_FREELY = _LEAD_FREELY | {n.Return}

_KEYWORDS: dict[type[n.Clause], str] = {
    n.Subquery: "a CALL that returns rows",
    n.ProcedureCall: "YIELD",
    n.Paging: "ORDER BY, SKIP or LIMIT",
    n.LoadCsv: "LOAD CSV",
}


def check_order(binder: Binder, previous: n.Clause, clause: n.Clause, after_import: bool) -> None:
    if type(clause) in _FOLLOW_FREELY and type(previous) in _LEAD_FREELY:
        return
    if isinstance(previous, (n.Return, n.Finish)):
        hint = "Use WITH to pass rows on, or UNION to join two results."
        binder.report(clause, "clause-order", f"Nothing can follow {_keyword(previous)}.", hint)
    elif type(clause) is n.Use and not (after_import and type(previous) is n.With):
        binder.report(clause, "clause-order", "USE must come first.")
    elif previous.effect == "write" and binder.facts.version == 5 and _reads(clause):
        message = "In Cypher 5, a WITH must stand between a write and a read."
        binder.report(clause, "clause-order", message, "Add WITH *.")
    elif isinstance(previous, n.Command) or isinstance(clause, n.Command):
        _check_listings(binder, previous, clause)


def check_end(binder: Binder, last: n.Clause) -> None:
    """`last` is no RETURN."""
    if isinstance(last, (n.ProcedureCall, n.Show, n.Terminate)) and binder.facts.is_standalone(last):
        return
    if not (last.effect in ("write", "schema", "admin") or type(last) is n.Finish or _is_unit(binder, last)):
        binder.report(last, "clause-order", f"A query cannot end with {_keyword(last)}.", "Add a RETURN.")


def _keyword(clause: n.Clause) -> str:
    return _KEYWORDS.get(type(clause)) or type(clause).__name__.upper()


def _reads(clause: n.Clause) -> bool:
    """A procedure without YIELD may be one that writes."""
    return isinstance(clause, _READING) and not (isinstance(clause, n.ProcedureCall) and not clause.yields)


def _check_listings(binder: Binder, previous: n.Clause, clause: n.Clause) -> None:
    if type(previous) is n.Use:
        return
    for listing in (previous, clause):
        if isinstance(listing, n.Command) and not (
            listing.yields and (listing.yields.items or type(clause) is n.Return)
        ):
            binder.report(listing, "bad-yield", "Beside other clauses, a listing needs a YIELD that names its columns.")
    about_transactions = [
        isinstance(step, n.Command) and str(step.parts[1]).startswith("TRANSACTION") for step in (previous, clause)
    ]
    if binder.facts.version == 5 and not (type(clause) is n.Return or all(about_transactions)):
        message = "In Cypher 5, only RETURN can follow a listing, and nothing can come before it."
        binder.report(clause, "clause-order", message)


def _is_unit(binder: Binder, clause: n.Clause) -> bool:
    """Whether a call adds no columns."""
    if isinstance(clause, n.Subquery):
        return id(clause.query) not in binder.facts.columns and not (clause.transactions and clause.transactions.status)
    return isinstance(clause, n.ProcedureCall) and not clause.yields
