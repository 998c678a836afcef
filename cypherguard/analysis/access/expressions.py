"""Follow nodes and relationships through expressions, and report each read of their properties."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable

from cypherguard.analysis.access import values as v
from cypherguard.analysis.access.bindings import Bindings
from cypherguard.analysis.access.functions import OPENING, RESULTS
from cypherguard.analysis.access.secrets import Secrets
from cypherguard.analysis.access.values import Value
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown
from cypherguard.syntax.walker import children

# Elements are compared and sorted by identity. Any expression that is not known here may read all their properties.
_BLIND = (n.Logical, n.Not, n.Comparison, n.Predicate, n.IsNull, n.IsTyped)
_MOST_REPEATS = 2000


class TooInvolved(Exception):
    """Loops within loops would take too long to follow."""


class Expressions(ABC):
    def __init__(self, secrets: Secrets) -> None:
        self.secrets = secrets
        self.guards: set[int] = set()  # the rewrite's own conditions, which may test a hidden property
        self.created: set[int | None] = set()  # the sites of CREATE patterns that bind a new variable
        self._repeats = 0

    @abstractmethod
    def searched(self, patterns: Iterable[n.Pattern], where: n.Expression | None, scope: Bindings) -> Bindings: ...

    @abstractmethod
    def query(self, query: n.Query, scope: Bindings) -> dict[str, Value]: ...

    def each(self, expressions: Iterable[n.Node | str | None], scope: Bindings) -> Value:
        return v.either([self.value(each, scope) for each in expressions if isinstance(each, n.Node)])

    def value(self, node: n.Node, scope: Bindings) -> Value:
        if id(node) in self.guards:
            return v.NOTHING
        match node:
            case n.Variable(name):
                return scope.value(name)
            case n.Property(subject, key) | n.Subscript(subject, n.StringLiteral(key)):
                return self.lookup(node, self.value(subject, scope), key)
            case n.PropertyExists(subject, key):
                self.lookup(node, self.value(subject, scope), key)
            case n.Subscript(subject, index):
                self.value(index, scope)
                whole = self.value(subject, scope)
                if isinstance(index, n.IntegerLiteral):
                    return v.items(whole)
                self.secrets.opened(node, v.itself(whole), "A computed key")
                return v.at(None, whole) | v.items(whole)
            case n.Slice(subject, lower, upper):
                self.each((lower, upper), scope)
                return v.under(v.ITEM, v.items(self.value(subject, scope)))
            case n.ListLiteral(items):
                return v.under(v.ITEM, self.each(items, scope))
            case n.MapLiteral(entries):
                return self.each(entries, scope)
            case n.MapEntry(key, value):
                return v.under(key, self.value(value, scope))
            case n.MapProjection(subject, selectors):
                whole = self.value(subject, scope)
                return v.either([self._selected(item, whole, scope) for item in selectors])
            case n.Arithmetic(operands):  # which joins lists, and appends to them
                return v.under(v.ITEM, v.items(self.each(operands, scope)))
            case n.Case(subject, branches, default):
                self.each((subject, *(test for branch in branches for test in branch.conditions)), scope)
                return self.each((default, *(branch.result for branch in branches)), scope)
            case n.FunctionCall():
                return self._called(node, scope)
            case n.ListComprehension() | n.ListPredicate() | n.Reduce():
                return self._looped(node, scope)
            case n.PatternExpression(pattern) if pattern.shortest:
                found = self.searched([pattern.replace(variable=n.Variable(""))], None, scope.nested()).value("")
                return found if pattern.shortest == "shortestPath" else v.under(v.ITEM, found)
            case n.PatternExpression(pattern):
                self.searched([pattern], None, scope.nested())
            case n.PatternComprehension(pattern, where, projection):
                return v.under(v.ITEM, self.value(projection, self.searched([pattern], where, scope.nested())))
            case n.SubqueryExpression(kind, query):
                columns = self.query(query, scope.nested())
                return v.under(v.ITEM, v.either(columns.values())) if kind == "COLLECT" else v.NOTHING
            case n.HasLabels(subject, labels):
                self.each((subject, labels), scope)
            case _:
                parts = self.each(children(node), scope)
                if not isinstance(node, _BLIND):
                    self.secrets.opened(node, v.anywhere(parts), "This expression")
        return v.NOTHING

    def lookup(self, syntax: n.Node, whole: Value, key: str) -> Value:
        self.secrets.read(syntax, v.itself(whole), key)
        return v.at(key, whole)

    def _selected(self, item: n.PropertySelector | n.MapEntry | n.Variable, whole: Value, scope: Bindings) -> Value:
        if isinstance(item, n.Variable):
            return v.under(item.name, self.value(item, scope))
        if isinstance(item, n.MapEntry):
            return self.value(item, scope)
        if item.key is not None:
            return v.under(item.key, self.lookup(item, whole, item.key))
        self.secrets.opened(item, v.itself(whole), "`.*`")
        return RESULTS["properties"](whole)

    def _called(self, call: n.FunctionCall, scope: Bindings) -> Value:
        spelt, given = ".".join(call.name), self.each(call.arguments, scope)
        name = spelt.lower() if spelt.isascii() else spelt
        if name not in RESULTS or name in OPENING:
            self.secrets.opened(
                call, v.itself(given) if name in OPENING else v.anywhere(given), shown(f"{spelt}()", 80)
            )
        return RESULTS.get(name, v.scattered)(given)

    def _looped(self, loop: n.ListComprehension | n.ListPredicate | n.Reduce, scope: Bindings) -> Value:
        item = v.items(self.value(loop.source, scope))
        inner = scope.binding({loop.variable.name: item})
        if not isinstance(loop, n.Reduce):
            self.each([loop.where], inner)
            if isinstance(loop, n.ListPredicate):
                return v.NOTHING
            return v.under(v.ITEM, self.value(loop.projection, inner) if loop.projection else item)
        total = self.value(loop.initial, scope)
        while True:
            same_name = item if loop.accumulator == loop.variable else v.NOTHING
            step = inner.binding({loop.accumulator.name: total | same_name})
            self.each([loop.condition], step)
            if (more := self.value(loop.step, step)) <= total:
                return v.NOTHING if loop.condition else total
            total |= more
            self._repeats += len(total)
            if self._repeats > _MOST_REPEATS:
                raise TooInvolved
