"""WITH and RETURN: the names of their columns, and what their ORDER BY and WHERE can see."""

from __future__ import annotations

from cypherguard.analysis.binder.grouping import check_after_grouping, check_grouping, projected_by
from cypherguard.analysis.binder.state import Binder, binds
from cypherguard.analysis.scopes import Definition, VariableScope
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown
from cypherguard.syntax.errors import quoted


def variable_name(item: n.ProjectionItem) -> str | None:
    """The name of an item that has one. The server calls any other column by the item's text."""
    if item.alias is not None:
        return item.alias.name
    named = item.expression.subject if type(item.expression) is n.MapProjection else item.expression
    return named.name if type(named) is n.Variable else None


@binds(n.With, n.Return)
def projection(binder: Binder, clause: n.With | n.Return, scope: VariableScope, aliased: bool = True) -> VariableScope:
    """`aliased` says whether every item must have a name."""
    facts = binder.facts
    columns = facts.columns[id(clause)] = {}
    items = []  # each with its aggregates and the variables that it uses
    groups = clause.group_by is not None
    may_shadow = scope.parent and (type(clause) is n.With or binder.expression_depth)
    for item in clause.items:
        mark = len(binder.uses)
        aggregates = scope.aggregates = []
        binder.expression(item.expression, scope)
        if aggregates:
            facts.aggregating[id(item)] = aggregates
            groups = True
        items.append((item, aggregates, binder.uses[mark:]))
        name = variable_name(item)
        if name is None:
            name = facts.text[item.start : item.end]
            if aliased:
                message = f"{quoted(facts.text, item)} needs a name here."
                binder.report(item, "missing-alias", message, "Add AS and a name.")
        elif item.alias and may_shadow and scope.is_outer(name) and item.expression != item.alias:
            report_shadowing(binder, item.alias, name, "Use another name.")
        if name in columns:
            binder.report(item, "duplicate-column", f"Two columns are named {shown(name)}.", "Rename one with AS.")
        columns[name] = facts.definitions[id(item)] = Definition(name, item, scope.names.get(name))
    scope.aggregates = None
    if groups:
        facts.aggregating[id(clause)] = []
        check_grouping(binder, clause, scope, columns, items)

    where = clause.where if type(clause) is n.With else None
    if clause.order_by or where:
        _sort_and_filter(binder, clause, where, scope, groups)
    binder.expression(clause.skip, scope)
    binder.expression(clause.limit, scope)
    if not clause.star:
        binder.note_dropped(scope)
        return VariableScope(scope.parent, dict(columns))
    if type(clause) is n.With:
        scope.names.update(columns)
        return scope
    own = [definition for name, definition in scope.names.items() if not scope.is_outer(name)]
    # Only in a subquery expression does `RETURN *` make do with the variables of an outer query.
    if not (own or scope.is_open or (binder.expression_depth and (columns or any(scope.definitions())))):
        binder.report(clause, "undefined-variable", "RETURN * has no variable to return.")
    return with_copies(binder, clause, own, scope)


def with_copies(binder: Binder, clause: n.Projection, starred: list[Definition], scope: VariableScope) -> VariableScope:
    """The columns of a `*` that carries variables from one query into another."""
    binder.budget.spend(5 * len(starred))
    copies = {each.name: Definition(each.name, clause, each) for each in reversed(starred)}
    for name, copy in copies.items():
        copy.is_doubtful = scope.is_doubtful(name)
    columns = binder.facts.columns[id(clause)] = dict(reversed(copies.items())) | binder.facts.columns[id(clause)]
    result = VariableScope(scope.parent, dict(columns))
    result.is_open = scope.is_open
    return result


def report_shadowing(binder: Binder, syntax: n.Node, name: str, hint: str) -> None:
    binder.report(
        syntax, "shadowed-variable", f"{shown(name)} would hide a variable of the query around this one.", hint
    )


def _sort_and_filter(
    binder: Binder, clause: n.Projection, where: n.Expression | None, scope: VariableScope, groups: bool
) -> None:
    """ORDER BY and WHERE see the new columns, and the old variables too unless rows were merged."""
    merges = groups or clause.distinct
    doubts = scope.names.__contains__ if merges and not clause.star else None
    both = VariableScope(scope, binder.facts.columns[id(clause)], doubts)
    projected = None
    for value in (*[item.expression for item in clause.order_by], where):
        if value is None:
            continue
        mark = len(binder.uses)
        aggregates = both.aggregates = [] if groups else None
        binder.expression(value, both)
        if merges:
            old = [variable for variable, owner in binder.uses[mark:] if owner is scope and not clause.star]
            if old or aggregates:
                projected = projected or projected_by(binder, clause)
                anew = binder.facts.version == 25 and value is not where
                check_after_grouping(binder, projected, value, scope, old, aggregates or [], anew)


@binds(n.Paging)
def sort_and_page(binder: Binder, clause: n.Paging | n.Yield, scope: VariableScope) -> VariableScope:
    for item in clause.order_by:
        binder.expression(item.expression, scope)
    binder.expression(clause.skip, scope)
    binder.expression(clause.limit, scope)
    return scope
