"""The state of the binder's pass, and the table through which its parts call each other."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import Any, TypeVar

from cypherguard.analysis.budget import Budget
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.scopes import Definition, VariableScope
from cypherguard.analysis.spelling import near_misses
from cypherguard.diagnostics import Findings
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk

F = TypeVar("F", bound=Callable[..., Any])

# By node class. A clause's binder returns the scope after it, and a query's the scope of its columns.
BINDERS: dict[type[n.Node], Callable[..., Any]] = {}

# The expressions that bind variables, or change where an aggregate may stand. Any other only holds its parts.
SCOPED = (
    *(n.FunctionCall, n.CountStar, n.ListComprehension, n.ListPredicate, n.Reduce),
    *(n.PatternExpression, n.PatternComprehension, n.SubqueryExpression),
)


def binds(*classes: type[n.Node]) -> Callable[[F], F]:
    def register(binder: F) -> F:
        BINDERS.update(dict.fromkeys(classes, binder))
        return binder

    return register


class Binder:
    def __init__(self, facts: Facts, findings: Findings, budget: Budget) -> None:
        self.facts = facts
        self.findings = findings
        self.report = findings.report
        self.budget = budget
        self.uses: list[tuple[n.Variable, VariableScope]] = []  # each reference, with the scope that defines it
        self.expression_depth = 0  # how many subquery expressions enclose this place
        self.call_depth = 0  # and how many CALL subqueries
        self.in_aggregate = False
        self._dropped: set[str] = set()

    def expression(self, root: n.Node | None, scope: VariableScope) -> None:
        """Resolve every variable in `root`."""
        if type(root) is n.Property:
            root = root.subject
        if type(root) is n.Variable:
            self.use(root, scope)
        elif root is not None and type(root) is not n.IntegerLiteral:
            for node in walk(root, SCOPED):
                if type(node) is n.Variable:
                    self.use(node, scope)
                elif type(node) is n.Parameter:
                    self.facts.parameters.append(node)
                elif type(node) in BINDERS:
                    BINDERS[type(node)](self, node, scope)

    def use(self, variable: n.Variable, scope: VariableScope) -> Definition | None:
        name = variable.name
        owner = scope if name in scope.names else scope.owner(name)
        if owner is not None:
            self.uses.append((variable, owner))
            definition = self.facts.definitions[id(variable)] = owner.names[name]
            return definition
        if not (scope.is_open or self.findings.has_enough("undefined-variable")):
            hint = None
            if name in self._dropped:
                hint = "A WITH or RETURN keeps only what it lists, and a subquery sees only what it imports."
            elif near := near_misses(name, [each.name for each in islice(scope.definitions(), 200)], self.budget):
                hint = f"Did you mean {shown(near[0])}?"
            self.report(variable, "undefined-variable", f"The variable {shown(name)} is not defined here.", hint)
        return None

    def define(self, variable: n.Variable, scope: VariableScope, previous: Definition | None = None) -> Definition:
        """A new variable, which may hide one from further out."""
        definition = Definition(variable.name, variable, previous)
        self.facts.definitions[id(variable)] = scope.names[variable.name] = definition
        return definition

    def declare(self, name: str, syntax: n.Node, scope: VariableScope) -> Definition:
        """A new variable, whose name must be free."""
        if scope.owner(name):
            self.redeclared(name, syntax)
        definition = self.facts.definitions[id(syntax)] = scope.names[name] = Definition(name, syntax)
        return definition

    def redeclared(self, name: str, syntax: n.Node, hint: str = "Use another name.") -> None:
        self.report(syntax, "redeclared-variable", f"The variable {shown(name)} is already declared.", hint)

    def note_dropped(self, scope: VariableScope) -> None:
        if len(self._dropped) < 1_000:  # only for hints
            self._dropped.update(scope.names)
