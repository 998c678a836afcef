"""How variables pass between queries that combine and nest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cypherguard.analysis.binder.order import check_end, check_order
from cypherguard.analysis.binder.projections import projection, report_shadowing, with_copies
from cypherguard.analysis.binder.state import BINDERS, Binder, binds
from cypherguard.analysis.facts import branches, last_clauses
from cypherguard.analysis.scopes import Definition, VariableScope
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk

# What a query returns. None if it does not end in RETURN.
Columns = VariableScope | None


class Place(NamedTuple):
    """What the surroundings ask of a query."""

    aliased: bool = False  # its columns need names
    open_ended: bool = False  # it may end in any clause
    counted: bool = False  # but the branches of a UNION in it may not
    in_union: bool = False
    importable: VariableScope | None = None  # a leading WITH imports from here


def query(binder: Binder, node: n.Query, scope: VariableScope, place: Place) -> Columns:
    columns: Columns = BINDERS[type(node)](binder, node, scope, place)
    if columns is not None:
        binder.facts.columns[id(node)] = dict(columns.names)
    return columns


@binds(n.SingleQuery)
def single_query(binder: Binder, node: n.SingleQuery, scope: VariableScope, place: Place) -> Columns:
    clauses = node.clauses
    first = clauses[1] if type(clauses[0]) is n.Use and len(clauses) > 1 else clauses[0]
    previous: n.Clause | None = None
    for clause in clauses:
        binder.facts.scopes[id(clause)] = scope
        if type(clause) is n.Return:
            scope = projection(binder, clause, scope, place.aliased)
        elif place.importable and clause is first and type(clause) is n.With:
            scope = _importing_with(binder, clause, scope, place.importable)
        elif place.importable and type(clause) is n.Use:
            BINDERS[n.Use](binder, clause, VariableScope(place.importable, scope.names))
        else:
            scope = BINDERS[type(clause)](binder, clause, scope)
        if type(clause) is n.Subquery and clause.transactions:
            _check_batching(binder, clause, node, place)
        if previous is not None:
            check_order(binder, previous, clause, previous is clauses[0] and place.importable is not None)
        previous = clause
    if binder.facts.version == 5 and node is not binder.facts.tree.query:
        for listing in (clause for clause in clauses if isinstance(clause, n.Command)):
            binder.report(listing, "clause-order", "In Cypher 5, a listing cannot stand in a UNION or a subquery.")
    if type(clauses[-1]) is n.Return:
        return scope
    if not place.open_ended:
        check_end(binder, clauses[-1])
    return None


def _everything_from(outer: VariableScope) -> VariableScope:
    """What `*` imports into a subquery. Neo4j 5 leaves out the variables that came from further outside."""
    return VariableScope(outer, doubts=outer.is_outer)


def _importing_with(binder: Binder, clause: n.With, scope: VariableScope, outer: VariableScope) -> VariableScope:
    """The first WITH of `CALL { ... }` without parentheses."""
    binder.budget.spend(clause.end - clause.start)
    parts = [part for item in clause.items for part in walk(item.expression)]
    looped = {
        part.variable.name for part in parts if isinstance(part, (n.ListComprehension, n.ListPredicate, n.Reduce))
    }
    mentioned = {part.name for part in parts if isinstance(part, n.Variable)} - looped
    if not clause.star and not any(outer.owner(name) or outer.is_open for name in mentioned):
        return projection(binder, clause, scope)
    plain = all(type(item.expression) is n.Variable and item.alias in (None, item.expression) for item in clause.items)
    if not plain or clause.distinct or clause.order_by or clause.skip or clause.limit or clause.where:
        hint = "Write CALL (a, b) { ... }, or do the rest in a second WITH."
        binder.report(clause, "invalid-subquery", "A WITH that imports variables can only list them.", hint)
    imported = projection(binder, clause, source := _everything_from(outer))
    if clause.star:
        imported = with_copies(binder, clause, list(outer.definitions()), source)
    imported.parent = None
    return imported


def _same_columns(binder: Binder, node: n.Query, results: Sequence[tuple[n.Query, Columns]], joiner: str) -> Columns:
    first = results[0][1]
    returned = [columns for _, columns in results if columns is not None]
    for branch, columns in results[1:] if not any(columns.is_open for columns in returned) else ():
        if (columns and columns.names.keys()) != (first and first.names.keys()):
            names = ", ".join(map(shown, list(first.names)[:10])) if first else None
            hint = names and f"The first returns {names}. Name them with AS."
            binder.report(branch, "column-mismatch", f"Every branch of {joiner} must return the same columns.", hint)
    joined = VariableScope()
    for columns in returned:
        joined.is_open |= columns.is_open
        for name, definition in columns.names.items():
            joined.names.setdefault(name, Definition(name, node)).is_doubtful |= definition.is_doubtful
    return joined if returned else None


@binds(n.Union)
def union(binder: Binder, node: n.Union, scope: VariableScope, place: Place) -> Columns:
    binder.budget.spend(len(scope.names) * len(node.branches))
    inner = place._replace(in_union=True, open_ended=place.open_ended and not place.counted)
    results = [(branch, query(binder, branch, scope.copy(), inner)) for branch in node.branches]
    return _same_columns(binder, node, results, "a UNION")


@binds(n.Conditional)
def conditional(binder: Binder, node: n.Conditional, scope: VariableScope, _place: Place) -> Columns:
    for branch in node.branches:
        binder.expression(branch.condition, scope)
    results = [(body, query(binder, body, VariableScope(scope), Place(aliased=True))) for body in branches(node)]
    return _same_columns(binder, node, results, "a WHEN")


@binds(n.Block)
def block(binder: Binder, node: n.Block, scope: VariableScope, place: Place) -> Columns:
    if node.use:
        BINDERS[n.Use](binder, node.use, scope)
    return query(binder, node.query, scope, place._replace(aliased=place.aliased or not place.open_ended))


@binds(n.Next)
def next_(binder: Binder, node: n.Next, scope: VariableScope, place: Place) -> Columns:
    outer, importable = scope.parent, place.importable
    for step in node.steps[:-1]:
        columns = query(binder, step, scope, Place(aliased=True, importable=importable))
        for name in columns.names if columns else ():
            if outer and outer.owner(name):
                report_shadowing(binder, step, name, "Use another name, or leave it out: it stays in scope.")
        scope, importable = VariableScope(outer, columns.names if columns else None), None
        scope.is_open |= bool(columns and columns.is_open)
    return query(binder, node.steps[-1], scope, place._replace(importable=None))


@binds(n.Subquery)
def subquery(binder: Binder, clause: n.Subquery, scope: VariableScope) -> VariableScope:
    place = Place(aliased=True, importable=scope if clause.imports is None else None)
    if clause.imports is None:
        inner = VariableScope()
        if isinstance(clause.query, (n.Conditional, n.Next)):
            message = "WHEN and NEXT need a CALL with parentheses."
            binder.report(clause, "invalid-subquery", message, "Write CALL () { ... }.")
    elif clause.star:
        inner = VariableScope(_everything_from(scope))
    else:
        imported = {each.name: binder.use(each, scope) or Definition(each.name, each) for each in clause.imports}
        doubtful = {name for name in imported if scope.owner(name) and scope.is_doubtful(name)}
        inner = VariableScope(VariableScope(VariableScope(None, imported), doubts=doubtful.__contains__))
    if not clause.star:
        binder.note_dropped(scope)
    binder.call_depth += 1
    columns = query(binder, clause.query, inner, place)
    binder.call_depth -= 1
    if clause.transactions:
        _in_transactions(binder, clause.transactions, scope)
    if columns is not None:
        scope.is_open |= columns.is_open
        for name, definition in columns.names.items():
            if scope.owner(name):
                message = f"The subquery returns {shown(name)}, which is already declared outside it."
                binder.report(clause, "redeclared-variable", message, "Return it under another name, or not at all.")
            scope.names[name] = definition
    return scope


def _check_batching(binder: Binder, clause: n.Subquery, around: n.SingleQuery, place: Place) -> None:
    if place.in_union or binder.call_depth or binder.expression_depth:
        binder.report(clause, "invalid-subquery", "IN TRANSACTIONS cannot stand in a UNION or in another subquery.")
    elif next((other.start for other in around.clauses[:100] if other.effect == "write"), clause.start) < clause.start:
        binder.report(clause, "invalid-subquery", "IN TRANSACTIONS cannot follow a write.")


def _in_transactions(binder: Binder, node: n.InTransactions, scope: VariableScope) -> None:
    for part in node.parts:
        if not isinstance(part, str):
            binder.expression(part, scope)
    if node.status:
        binder.declare(node.status.name, node.status, scope)
        if "CONTINUE" not in node.parts and "BREAK" not in node.parts:
            binder.report(node, "invalid-subquery", "REPORT STATUS needs ON ERROR CONTINUE or BREAK.")


@binds(n.SubqueryExpression)
def subquery_expression(binder: Binder, node: n.SubqueryExpression, scope: VariableScope) -> None:
    in_aggregate, binder.in_aggregate = binder.in_aggregate, False
    counted = node.kind == "COUNT" and isinstance(node.query, n.Union) and node.query.distinct
    binder.expression_depth += 1
    columns = query(binder, node.query, VariableScope(scope), Place(open_ended=True, counted=counted))
    binder.expression_depth -= 1
    binder.in_aggregate = in_aggregate
    for part in walk(node.query, skip=(n.Expression, n.Pattern)):
        finishes = type(part) is n.Finish and part.end == node.query.end
        if finishes or (isinstance(part, n.Clause) and part.effect == "write"):
            binder.report(part, "invalid-subquery", f"{node.kind} {{ ... }} can only read.", "Use a CALL subquery.")
    if node.kind == "COLLECT":
        starred = any(type(last) is n.Return and last.star for last in last_clauses(node.query))
        if columns is None or len(columns.names) != 1 or starred:
            binder.report(node, "invalid-subquery", "COLLECT { ... } must return exactly one column, and not `*`.")
