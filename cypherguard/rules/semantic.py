from __future__ import annotations

from cypherguard.analysis.catalog import lifecycle
from cypherguard.analysis.constants import constant_integer
from cypherguard.analysis.spelling import near_misses
from cypherguard.diagnostics.codes import CODES
from cypherguard.diagnostics.model import MAX_PER_CODE, Diagnostic
from cypherguard.rules.base import Context, Rule
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk
from cypherguard.syntax.anchors import called_name_extent


class SemanticRule(Rule):
    """The server would compile the statement.

    Scopes, types, aggregation, patterns and the order of clauses are checked for the Cypher version in use. Only what
    the server is sure to reject is an error. When `parameters` is given, each parameter must be in it: EXPLAIN lets a
    missing one pass.

    A name in one of Neo4j's own namespaces, such as `db.` or `coll.`, must exist in some edition. If a plug-in adds one
    there, list its exact name in `Policy.procedures` or `Policy.functions`. So too for a function of another engine,
    which has no namespace.
    """

    name = "semantic"
    codes = CODES[name]

    def visit_Statement(self, _node: n.Statement, context: Context) -> None:
        context.found += _without_listed_functions(context) if context.policy.functions else context.facts.problems
        if context.parameters is not None:
            for name, node in {node.name: node for node in reversed(context.facts.parameters)}.items():
                if name not in context.parameters:
                    context.error(node, "missing-parameter", f"The parameter {shown('$' + name)} has no value.")

    def visit_Projection(self, node: n.Projection | n.Paging, context: Context) -> None:
        if context.parameters is None:
            return
        for value in (node.skip, node.limit):
            if isinstance(value, n.Parameter) and value.name in context.parameters:
                count = constant_integer(value, context.parameters)
                if count is None or count < 0:
                    context.error(
                        value, "bad-paging", f"{shown('$' + value.name)} must be a whole number that is not negative."
                    )

    visit_Paging = visit_Projection

    def visit_ProcedureCall(self, node: n.ProcedureCall, context: Context) -> None:
        if ".".join(node.name) not in context.policy.procedures:
            _check_name("procedure", node, context)

    def visit_FunctionCall(self, node: n.FunctionCall, context: Context) -> None:
        if len(node.name) > 1 and ".".join(node.name) not in context.policy.functions:
            _check_name("function", node, context)


def _without_listed_functions(context: Context) -> list[Diagnostic]:
    problems = context.facts.problems
    unknown = [each for each in problems if each.code == "unknown-function"]
    if not 0 < len(unknown) < MAX_PER_CODE:  # past that many, one that is not listed could have gone unreported
        return problems
    calls = (node for node in walk(context.tree) if isinstance(node, n.FunctionCall) and len(node.name) == 1)
    listed = {call.start for call in calls if call.name[0] in context.policy.functions}
    return [each for each in problems if each.code != "unknown-function" or each.span.start not in listed]


def _check_name(kind: lifecycle.Kind, node: n.ProcedureCall | n.FunctionCall, context: Context) -> None:
    name, stated, code = ".".join(node.name), context.stated_version, f"unknown-{kind}"
    if not lifecycle.is_missing(kind, node.name, [stated] if stated else [25, 5]) or context.has_enough(code):
        return
    message, hint = f"Neo4j has no {kind} {shown(name, 80)}.", None
    if instead := lifecycle.replacement(kind, name):
        message, hint = f"Neo4j no longer has the {kind} {name}().", f"Use {instead}."
    elif not lifecycle.is_missing(kind, node.name, [25, 5]):
        old = lifecycle.deprecation(kind, name, 5)
        message = f"Cypher {stated} has no {kind} {shown(name, 80)}."
        hint = old.advice if old else "Start the query with CYPHER 25, if the server has that version."
    elif near := near_misses(name, lifecycle.built_in_names(kind, stated), context.budget):
        hint = f"Did you mean {near[0]}()?"
    elif not stated and (near := near_misses(name, lifecycle.built_in_names(kind, 25), context.budget)):
        hint = f"Did you mean {near[0]}()? It needs Cypher 25."
    context.error(called_name_extent(context.text, node), code, message, hint)
