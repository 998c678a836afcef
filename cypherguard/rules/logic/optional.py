"""OPTIONAL MATCH: the rows that it keeps, and the clauses that lose them again."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.predicates import conjuncts, tests_of
from cypherguard.rules.base import Context
from cypherguard.rules.logic.shared import grain, said
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk


def match(clause: n.Match, context: Context) -> None:
    if clause.optional:
        for condition in conjuncts(clause.where):
            _own_condition(clause, condition, context)
    elif context.facts.has_optional and (rows := (flow := grain(context)).before.get(id(clause))):
        for definition in context.facts.graphs[id(clause)].singles:
            if not definition.is_inside(clause) and rows.is_optional(flow.values.get(definition, flow.unknown)):
                message = (
                    f"This MATCH drops the rows where {shown(definition.name)} is null, "
                    "so it undoes the OPTIONAL MATCH."
                )
                hint = "Make it a part of the optional pattern, or write OPTIONAL MATCH here too."
                context.report(clause.patterns[0], "optional-match", message, hint)
                return


def _own_condition(clause: n.Match, condition: n.Expression, context: Context) -> None:
    if not context.budget.affords(condition.end - condition.start):
        return
    definitions, parts = context.facts.definitions, walk(condition)
    used = [definitions[id(part)] for part in parts if type(part) is n.Variable and id(part) in definitions]
    own = [each for each in used if each.is_inside(clause) and not each.is_inside(condition)]
    if own and type(condition) is n.IsNull and type(condition.subject) is n.Variable and not condition.negated:
        message = (
            "This WHERE is a part of the optional pattern, so nothing matches, and every row comes back with nulls."
        )
        context.report(
            condition, "optional-match", message, "Put WITH * before the WHERE, or write WHERE NOT EXISTS { ... }."
        )
    elif (
        not own
        and any(not each.is_inside(condition) for each in used)
        and any(_reads_graph(part, context) for part in parts)
    ):
        message = "This WHERE is a part of the optional pattern, so it drops no row: a row that fails it gets nulls."
        context.report(
            condition, "optional-match", message, "To drop rows, move the condition before the OPTIONAL MATCH."
        )


def _reads_graph(node: n.Node, context: Context) -> bool:
    is_stored = type(node) is n.Property and context.facts.types.get(id(node.subject), t.ANY).entity is not None
    return is_stored or type(node) is n.Pattern


def tested_for_null(node: n.IsNull, context: Context) -> None:
    if node.negated or type(node.subject) is not n.Variable or not context.facts.types[id(node.subject)].entity:
        return
    if grain(context).value(node.subject).is_matched:
        message = f"{said(node.subject, context)} comes from a plain MATCH, so it is never null."
        context.report(node, "never-true", message, "To find what lacks a pattern, write WHERE NOT EXISTS { ... }.")


def filtered(clause: n.With, context: Context) -> None:
    if not (clause.where and context.facts.has_optional) or id(clause) in context.facts.aggregating:
        return
    flow = grain(context)
    for condition in conjuncts(clause.where):
        rows = flow.conditions.get(id(condition))
        for test in tests_of(condition) if rows and type(condition) is not n.Case else ():
            if type(test.subject) is n.Property and rows and rows.is_optional(flow.value(test.subject)):
                message = (
                    f"This condition drops the rows where {said(test.subject.subject, context)} is null, "
                    "so it undoes the OPTIONAL MATCH."
                )
                context.report(
                    condition, "optional-match", message, "To keep them, move it to the WHERE of the OPTIONAL MATCH."
                )


def collected(call: n.FunctionCall, context: Context) -> None:
    if type(entry := call.arguments[0]) is not n.MapLiteral or not context.facts.has_optional:
        return
    flow = grain(context)
    read = [value for each in entry.entries if (value := flow.value(each.value)).parts]
    if read and all(value.optional for value in read):
        message = "Where the OPTIONAL MATCH finds nothing, this collects one map of nulls, and not an empty list."
        context.report(
            call, "optional-match", message, "Collect a map projection, as in collect(n {.name}): it is null when n is."
        )
