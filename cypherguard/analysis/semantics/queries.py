"""How clauses follow each other, and how queries combine and nest."""

from __future__ import annotations

from typing import NamedTuple

from cypherguard.analysis import types as t
from cypherguard.analysis.rows import RowCounter, returns_rows
from cypherguard.analysis.semantics.analyzer import HANDLERS, Analyzer, handles
from cypherguard.analysis.semantics.mixing import check_mixing
from cypherguard.analysis.semantics.procedures import procedure_call
from cypherguard.analysis.semantics.projections import projection, use
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk

# What a query returns. None if it does not end in RETURN.
Columns = Scope | None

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


class Place(NamedTuple):
    """What the surroundings ask of a query."""

    top: bool = False  # it is the whole statement
    aliased: bool = False  # its columns need names
    open_ended: bool = False  # it may end in any clause
    counted: bool = False  # but the branches of a UNION in it may not
    in_union: bool = False
    importable: Scope | None = None  # a leading WITH imports from here


def query(an: Analyzer, node: n.Query, scope: Scope, place: Place) -> Columns:
    columns: Columns = HANDLERS[type(node)](an, node, scope, place)
    return columns


@handles(n.SingleQuery)
def single_query(an: Analyzer, node: n.SingleQuery, scope: Scope, place: Place) -> Columns:
    clauses = node.clauses
    last = clauses[-1]
    body = clauses[1:] if type(clauses[0]) is n.Use and len(clauses) > 1 else clauses
    alone = place.top and len(body) == 1
    previous: n.Clause | None = None
    for clause in clauses:
        kind = type(clause)
        if kind is n.Return:
            scope = projection(an, clause, scope, place.aliased)  # type: ignore[arg-type]
        elif place.importable and clause is body[0] and isinstance(clause, n.With):
            scope = _importing_with(an, clause, scope, place.importable)
        elif kind is n.ProcedureCall:
            scope = procedure_call(an, clause, scope, alone)  # type: ignore[arg-type]
        elif type(clause) is n.Subquery and clause.transactions:
            _check_batching(an, clause, node, place)
            scope = subquery(an, clause, scope)
        elif kind is n.Use and place.importable:
            use(an, clause, Scope(place.importable, scope.names))  # type: ignore[arg-type]
        else:
            scope = HANDLERS[kind](an, clause, scope)
        if (an.label_styles or an.old_shortest) and an.is_outermost:
            check_mixing(an, [clause])
        if previous is not None and (kind not in _FOLLOW_FREELY or type(previous) not in _LEAD_FREELY):
            _check_order(an, previous, clause, previous is clauses[0] and place.importable is not None)
        previous = clause
    if type(last) is n.Return:
        return scope
    if not place.open_ended and not _can_end(last, alone):
        an.problem("clause-order", last, f"A query cannot end with {_keyword(last)}.", "Add a RETURN.")
    return None


def _keyword(clause: n.Clause) -> str:
    return _KEYWORDS.get(type(clause)) or type(clause).__name__.upper()


def _check_order(an: Analyzer, previous: n.Clause, clause: n.Clause, after_import: bool) -> None:
    if isinstance(previous, (n.Return, n.Finish)):
        hint = "Use WITH to pass rows on, or UNION to join two results."
        an.problem("clause-order", clause, f"Nothing can follow {_keyword(previous)}.", hint)
    elif type(clause) is n.Use and not (after_import and type(previous) is n.With):
        an.problem("clause-order", clause, "USE must come first.")
    elif previous.effect == "write" and an.version == 5 and _reads(clause):
        an.problem("clause-order", clause, "In Cypher 5, a WITH must stand between a write and a read.", "Add WITH *.")
    elif isinstance(previous, n.Command) or isinstance(clause, n.Command):
        _check_listings(an, previous, clause)


def _reads(clause: n.Clause) -> bool:
    """A procedure without YIELD may be one that writes."""
    return isinstance(clause, _READING) and not (isinstance(clause, n.ProcedureCall) and not clause.yields)


def _check_listings(an: Analyzer, previous: n.Clause, clause: n.Clause) -> None:
    if type(previous) is n.Use:
        return
    for listing in (previous, clause):
        if isinstance(listing, n.Command) and not (
            listing.yields and (listing.yields.items or type(clause) is n.Return)
        ):
            an.problem("bad-yield", listing, "Beside other clauses, a listing needs a YIELD that names its columns.")
    about_transactions = [
        isinstance(step, n.Command) and str(step.parts[1]).startswith("TRANSACTION") for step in (previous, clause)
    ]
    if an.version == 5 and not (type(clause) is n.Return or all(about_transactions)):
        an.problem(
            "clause-order", clause, "In Cypher 5, only RETURN can follow a listing, and nothing can come before it."
        )


def _can_end(last: n.Clause, alone: bool) -> bool:
    if isinstance(last, (n.ProcedureCall, n.Show, n.Terminate)) and alone:
        return True
    return last.effect in ("write", "schema", "admin") or type(last) is n.Finish or _is_unit(last)


def _is_unit(clause: n.Clause) -> bool:
    """Whether a call adds no columns."""
    if isinstance(clause, n.Subquery):
        return not returns_rows(clause.query) and not (clause.transactions and clause.transactions.status)
    return isinstance(clause, n.ProcedureCall) and not clause.yields


def _importing_with(an: Analyzer, clause: n.With, scope: Scope, outer: Scope) -> Scope:
    """The first WITH of `CALL { ... }` without parentheses."""
    source = Scope(None, {name: outer.get(name) or t.ANY for name in outer.visible()}) if clause.star else Scope(outer)
    source.is_open = outer.is_open
    an.spend(len(source.names) + clause.end - clause.start)
    parts = [part for item in clause.items for part in walk(item.expression)]
    looped = {
        part.variable.name for part in parts if isinstance(part, (n.ListComprehension, n.ListPredicate, n.Reduce))
    }
    mentioned = {part.name for part in parts if isinstance(part, n.Variable)} - looped
    if not clause.star and not any(outer.owner(name) or outer.is_open for name in mentioned):
        return projection(an, clause, scope)
    plain = all(type(item.expression) is n.Variable and item.alias in (None, item.expression) for item in clause.items)
    if not plain or clause.distinct or clause.order_by or clause.skip or clause.limit or clause.where:
        hint = "Write CALL (a, b) { ... }, or do the rest in a second WITH."
        an.problem("invalid-subquery", clause, "A WITH that imports variables can only list them.", hint)
    imported = projection(an, clause, source)
    imported.parent = None
    return imported


def _same_columns(an: Analyzer, branches: list[tuple[n.Query, Columns]], joiner: str) -> Columns:
    first = branches[0][1]
    results = [columns for _, columns in branches if columns is not None]
    if any(columns.is_open for columns in results):
        return next(columns for columns in results if columns.is_open)
    for branch, columns in branches[1:]:
        if (columns and columns.names.keys()) != (first and first.names.keys()):
            hint = (
                f"The first returns {', '.join(map(shown, list(first.names)[:10]))}. Name them with AS."
                if first
                else None
            )
            an.problem("column-mismatch", branch, f"Every branch of {joiner} must return the same columns.", hint)
    options: dict[str, list[Type]] = {}
    for columns in results:
        for name, value in columns.names.items():
            options.setdefault(name, []).append(value)
    return Scope(None, {name: t.either(values) for name, values in options.items()}) if results else None


@handles(n.Union)
def union(an: Analyzer, node: n.Union, scope: Scope, place: Place) -> Columns:
    an.spend(len(scope.names) * len(node.branches))
    inner = place._replace(top=False, in_union=True, open_ended=place.open_ended and not place.counted)
    return _same_columns(an, [(branch, query(an, branch, scope.copy(), inner)) for branch in node.branches], "a UNION")


@handles(n.Conditional)
def conditional(an: Analyzer, node: n.Conditional, scope: Scope, place: Place) -> Columns:
    for branch in node.branches:
        an.condition(branch.condition, scope)
    if an.is_outermost:
        check_mixing(an, [branch.condition for branch in node.branches])
    bodies = [*(branch.query for branch in node.branches), *([node.default] if node.default else [])]
    inner = Place(aliased=True)
    an.when_depth += 1
    results = [(body, query(an, body, Scope(scope), inner)) for body in bodies]
    an.when_depth -= 1
    if an.is_outermost:
        check_mixing(an, bodies)
    return _same_columns(an, results, "a WHEN")


@handles(n.Block)
def block(an: Analyzer, node: n.Block, scope: Scope, place: Place) -> Columns:
    if node.use:
        use(an, node.use, scope)
    return query(an, node.query, scope, place._replace(top=False, aliased=place.aliased or not place.open_ended))


@handles(n.Next)
def next_(an: Analyzer, node: n.Next, scope: Scope, place: Place) -> Columns:
    outer = scope.parent
    for step in node.steps[:-1]:
        columns = query(
            an, step, scope, Place(aliased=True, importable=place.importable if step is node.steps[0] else None)
        )
        for name in columns.names if columns else ():
            if outer and outer.owner(name):
                message = f"{shown(name)} would hide a variable of the query around this one."
                an.problem("shadowed-variable", step, message, "Use another name, or leave it out: it stays in scope.")
        scope = Scope(outer, columns.names if columns else None)
        scope.is_open |= bool(columns and columns.is_open)
    return query(an, node.steps[-1], scope, place._replace(top=False, importable=None))


@handles(n.Subquery)
def subquery(an: Analyzer, clause: n.Subquery, scope: Scope) -> Scope:
    if clause.imports is None:
        inner, place = Scope(), Place(aliased=True, importable=scope)
        if isinstance(clause.query, (n.Conditional, n.Next)):
            an.problem(
                "invalid-subquery", clause, "WHEN and NEXT need a CALL with parentheses.", "Write CALL () { ... }."
            )
    else:
        imported = scope if clause.star else Scope(None, {name.name: an.value(name, scope) for name in clause.imports})
        inner, place = Scope(imported), Place(aliased=True)
    if not clause.star:
        an.note_dropped(scope)
    an.call_depth += 1
    columns = query(an, clause.query, inner, place)
    an.call_depth -= 1
    if clause.transactions:
        _in_transactions(an, clause.transactions, scope)
    if columns is None:
        return scope
    scope.is_open |= columns.is_open
    an.spend(len(columns.names))
    for name, value in columns.names.items():
        if scope.owner(name):
            message = f"The subquery returns {shown(name)}, which is already declared outside it."
            an.problem("redeclared-variable", clause, message, "Return it under another name, or not at all.")
        scope.names[name] = value
    return scope


def _check_batching(an: Analyzer, clause: n.Subquery, around: n.SingleQuery, place: Place) -> None:
    if place.in_union or an.call_depth or an.expression_depth:
        an.problem("invalid-subquery", clause, "IN TRANSACTIONS cannot stand in a UNION or in another subquery.")
    elif next((other.start for other in around.clauses[:100] if other.effect == "write"), clause.start) < clause.start:
        an.problem("invalid-subquery", clause, "IN TRANSACTIONS cannot follow a write.")


def _in_transactions(an: Analyzer, node: n.InTransactions, scope: Scope) -> None:
    for part in node.parts:
        if not isinstance(part, str):
            an.value(part, scope)
    if node.status:
        an.declare(node.status, Type(t.MAP), scope)
        if "CONTINUE" not in node.parts and "BREAK" not in node.parts:
            an.problem("invalid-subquery", node, "REPORT STATUS needs ON ERROR CONTINUE or BREAK.")


@handles(n.SubqueryExpression)
def subquery_expression(an: Analyzer, node: n.SubqueryExpression, scope: Scope) -> Type:
    in_aggregate, an.in_aggregate = an.in_aggregate, False
    an.expression_depth += 1
    columns = query(
        an,
        node.query,
        Scope(scope),
        Place(
            open_ended=True, counted=node.kind == "COUNT" and isinstance(node.query, n.Union) and node.query.distinct
        ),
    )
    an.expression_depth -= 1
    an.in_aggregate = in_aggregate
    for part in walk(node.query, skip=(n.Expression, n.Pattern)):
        if isinstance(part, n.Clause) and (
            part.effect == "write" or (type(part) is n.Finish and part.end == node.query.end)
        ):
            an.problem("invalid-subquery", part, f"{node.kind} {{ ... }} can only read.", "Use a CALL subquery.")
    if node.kind != "COLLECT":
        return t.A_BOOLEAN if node.kind == "EXISTS" else t.AN_INTEGER
    if columns is None or len(columns.names) != 1 or _returns_star(an, node.query):
        an.problem("invalid-subquery", node, "COLLECT { ... } must return exactly one column, and not `*`.")
        return t.list_of(t.ANY)
    return t.list_of(next(iter(columns.names.values())).loosened())


def _returns_star(an: Analyzer, node: n.Query) -> bool:
    return any(type(way.clause) is n.Return and way.clause.star for way in RowCounter(an.facts, None).exits(node))
