"""MATCH, and patterns inside expressions."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.semantics.analyzer import Analyzer, handles
from cypherguard.analysis.semantics.expressions import lookup
from cypherguard.analysis.semantics.patterns import match_patterns
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk


@handles(n.Match)
def match(an: Analyzer, clause: n.Match, scope: Scope) -> Scope:
    # What an OPTIONAL MATCH demands of a bound variable holds only inside it.
    inner = Scope(scope) if clause.optional else scope
    if clause.search and clause.search.score:
        an.declare(clause.search.score, t.A_FLOAT, inner)
    binder = match_patterns(an, clause.patterns, clause.where, inner)
    if binder.quantified:
        _check_repetitions(an, clause)
    if clause.search:
        _search(an, clause, clause.search, inner, binder.fresh)
    for hint in clause.hints:
        subjects = [an.value(variable, inner, t.ENTITY) for variable in hint.variables]
        if hint.label:
            _check_hinted_label(an, clause, hint.label)
            an.facts.labels.append((hint.label, subjects[0].entity.is_node if subjects[0].entity else None))
        for key in hint.properties:
            lookup(an, subjects[0], key, hint)
    if clause.mode or len(clause.patterns) > 1:
        _check_modes(an, clause)
    if clause.optional:
        scope.names.update({name: value for name, value in inner.names.items() if not scope.owner(name)})
    return scope


def _check_repetitions(an: Analyzer, clause: n.Match) -> None:
    for part in walk(clause, skip=n.Query):
        if isinstance(part, n.RelationshipPattern) and part.length:
            message = "`*` and a quantifier cannot stand in one clause."
            an.problem("invalid-pattern", part, message, "Write -[...]->{1,3} for both.")


def _check_hinted_label(an: Analyzer, clause: n.Match, label: n.Label) -> None:
    an.spend(clause.end - clause.start)
    if not any(label in walk(root) for root in (*clause.patterns, clause.where) if root):
        message = f"The hint names {shown(label.name)}, and the rest of its MATCH does not."
        an.problem("invalid-pattern", label, message, "Drop the hint.")


def _check_modes(an: Analyzer, clause: n.Match) -> None:
    modes = {pattern.mode for pattern in clause.patterns} - {None}
    if len(modes) > 1 or (modes - {"WALK"} and clause.mode == "REPEATABLE ELEMENTS"):
        an.problem("invalid-pattern", clause, "These path and match modes cannot stand in one MATCH.")
    elif clause.mode and an.version == 5:
        an.problem("invalid-pattern", clause, f"Cypher 5 has no {clause.mode}.", "Start the query with CYPHER 25.")
    elif clause.mode == "REPEATABLE ELEMENTS":
        for part in (part for pattern in clause.patterns for part in walk(pattern, skip=n.Expression)):
            if isinstance(part, n.Repetition) and part.upper is None:
                an.problem("invalid-pattern", part, "With REPEATABLE ELEMENTS every repetition needs an upper bound.")
    elif len(clause.patterns) > 1:
        for selector in (pattern.selector for pattern in clause.patterns):
            if selector and selector.kind != "ALL":
                an.problem("invalid-pattern", selector, "A pattern with a selector must be alone in its MATCH.")


def _search(an: Analyzer, clause: n.Match, search: n.Search, scope: Scope, bound: dict[str, Type]) -> None:
    an.value(search.variable, scope, t.ENTITY)
    for value in (search.index, search.value, search.analyzer, search.skip, search.limit):
        if isinstance(value, n.Expression):
            an.value(value, scope)
    if search.where:
        an.condition(search.where, scope)
    if isinstance(search.index, n.Parameter):
        an.problem("invalid-pattern", search.index, "SEARCH takes the name of its index, not a parameter.")
    elif search.kind == "FULLTEXT":
        an.problem("invalid-pattern", search, "SEARCH takes only a vector index.", "Call db.index.fulltext.queryNodes.")
    elif [name for name, value in bound.items() if value.kinds != t.PATH] != [search.variable.name]:
        an.problem("invalid-pattern", clause, "A MATCH with SEARCH binds only the variable that is searched for.")


@handles(n.PatternExpression)
def pattern_expression(an: Analyzer, node: n.PatternExpression, scope: Scope, as_condition: bool = False) -> Type:
    pattern = node.pattern
    for element in pattern.elements:
        variable = getattr(element, "variable", None)
        if variable and not scope.owner(variable.name) and not scope.is_open:
            message = f"A pattern in an expression cannot introduce the variable {shown(variable.name)}."
            an.problem("undefined-variable", variable, message, "Leave the name out, or write EXISTS { ... }.")
        elif pattern.shortest and not variable and isinstance(element, n.NodePattern):
            an.problem("invalid-pattern", element, f"In an expression, {pattern.shortest}() needs bound nodes.")
    match_patterns(an, (pattern,), None, Scope(scope))
    if pattern.shortest:
        return Type(t.PATH) if pattern.shortest == "shortestPath" else t.list_of(Type(t.PATH))
    if not as_condition:
        hint = "Write EXISTS { ... }, COUNT { ... } or a pattern comprehension."
        an.problem("pattern-as-value", node, "A pattern can be a condition, but not a value.", hint)
    return t.ANY


@handles(n.PatternComprehension)
def pattern_comprehension(an: Analyzer, node: n.PatternComprehension, scope: Scope) -> Type:
    inner = Scope(scope)
    match_patterns(an, (node.pattern,), node.where, inner)
    return t.list_of(an.value(node.projection, inner))
