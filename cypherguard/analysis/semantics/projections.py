"""WITH and RETURN, and the other clauses that reshape rows."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.constants import constant_integer
from cypherguard.analysis.rows import column_name
from cypherguard.analysis.semantics.analyzer import Analyzer, handles
from cypherguard.analysis.semantics.grouping import check_after_grouping, check_grouping, projected_by
from cypherguard.analysis.semantics.labels import narrow
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk


@handles(n.With, n.Return)
def projection(an: Analyzer, clause: n.With | n.Return, scope: Scope, aliased: bool = True) -> Scope:
    """`aliased` says whether every item must bind a variable."""
    columns: dict[str, Type] = {}
    items = []  # each with its aggregates and the variables that it uses
    groups = clause.group_by is not None
    for item in clause.items:
        mark = len(an.uses)
        aggregates = scope.aggregates = []
        value = an.value(item.expression, scope)
        if aggregates:
            an.facts.aggregating.add(id(item))
            groups = True
        items.append((item, aggregates, an.uses[mark:]))
        name = column_name(item)
        if name is None:
            name = an.text[item.start : item.end]
            if aliased:
                an.problem("missing-alias", item, f"{an.quote(item)} needs a name here.", "Add AS and a name.")
        elif (
            item.alias
            and scope.parent
            and scope.is_outer(name)
            and item.expression != item.alias
            and _shadows(an, clause)
        ):
            message = f"{shown(name)} would hide a variable of the query around this one."
            an.problem("shadowed-variable", item.alias, message, "Use another name.")
        if name in columns:
            an.problem("duplicate-column", item, f"Two columns are named {shown(name)}.", "Rename one with AS.")
        columns[name] = value
    scope.aggregates = None
    if groups:
        check_grouping(an, clause, scope, columns, items)

    where = clause.where if type(clause) is n.With else None
    if clause.order_by or where:
        _sort_and_filter(an, clause, where, Scope(scope, columns), groups)
    paging_values(an, clause, scope)
    if clause.star:
        if type(clause) is n.Return and not (scope.is_open or _star_finds_any(an, scope, columns)):
            an.problem("undefined-variable", clause, "RETURN * has no variable to return.")
        if type(clause) is n.Return and scope.parent:  # the variables of an outer query are not returned
            an.spend(len(scope.names))
            scope.names = {name: value for name, value in scope.names.items() if not scope.is_outer(name)}
        scope.names.update(columns)
        return scope
    an.note_dropped(scope)
    return Scope(scope.parent, columns)


def _star_finds_any(an: Analyzer, scope: Scope, columns: dict[str, Type]) -> bool:
    """Only in a subquery expression does `RETURN *` make do with the variables of an outer query."""
    if an.expression_depth:
        return bool(columns) or next(scope.visible(), None) is not None
    return any(not scope.is_outer(name) for name in scope.names)


def _shadows(an: Analyzer, clause: n.Projection) -> bool:
    return type(clause) is n.With or an.expression_depth > 0


def _sort_and_filter(an: Analyzer, clause: n.Projection, where: n.Expression | None, both: Scope, groups: bool) -> None:
    """ORDER BY and WHERE see the new columns, and the old variables too unless rows were merged."""
    if where is not None:
        columns = both.names
        both.names = dict(columns)
        narrow(an, where, both)
        columns.update({name: both.names[name] for name in columns})
    projected = None
    for value in (*[item.expression for item in clause.order_by], where):
        if value is None:
            continue
        mark = len(an.uses)
        aggregates = both.aggregates = [] if groups else None
        (an.condition if value is where else an.value)(value, both)
        if groups or clause.distinct:
            old = [variable for variable, owner in an.uses[mark:] if owner is both.parent and not clause.star]
            if old or aggregates:
                projected = projected or projected_by(an, clause)
                check_after_grouping(
                    an, projected, value, both, old, aggregates or [], an.version == 25 and value is not where
                )


def paging_values(an: Analyzer, clause: n.Projection | n.Paging | n.Yield, scope: Scope) -> None:
    for keyword, value in (("SKIP", clause.skip), ("LIMIT", clause.limit)):
        if value is None or (type(value) is n.IntegerLiteral and 0 <= value.value < 2**63):
            continue
        mark = len(an.uses)
        found = an.value(value, scope)
        if any(owner is scope.owner(variable.name) for variable, owner in an.uses[mark:]):
            an.problem("bad-paging", value, f"{keyword} cannot depend on a variable.", "Use a number or a parameter.")
        elif any(isinstance(part, (n.Pattern, n.Query)) for part in walk(value, skip=(n.Pattern, n.Query))):
            an.problem("bad-paging", value, f"{keyword} cannot hold a pattern or a subquery.")
        elif found is t.NULL or not found.kinds & t.INTEGER or (constant_integer(value) or 0) < 0:
            an.problem("bad-paging", value, f"{keyword} takes a whole number that is not negative.")


@handles(n.Paging)
def paging(an: Analyzer, clause: n.Paging | n.Yield, scope: Scope) -> Scope:
    for item in clause.order_by:
        an.value(item.expression, scope)
    paging_values(an, clause, scope)
    return scope


@handles(n.Filter)
def filter_(an: Analyzer, clause: n.Filter, scope: Scope) -> Scope:
    narrow(an, clause.condition, scope)
    an.condition(clause.condition, scope)
    return scope


@handles(n.Let)
def let(an: Analyzer, clause: n.Let, scope: Scope) -> Scope:
    for item, value in [(item, an.value(item.expression, scope)) for item in clause.items]:
        assert item.alias is not None
        an.declare(item.alias, value, scope)
    return scope


@handles(n.Unwind)
def unwind(an: Analyzer, clause: n.Unwind, scope: Scope) -> Scope:
    an.declare(clause.variable, an.value(clause.source, scope).item or t.ANY, scope)
    return scope


@handles(n.LoadCsv)
def load_csv(an: Analyzer, clause: n.LoadCsv, scope: Scope) -> Scope:
    an.value(clause.source, scope, t.STRING)
    an.declare(clause.variable, Type(t.MAP) if clause.headers else t.list_of(t.A_STRING), scope)
    return scope


@handles(n.Use, n.Finish)
def use(an: Analyzer, clause: n.Use | n.Finish, scope: Scope) -> Scope:
    if isinstance(clause, n.Use) and isinstance(clause.graph, n.Expression):
        an.value(clause.graph, scope)
    return scope
