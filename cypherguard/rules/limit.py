from __future__ import annotations

from cypherguard.analysis import catalog
from cypherguard.analysis.constants import constant_integer
from cypherguard.analysis.rows import Exit, exits
from cypherguard.diagnostics import Edit, Fix
from cypherguard.diagnostics.codes import CODES
from cypherguard.rules.base import Context, Rule
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_name


class LimitRule(Rule):
    """Every branch returns at most `Policy.max_limit` rows: it ends in such a LIMIT, or the text proves the bound.

    A bound comes from an earlier LIMIT, an aggregation without grouping keys, a list of known length or the `k` of a
    vector search. It carries through projections, filters, bounded subqueries and grouping by what was bounded.

    A LIMIT binds to one branch of a UNION or WHEN. `LIMIT $n` is judged by `parameters`. A query that only aggregates
    needs none, and is faster without: a LIMIT can stop the server from answering a count from its statistics.

    `Policy(require_limit=False)` turns the rule off. Its fixes are unsafe, because they drop rows.
    """

    name = "limit"
    codes = CODES[name]

    def visit_Statement(self, node: n.Statement, context: Context) -> None:
        if not context.policy.require_limit:
            return
        query = node.query
        last = query.clauses[-1] if type(query) is n.SingleQuery else None
        limit = last.limit if type(last) is n.Return else None
        if type(limit) is n.IntegerLiteral and limit.value <= context.policy.max_limit:
            return  # the usual case needs no counting
        for way_out in exits(context.facts, context.parameters, context.budget):
            if way_out.rows > context.policy.max_limit:
                _check(way_out, context)


def _check(way_out: Exit, context: Context) -> None:
    clause, most = way_out.clause, context.policy.max_limit
    lead = _lead_in(clause, context)
    if lead is None:
        return
    paged = clause.yields if isinstance(clause, n.Command) else clause
    limit = paged.limit if isinstance(paged, (n.Return, n.Yield)) else None
    if way_out.repeated:
        message = "After NEXT, a WHEN runs once for each row, so no LIMIT inside it bounds the result."
        context.error(clause, "missing-limit", message, f"End with NEXT RETURN * LIMIT {most}.")
    elif limit is None:
        fix = Fix((Edit(clause.end, clause.end, f"{lead}LIMIT {most}"),), safe=False) if lead else None
        hint = f"Add LIMIT {most} or less." if lead == " " else f"End with YIELD, RETURN and LIMIT {most} or less."
        context.error(clause, "missing-limit", f"This {_returner(clause)} has no LIMIT.", hint, fix)
    elif (count := constant_integer(limit, context.parameters)) is None or count < 0:
        hint = "Write a whole number, or give the parameter's value."
        context.error(limit, "unknown-limit", "This LIMIT is not known to be a number of rows.", hint)
    elif count > most:
        gap = " " * context.text[limit.start - 1].isalnum()
        fix = Fix(
            (Edit(limit.start, limit.end, f"{gap}{most}" + " " * context.text[limit.end : limit.end + 1].isalnum()),),
            safe=False,
        )
        shown = count if count < 10**20 else "this large"
        context.error(
            limit,
            "limit-too-high",
            f"A LIMIT of {shown} is above the maximum of {most}.",
            f"Write LIMIT {most} or less.",
            fix,
        )


def _returner(clause: n.Clause) -> str:
    return "RETURN" if isinstance(clause, n.Return) else "CALL" if isinstance(clause, n.ProcedureCall) else "command"


def _lead_in(clause: n.Clause, context: Context) -> str | None:
    """What goes between a last clause and its LIMIT. Empty if that is not known; None if the clause returns no rows."""
    if isinstance(clause, n.Return):
        return " "
    if isinstance(clause, n.Command):
        if clause.parts[0] not in ("SHOW", "TERMINATE"):
            return None
        return "" if clause.where or not clause.yields else " RETURN * "
    if not isinstance(clause, n.ProcedureCall):
        return None
    if clause.yields and clause.yields.items:
        return "" if clause.arguments is None else " RETURN * "
    procedure = catalog.procedure(".".join(clause.name), context.version)
    if not context.facts.is_standalone(clause) or (procedure and not procedure.columns):
        return None
    if procedure is None or clause.yields or (clause.arguments is None and procedure.arguments):
        return ""
    columns = ", ".join(map(quote_name, procedure.columns))
    return f"{'()' * (clause.arguments is None)} YIELD {columns} RETURN {columns} "
