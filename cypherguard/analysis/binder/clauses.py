"""The variables that each clause uses and defines. WITH and RETURN are in `projections`."""

from __future__ import annotations

from cypherguard.analysis.binder.patterns import Paths, bind_patterns
from cypherguard.analysis.binder.projections import sort_and_page
from cypherguard.analysis.binder.state import BINDERS, Binder, binds
from cypherguard.analysis.entities import PatternGraph
from cypherguard.analysis.scopes import Definition, VariableScope
from cypherguard.syntax import children, shown, walk
from cypherguard.syntax import nodes as n


@binds(n.Filter, n.Use, n.Finish, n.Set, n.Remove, n.Delete)
def plain(binder: Binder, clause: n.Clause, scope: VariableScope) -> VariableScope:
    """A clause that defines nothing."""
    for part in children(clause):
        binder.expression(part, scope)
    return scope


@binds(n.Match)
def match(binder: Binder, clause: n.Match, scope: VariableScope) -> VariableScope:
    search = clause.search
    binder.facts.has_optional |= clause.optional
    if search and search.score:
        binder.declare(search.score.name, search.score, scope)
    bind_patterns(binder, clause, clause.patterns, clause.where, scope)
    for part in (*children(search), *clause.hints) if search else clause.hints:
        if not (search and part is search.score):
            binder.expression(part, scope)
    return scope


@binds(n.Unwind, n.LoadCsv)
def unwind(binder: Binder, clause: n.Unwind | n.LoadCsv, scope: VariableScope) -> VariableScope:
    binder.expression(clause.source, scope)
    binder.declare(clause.variable.name, clause.variable, scope)
    return scope


@binds(n.Let)
def let(binder: Binder, clause: n.Let, scope: VariableScope) -> VariableScope:
    for item in clause.items:
        binder.expression(item.expression, scope)
    for item in clause.items:
        assert item.alias is not None
        binder.facts.definitions[id(item)] = binder.declare(item.alias.name, item.alias, scope)
    return scope


@binds(n.ProcedureCall)
def procedure_call(binder: Binder, clause: n.ProcedureCall, scope: VariableScope) -> VariableScope:
    for argument in clause.arguments or ():
        binder.expression(argument, scope)
    if clause.yields:
        _yields(binder, clause.yields, scope)
    return scope


@binds(n.SchemaCommand, n.AdminCommand, n.Show, n.Terminate)
def command(binder: Binder, clause: n.Command, scope: VariableScope) -> VariableScope:
    for part in clause.parts:
        if isinstance(part, n.Expression) and isinstance(clause, (n.Show, n.Terminate)):
            binder.expression(part, scope)
        elif isinstance(part, n.Expression):
            binder.facts.parameters += [inner for inner in walk(part) if isinstance(inner, n.Parameter)]
    if clause.where:
        columns = VariableScope(scope)
        columns.is_open = True
        binder.expression(clause.where, columns)
    if clause.yields:
        _yields(binder, clause.yields, scope)
    return scope


def _yields(binder: Binder, yields: n.Yield, scope: VariableScope) -> None:
    scope.is_open |= not yields.items
    for item in yields.items:
        name = item.alias.name if item.alias else item.column
        binder.facts.definitions[id(item)] = binder.declare(name, item.alias or item, scope)
    # A listing sorts and filters by the columns' own names too.
    renamed = [item for item in yields.items if item.alias and not scope.owner(item.column)]
    inner = VariableScope(scope, {item.column: Definition(item.column, item) for item in renamed})
    sort_and_page(binder, yields, inner)
    binder.expression(yields.where, inner)


@binds(n.Create)
def create(binder: Binder, clause: n.Create, scope: VariableScope) -> VariableScope:
    _make(binder, clause, clause.keyword, clause.patterns, scope)
    return scope


@binds(n.Merge)
def merge(binder: Binder, clause: n.Merge, scope: VariableScope) -> VariableScope:
    _make(binder, clause, "MERGE", (clause.pattern,), scope)
    for action in clause.actions:
        plain(binder, action.update, scope)
    return scope


def _make(
    binder: Binder, clause: n.Clause, keyword: str, patterns: tuple[n.Pattern, ...], scope: VariableScope
) -> None:
    paths = Paths(binder, clause, PatternGraph(patterns, None))
    made: dict[str, n.Pattern] = {}  # each new variable, and the pattern that makes it
    for pattern in patterns:
        for element in pattern.elements:
            if isinstance(element, n.ParenthesizedPath) or not (variable := element.variable):
                continue
            is_bare_node = isinstance(element, n.NodePattern) and not (element.labels or element.properties)
            if variable.name not in made and not scope.owner(variable.name):
                made[variable.name] = pattern
            elif not is_bare_node or len(pattern.elements) == 1:
                binder.redeclared(variable.name, variable, f"{keyword} can only join a bound node. Change it with SET.")
        paths.add(pattern, scope)
    mark = len(binder.uses)
    paths.finish()
    for variable, owner in binder.uses[mark:]:
        maker = made.get(variable.name) if owner is scope else None
        # Cypher 5 still lets one pattern of a CREATE use another, and a MERGE use itself.
        is_strict = binder.facts.version == 25 or keyword == "INSERT"
        if maker and (is_strict or (keyword == "CREATE" and maker.start <= variable.start < maker.end)):
            message = f"{shown(variable.name)} is made by this {keyword}, so its properties cannot use it."
            binder.report(variable, "undefined-variable", message, "Make it in an earlier clause.")


@binds(n.Foreach)
def foreach(binder: Binder, clause: n.Foreach, scope: VariableScope) -> VariableScope:
    binder.expression(clause.source, scope)
    binder.define(clause.variable, inner := VariableScope(scope))
    for step in clause.clauses:
        if step.effect != "write":
            hint = "Use UNWIND or a CALL subquery."
            binder.report(step, "clause-order", "FOREACH holds only clauses that write.", hint)
        binder.facts.scopes[id(step)] = inner
        inner = BINDERS[type(step)](binder, step, inner)
    return scope
