"""The state of one pass, and the tables through which its parts call each other."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import Any, TypeVar

from cypherguard.analysis import types as t
from cypherguard.analysis.facts import Facts, Problem
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.analysis.spelling import near_misses
from cypherguard.analysis.types import Type
from cypherguard.syntax import Edit, shown
from cypherguard.syntax import nodes as n
from cypherguard.syntax.errors import Malformed
from cypherguard.syntax.limits import too_complex

MAX_PROBLEMS = 100

F = TypeVar("F", bound=Callable[..., Any])

# By node class. An expression's handler returns its type, a clause's the scope after it, a query's its columns.
HANDLERS: dict[type[n.Node], Callable[..., Any]] = {}


def handles(*classes: type[n.Node]) -> Callable[[F], F]:
    def register(handler: F) -> F:
        HANDLERS.update(dict.fromkeys(classes, handler))
        return handler

    return register


class Analyzer:
    def __init__(self, text: str, version: int) -> None:
        self.text = text
        self.version = version
        self.facts = Facts(text)
        self.uses: list[tuple[n.Variable, Scope]] = []  # each reference, with the scope that binds it
        self.seen: set[str] = set()  # names that some projection has dropped
        # What the outermost clause holds so far: compound label expressions, each with whether colons join it.
        self.label_styles: list[tuple[n.LabelExpression, bool]] = []
        self.old_shortest: list[n.Pattern] = []  # and its shortestPath() and allShortestPaths()
        self.expression_depth = 0  # how many subquery expressions enclose this place
        self.call_depth = 0  # and how many CALL subqueries
        self.when_depth = 0  # and how many branches of a WHEN
        self.in_aggregate = False
        self._budget = 20 * len(text) + 1_000_000

    @property
    def full(self) -> bool:
        """Whether more problems would be dropped. Ask before working out a costly hint."""
        return len(self.facts.problems) >= MAX_PROBLEMS

    @property
    def is_outermost(self) -> bool:
        return not (self.expression_depth or self.call_depth or self.when_depth)

    def problem(
        self, code: str, node: n.Node, message: str, hint: str | None = None, edits: tuple[Edit, ...] = ()
    ) -> None:
        if not self.full:
            self.facts.problems.append(Problem(code, message, node, hint, edits))

    def spend(self, steps: int) -> None:
        """Count work that one short piece of text can cause again and again, so that the whole stays linear."""
        self._budget -= steps
        if self._budget < 0:
            raise Malformed(too_complex())

    def note_dropped(self, scope: Scope) -> None:
        if len(self.seen) < 1_000:  # only for hints
            self.seen.update(scope.names)

    def quote(self, node: n.Node) -> str:
        return shown(self.text[node.start : min(node.end, node.start + 41)])

    def value(self, node: n.Expression, scope: Scope, wanted: int = t.EVERYTHING) -> Type:
        found: Type = HANDLERS[type(node)](self, node, scope)
        self.facts.types[id(node)] = found
        if found.kinds & wanted:
            return found
        self.mismatch(node, found, wanted)
        return t.ANY

    def mismatch(self, node: n.Node, found: Type, wanted: int, hint: str | None = None) -> None:
        if found.kinds == t.LIST and found.item and found.item.kinds & wanted:
            hint = hint or "UNWIND the list, or take its elements in a comprehension."
        message = f"{self.quote(node)} is {t.described(found.kinds)}, where {t.described(wanted)} is needed."
        self.problem("type-mismatch", node, message, hint)

    def condition(self, node: n.Expression, scope: Scope) -> None:
        """An expression that is true or false. Only here can a pattern stand by itself."""
        kind = type(node)
        if kind is n.PatternExpression or kind is n.FunctionCall:
            found = self.facts.types[id(node)] = HANDLERS[kind](self, node, scope, True)
        else:
            found = self.value(node, scope)
        # The server lets a value pass that only may be a list.
        if not found.kinds & t.BOOLEAN and (found.kinds == t.LIST or not found.kinds & t.LIST):
            self.mismatch(node, found, t.BOOLEAN, "Write NOT isEmpty(...)." if found.kinds == t.LIST else None)

    def declare(self, variable: n.Variable, found: Type, scope: Scope) -> None:
        if scope.owner(variable.name):
            self.redeclared(variable)
        scope.names[variable.name] = found

    def redeclared(self, variable: n.Variable, hint: str = "Use another name.") -> None:
        self.problem("redeclared-variable", variable, f"The variable {shown(variable.name)} is already declared.", hint)

    def undefined(self, variable: n.Variable, scope: Scope) -> None:
        if self.full:
            return
        name, hint = variable.name, None
        if name in self.seen:
            hint = "A WITH or RETURN keeps only what it lists, and a subquery sees only what it imports."
        elif near := near_misses(name, islice(scope.visible(), 200)):
            hint = f"Did you mean {shown(near[0])}?"
        self.problem("undefined-variable", variable, f"The variable {shown(name)} is not defined here.", hint)
