"""Rows that an UNWIND or an early LIMIT drops."""

from __future__ import annotations

from cypherguard.analysis.constants import constant_integer
from cypherguard.analysis.grain import Part, Rows
from cypherguard.rules.base import Context
from cypherguard.rules.logic.shared import function_name, grain, said
from cypherguard.syntax import nodes as n

_SMALLEST_SAMPLE = 100  # a larger LIMIT without an order is taken to be a sample, drawn on purpose
_KEEP_THEM = "To keep them, unwind CASE WHEN size(list) > 0 THEN list ELSE [null] END."


def unwound(clause: n.Unwind, context: Context) -> None:
    if context.facts.has_optional and function_name(context.stored.source(clause.source)) == "collect":
        flow = grain(context)
        if (rows := flow.before.get(id(clause))) and rows.is_optional(flow.value(clause.source)):
            message = "This list is empty where the OPTIONAL MATCH finds nothing, and UNWIND drops those rows."
            context.report(clause, "lost-rows", message, _KEEP_THEM)


def counted_items(call: n.FunctionCall, keys: frozenset[Part], rows: Rows, context: Context) -> bool:
    """Items are counted for each owner of the list, and an owner without items is gone."""
    flow = grain(context)
    for clause in rows.unwound:
        profile, owners = context.stored.values(clause.source), flow.value(clause.source).parts
        counts_items = id(clause) in flow.value(call).parts and id(clause) not in keys
        if profile and (profile.missing or profile.shortest == 0) and counts_items and owners and owners <= keys:
            message = (
                f"{said(clause.source, context)} is sometimes missing or empty. UNWIND drops those rows, "
                "so they get no 0."
            )
            context.report(clause, "lost-rows", message, "Count the items with size(coalesce(list, [])).")
            return True
    return False


def limited_early(query: n.SingleQuery, context: Context) -> None:
    is_ordered = False
    for clause, after in zip(query.clauses, query.clauses[1:], strict=False):
        is_ordered = bool(getattr(clause, "order_by", None)) or is_ordered or type(clause) is n.ProcedureCall
        if not isinstance(clause, (n.With, n.Paging)) or clause.limit is None:
            continue
        if type(clause) is n.With and clause.where:
            message = "The WHERE of a WITH comes after its LIMIT, so it sees only those rows, and fewer may be left."
            context.report(clause.limit, "lost-rows", message, "Filter in a WITH of its own, before the LIMIT.")
        elif (
            not is_ordered
            and 1 < (constant_integer(clause.limit) or 0) < _SMALLEST_SAMPLE
            and _needs_all(after, query, context)
        ):
            message = (
                "This LIMIT has no ORDER BY, so it keeps arbitrary rows, and the rest of the query sees only those."
            )
            context.report(
                clause.limit, "lost-rows", message, "Filter, aggregate and sort first, and put the LIMIT last."
            )


def _needs_all(after: n.Clause, query: n.SingleQuery, context: Context) -> bool:
    """Whether the next clause filters or sums up the rows, or the result is ranked."""
    if isinstance(after, n.Filter) or (type(after) is n.With and after.where):
        return True
    if isinstance(after, n.Projection) and after.items and not after.star:
        sums_up = all(id(item) in context.facts.aggregating for item in after.items)
        if sums_up and not any(function_name(item.expression) == "collect" for item in after.items):
            return True
    ranked = [
        each for each in (after, query.clauses[-1]) if isinstance(each, (n.Projection, n.Paging)) and each.order_by
    ]
    return any(each.limit or each.order_by[0].descending for each in ranked)
