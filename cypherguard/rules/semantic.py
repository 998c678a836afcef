from __future__ import annotations

from cypherguard.analysis.constants import constant_integer
from cypherguard.diagnostics.codes import CODES
from cypherguard.rules.base import Context, Rule
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown


class SemanticRule(Rule):
    """The server would compile the statement.

    Scopes, types, aggregation, patterns and the order of clauses are checked for the Cypher version in use. Only what
    the server is sure to reject is an error. When `parameters` is given, each parameter must be in it: EXPLAIN lets a
    missing one pass.
    """

    name = "semantic"
    codes = CODES[name]

    def visit_Statement(self, _node: n.Statement, context: Context) -> None:
        context.found += context.facts.problems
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
