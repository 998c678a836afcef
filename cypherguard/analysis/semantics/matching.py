"""What only MATCH has: hints, modes and SEARCH."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.entities import PatternGraph, selects
from cypherguard.analysis.semantics.checker import TypeCheck
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk


def check_match(check: TypeCheck, clause: n.Match, graph: PatternGraph) -> None:
    for link in graph.links:
        if link.syntax.quantifier:
            _check_repetitions(check, clause)
            break
    if graph.paths:
        _check_path_uses(check, graph)
    if clause.search:
        _search(check, clause, clause.search, graph)
    for hint in clause.hints:
        subjects = [check.visit(variable, t.ENTITY) for variable in hint.variables]
        if hint.label:
            _check_hinted_label(check, clause, hint.label)
            check.facts.labels.append((hint.label, subjects[0].entity.is_node if subjects[0].entity else None))
        for key in hint.properties:
            check.property(subjects[0], key, hint)
    if clause.mode or len(clause.patterns) > 1:
        _check_modes(check, clause)


def _check_repetitions(check: TypeCheck, clause: n.Match) -> None:
    for part in walk(clause, skip=n.Query):
        if isinstance(part, n.RelationshipPattern) and part.length:
            message = "`*` and a quantifier cannot stand in one clause."
            check.report(part, "invalid-pattern", message, "Write -[...]->{1,3} for both.")


def _check_path_uses(check: TypeCheck, graph: PatternGraph) -> None:
    """A path is not complete while a repeated or parenthesized part of its clause is matched."""
    hops = [element for element, _ in graph.elements if type(element) is n.RelationshipPattern and element.quantifier]
    for part in (*graph.parenthesized, *hops):
        check.budget.spend(part.end - part.start)
        for variable in walk(part):
            definition = check.facts.definitions.get(id(variable))
            if definition and definition in graph.paths and not definition.is_inside(part):
                message = f"The path {shown(definition.name)} cannot be used inside a quantified or parenthesized path."
                check.report(variable, "undefined-variable", message, "Test it in the WHERE of the MATCH.")


def _check_hinted_label(check: TypeCheck, clause: n.Match, label: n.Label) -> None:
    check.budget.spend(clause.end - clause.start)
    if not any(label in walk(root) for root in (*clause.patterns, clause.where) if root):
        message = f"The hint names {shown(label.name)}, and the rest of its MATCH does not."
        check.report(label, "invalid-pattern", message, "Drop the hint.")


def _check_modes(check: TypeCheck, clause: n.Match) -> None:
    modes = {pattern.mode for pattern in clause.patterns} - {None}
    if len(modes) > 1 or (modes - {"WALK"} and clause.mode == "REPEATABLE ELEMENTS"):
        check.report(clause, "invalid-pattern", "These path and match modes cannot stand in one MATCH.")
    elif clause.mode and check.version == 5:
        check.report(clause, "invalid-pattern", f"Cypher 5 has no {clause.mode}.", "Start the query with CYPHER 25.")
    elif clause.mode == "REPEATABLE ELEMENTS":
        for part in (part for pattern in clause.patterns for part in walk(pattern, skip=n.Expression)):
            if isinstance(part, n.Repetition) and part.upper is None:
                check.report(part, "invalid-pattern", "With REPEATABLE ELEMENTS every repetition needs an upper bound.")
    elif len(clause.patterns) > 1:
        for pattern in filter(selects, clause.patterns):
            message = "A pattern with a selector must be alone in its MATCH."
            check.report(pattern.selector or pattern, "invalid-pattern", message)


def _search(check: TypeCheck, clause: n.Match, search: n.Search, graph: PatternGraph) -> None:
    check.visit(search.variable, t.ENTITY)
    for value in (search.index, search.analyzer, search.skip):
        if isinstance(value, n.Expression):
            check.visit(value)
    sought = check.visit(search.value, t.LIST | t.VECTOR if search.kind == "VECTOR" else t.EVERYTHING)
    if sought.kinds == t.LIST and sought.item and not sought.item.kinds & t.NUMBER:
        check.report(search.value, "type-mismatch", "SEARCH takes a vector or a list of numbers.")
    check.check_count("LIMIT", search.limit)
    if search.where:
        check.boolean(search.where)
        _check_search_filter(check, search.where)
    if isinstance(search.index, n.Parameter):
        check.report(search.index, "invalid-pattern", "SEARCH takes the name of its index, not a parameter.")
    elif search.kind == "FULLTEXT":
        check.report(
            search, "invalid-pattern", "SEARCH takes only a vector index.", "Call db.index.fulltext.queryNodes."
        )
    elif [definition.name for definition in (*graph.singles, *graph.lists)] != [search.variable.name]:
        check.report(clause, "invalid-pattern", "A MATCH with SEARCH binds only the variable that is searched for.")


def _check_search_filter(check: TypeCheck, condition: n.Expression) -> None:
    match condition:
        case n.Logical("AND", operands):
            for operand in operands:
                _check_search_filter(check, operand)
        case n.Logical() | n.Comparison(_, ["<>"]) | n.Predicate("STARTS WITH" | "ENDS WITH" | "CONTAINS" | "=~"):
            message = "The WHERE of a SEARCH takes only exact values and ranges, joined by AND."
            check.report(condition, "invalid-pattern", message, "Use IN, or filter in the WHERE of the MATCH.")
