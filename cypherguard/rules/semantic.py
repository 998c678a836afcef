from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from cypherguard.analysis.constants import constant_integer
from cypherguard.diagnostics import Fix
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
    codes: ClassVar[Mapping[str, str]] = {
        "undefined-variable": "The variable was never bound, or is out of scope here.",
        "redeclared-variable": "The name is already bound.",
        "shadowed-variable": "A subquery rebinds a name of the query around it.",
        "variable-kind": "One name stands for a node and for something else.",
        "type-mismatch": "The value cannot have a type that fits here.",
        "unknown-function": "No built-in function has this name.",
        "wrong-arguments": "A function or procedure cannot be called this way.",
        "misplaced-aggregate": "An aggregate stands outside WITH and RETURN, or inside another.",
        "implicit-grouping": "A value beside an aggregate is not a grouping key.",
        "missing-alias": "An expression needs AS and a name.",
        "duplicate-column": "Two columns have one name.",
        "column-mismatch": "The branches of a UNION or WHEN return different columns.",
        "clause-order": "A clause cannot follow this one, or cannot end the query.",
        "pattern-as-value": "A pattern is used where a value is needed.",
        "invalid-pattern": "The clause does not take this form of pattern.",
        "invalid-labels": "The label expression mixes old and new forms, or is empty.",
        "invalid-subquery": "The subquery imports, returns or writes in a way that it cannot.",
        "bad-paging": "SKIP or LIMIT is not a fixed whole number of zero or more.",
        "bad-yield": "YIELD is missing, or names a column that is not there.",
        "missing-parameter": "`parameters` has no value of this name.",
    }

    def visit_Statement(self, _node: n.Statement, context: Context) -> None:
        for code, message, syntax, hint, edits in context.facts.problems:
            context.error(syntax, code, message, hint, Fix(edits, safe=True) if edits else None)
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
