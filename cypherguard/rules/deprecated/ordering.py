"""An ORDER BY or WHERE that repeats a projected expression in a way that Cypher 25 deprecates."""

from __future__ import annotations

from cypherguard.analysis.binder.projections import variable_name
from cypherguard.analysis.binder.state import SCOPED
from cypherguard.rules.base import Context
from cypherguard.rules.deprecated.reporting import target, warn
from cypherguard.syntax import children, shown, walk
from cypherguard.syntax import nodes as n
from cypherguard.syntax.errors import quoted

_WITH_OWN_VARIABLES = tuple(kind for kind in SCOPED if kind is not n.FunctionCall)
_HINT = "Give the expression a new name with AS, and use that name here."


def repeated_items(clause: n.Projection, context: Context) -> None:
    if target(context) != 25 or clause.group_by:
        return
    values = [item.expression for item in clause.order_by]
    values += [clause.where] if isinstance(clause, n.With) and clause.where else []
    if not values or not context.budget.affords(5 * (clause.end - clause.start)):
        return
    items = {item.expression: item for item in clause.items if type(item.expression) is not n.Variable}
    columns = {variable_name(item): item.expression for item in clause.items}
    kept = {name for name, value in columns.items() if type(value) is n.Variable and value.name == name}
    for value in values:
        if value in items:
            if rebound := sorted(_variables(value) & (columns.keys() - kept)):
                message = f"{shown(str(rebound[0]))} is both a column and a variable here, which Cypher 25 deprecates."
                warn(context, value, message, "Give the column another name.")
        elif (part := _repeated_part(value, items, context)) and _variables(part) - kept:
            message = f"Repeating {quoted(context.text, part)} inside a larger expression is deprecated in Cypher 25."
            warn(context, part, message, _HINT)


def _repeated_part(root: n.Expression, items: dict[n.Expression, n.ProjectionItem], context: Context) -> n.Node | None:
    """A part that is also projected, and is neither an aggregate nor a variable's property."""
    kinds = {type(each) for each in items}
    pending = children(root) if not isinstance(root, _WITH_OWN_VARIABLES) else []
    while pending:
        part = pending.pop()
        if type(part) in kinds and not context.budget.affords(5 * (part.end - part.start)):
            return None
        if isinstance(part, n.Expression) and type(part) in kinds and part in items:
            is_plain = type(part) is n.Property and type(part.subject) is n.Variable
            if not is_plain and id(items[part]) not in context.facts.aggregating:
                return part
        elif not isinstance(part, _WITH_OWN_VARIABLES):
            pending += children(part)
    return None


def _variables(root: n.Node) -> set[str]:
    parts = walk(root)
    own = {part.variable.name for part in parts if isinstance(part, n.ListComprehension | n.ListPredicate | n.Reduce)}
    return {part.name for part in parts if type(part) is n.Variable} - own
