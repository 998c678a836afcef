"""Aggregates, and the expressions that have variables of their own."""

from __future__ import annotations

from cypherguard.analysis import catalog
from cypherguard.analysis.binder.patterns import bind_patterns
from cypherguard.analysis.binder.state import Binder, binds
from cypherguard.analysis.scopes import VariableScope
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown
from cypherguard.syntax.errors import quoted


@binds(n.CountStar)
def aggregate(binder: Binder, node: n.Expression, scope: VariableScope) -> None:
    if scope.aggregates is not None:
        scope.aggregates.append(node)
    elif binder.in_aggregate:
        hint = "Work out the inner one in a WITH."
        binder.report(node, "misplaced-aggregate", "An aggregate cannot hold another.", hint)
    else:
        message = f"The aggregate {quoted(binder.facts.text, node)} cannot stand here."
        binder.report(node, "misplaced-aggregate", message, "Aggregate in a WITH, and use its alias here.")


@binds(n.FunctionCall)
def call(binder: Binder, node: n.FunctionCall, scope: VariableScope) -> None:
    function = catalog.resolve(node.name, binder.facts.version)
    around = scope.aggregates, binder.in_aggregate
    if function and function.aggregating:
        aggregate(binder, node, scope)
        scope.aggregates, binder.in_aggregate = None, True
    elif function and function.name == "rand" and binder.in_aggregate:
        binder.report(node, "misplaced-aggregate", "An aggregate cannot hold rand().", "Draw the number in a WITH.")
    for argument in node.arguments:
        if type(argument) is n.PatternExpression and counts_pattern(node, function):
            bind_patterns(binder, argument, (argument.pattern,), None, VariableScope(scope))
        else:
            binder.expression(argument, scope)
    scope.aggregates, binder.in_aggregate = around


def counts_pattern(node: n.FunctionCall, function: catalog.Function | None) -> bool:
    """`size(pattern)`, which Neo4j 5 removed. Its fix is COUNT { ... }, where a pattern may bind new variables."""
    if function is None or function.name not in ("size", "length") or len(node.arguments) != 1:
        return False
    return isinstance(node.arguments[0], n.PatternExpression) and not node.arguments[0].pattern.shortest


@binds(n.ListComprehension, n.ListPredicate)
def loop(binder: Binder, node: n.ListComprehension | n.ListPredicate, scope: VariableScope) -> None:
    binder.expression(node.source, scope)
    binder.define(node.variable, inner := VariableScope(scope))
    binder.expression(node.where, inner)
    if isinstance(node, n.ListComprehension):
        binder.expression(node.projection, inner)


@binds(n.Reduce)
def reduce(binder: Binder, node: n.Reduce, scope: VariableScope) -> None:
    binder.expression(node.initial, scope)
    binder.expression(node.source, scope)
    binder.define(node.variable, inner := VariableScope(scope))
    binder.define(node.accumulator, inner, inner.names.get(node.accumulator.name))
    binder.expression(node.step, inner)
    binder.expression(node.condition, inner)


@binds(n.PatternExpression)
def pattern_expression(binder: Binder, node: n.PatternExpression, scope: VariableScope) -> None:
    for element in node.pattern.elements:
        variable = getattr(element, "variable", None)
        if variable and not scope.owner(variable.name) and not scope.is_open:
            message = f"A pattern in an expression cannot introduce the variable {shown(variable.name)}."
            binder.report(variable, "undefined-variable", message, "Leave the name out, or write EXISTS { ... }.")
    bind_patterns(binder, node, (node.pattern,), None, VariableScope(scope))


@binds(n.PatternComprehension)
def pattern_comprehension(binder: Binder, node: n.PatternComprehension, scope: VariableScope) -> None:
    bind_patterns(binder, node, (node.pattern,), node.where, inner := VariableScope(scope))
    binder.expression(node.projection, inner)
