"""Names that no longer mean what they meant a clause ago."""

from __future__ import annotations

from cypherguard.analysis.entities import Element
from cypherguard.analysis.facts import branches
from cypherguard.analysis.predicates import conjuncts, tests_of
from cypherguard.rules.base import Context
from cypherguard.rules.logic.shared import mentions, said
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


def _new_nodes(clause: n.Clause, context: Context) -> list[tuple[str, Element]]:
    graph, definitions = context.facts.graphs.get(id(clause)), context.facts.definitions
    named = [
        (each.variable, each) for each, entity in (graph.elements if graph else ()) if each.variable and entity.is_node
    ]
    return [(variable.name, each) for variable, each in named if definitions[id(variable)].syntax is variable]


def matched_afresh(query: n.SingleQuery, context: Context) -> None:
    if len(query.clauses) < 3 or len(context.facts.graphs) < 2:
        return
    earlier: dict[str, tuple[Element, n.Clause]] = {}
    for clause in query.clauses:
        if type(clause) is n.Subquery and earlier:
            _check_imports(clause, earlier, context)
        new = _new_nodes(clause, context)
        for name, element in new:
            if name in earlier and _is_dropped(element, clause, *earlier[name], context):
                message = (
                    f"A WITH has dropped {said(element.variable or element, context)}, "
                    "so here it is a new variable, and not the same node."
                )
                context.report(
                    element, "dropped-variable", message, "List it in each WITH. For another node, use another name."
                )
        earlier.update((name, (element, clause)) for name, element in new)


def _is_dropped(element: Element, clause: n.Clause, before: Element, origin: n.Clause, context: Context) -> bool:
    """A query that repeats the label, or that matches again to compare with an aggregate, means to start afresh."""
    if element.labels or element.properties or not context.budget.affords(clause.end - origin.start):
        return False
    tests = [test for condition in conjuncts(getattr(origin, "where", None)) for test in tests_of(condition)]
    if before.properties or any(
        getattr(test.subject, "subject", None) == before.variable and test.operator == "=" for test in tests
    ):
        return True
    definitions = context.facts.definitions
    used = [definitions.get(id(part)) for part in walk(clause) if type(part) is n.Variable]
    return before.labels is not None and all(each is None or each.is_inside(clause) for each in used)


def _check_imports(clause: n.Subquery, earlier: dict[str, tuple[Element, n.Clause]], context: Context) -> None:
    scope, body = context.facts.scopes[id(clause)], clause.query
    for branch in branches(body) if isinstance(body, n.Union) else (body,):
        for name, element in (each for inner in getattr(branch, "clauses", ()) for each in _new_nodes(inner, context)):
            if (
                name in earlier
                and not element.properties
                and (owner := scope.owner(name))
                and owner.names[name].syntax.start < clause.start
            ):
                message = (
                    f"The subquery does not import {said(element.variable or element, context)}, "
                    "so here it is a new variable, and not the same node."
                )
                context.report(
                    element,
                    "dropped-variable",
                    message,
                    "Import it, as in CALL (n) { ... }. For another node, use another name.",
                )


def blank_nodes(clause: n.Create | n.Merge, context: Context) -> None:
    for _, element in _new_nodes(clause, context) if context.facts.graphs[id(clause)].links else ():
        is_blank = not (element.labels or element.properties)
        if (
            is_blank
            and element.variable
            and context.facts.definitions[id(element.variable)] not in mentions(context).updated
        ):
            is_first = context.facts.scopes[id(clause)].parent is None and clause.start == context.tree.query.start
            if not is_first:
                message = (
                    f"{said(element.variable, context)} is not bound here, "
                    "so this can create a node with no label and no properties."
                )
                context.report(element, "dropped-variable", message, "Use the name of a node that a MATCH has found.")
