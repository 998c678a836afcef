"""What the text knows and the plan does not: how long lists are, and how often expressions loop.

To the planner every `UNWIND` gives ten rows and every expression is free.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from cypherguard.database.plan import magnitudes as m
from cypherguard.database.plan.magnitudes import ENTITY, UNKNOWN, Magnitude
from cypherguard.syntax import children, walk
from cypherguard.syntax import nodes as n

Scope = dict[str, Magnitude]

_SUBQUERIES = (n.SubqueryExpression, n.PatternComprehension, n.PatternExpression)
# Inside these, a subquery is evaluated as part of the expression and gets no operators of its own.
_CONCEALING = (n.Case, n.InterpolatedString, n.Slice, n.Subscript, n.ListComprehension, n.ListPredicate, n.Reduce)
_CONCEALING_FUNCTIONS = frozenset({"coalesce", "head"})
_AGGREGATES = frozenset({"collect", "collect_list", "count", "sum", "avg", "min", "max"})
_SAME_SIZE = frozenset({"coalesce", "min", "max", "avg", "tointeger", "tointegerornull", "tofloat", "tofloatornull"})
_ROUNDING = frozenset({"abs", "ceil", "ceiling", "floor", "round"})


class Group(NamedTuple):
    """The rows that enter one run of an aggregation, and the groups that leave it."""

    rows: float
    groups: float


class Loop(NamedTuple):
    """`steps` are taken for each row of the operator whose details hold `trace`."""

    node: n.Node
    trace: str
    steps: float


class Nested(NamedTuple):
    """A subquery in an expression, which runs `times` for each row."""

    node: n.Expression
    times: float
    scope: Scope
    concealed: bool


class Sizes:
    """One pass over a query, in the order of its clauses. `groups` comes from the plan, by column name."""

    def __init__(self, query: n.Query, parameters: Mapping[str, Magnitude], groups: Mapping[str, Group]) -> None:
        self.unwinds: list[tuple[str, float]] = []
        self.loops: list[Loop] = []
        self.nested: list[Nested] = []
        self.uses_groups = False
        self._parameters, self._groups = parameters, groups
        self._column, self._grouped = "", False
        self._concealed = self._trying = False
        self.columns = self._query(query, {})

    def constant(self, expression: n.Expression) -> float | None:
        """The value of a SKIP or a LIMIT."""
        value = self._value(expression, {}, 0)
        return value.number if value.exact else None

    def _query(self, query: n.Node, outer: Scope) -> Scope:
        """The columns that `query` returns."""
        if isinstance(query, n.SingleQuery):
            scope = dict(outer)
            for clause in query.clauses:
                columns = self._clause(clause, scope)
            return columns if isinstance(query.clauses[-1], n.Return) else {}
        if isinstance(query, n.Next):
            columns = {}
            for step in query.steps:
                columns = self._query(step, outer | columns)
            return columns
        branches = []
        for part in children(query):
            if isinstance(part, n.Query | n.When):
                branches.append(self._query(part, outer))
            else:
                self._value(part, outer, 1)
        return {name: m.largest(each.get(name, UNKNOWN) for each in branches) for each in branches for name in each}

    def _clause(self, clause: n.Clause, scope: Scope, times: float = 1) -> Scope:
        """Bind the clause's variables in `scope`, and return the columns that it projects."""
        columns: Scope = {}
        match clause:
            case n.Unwind():
                source = self._value(clause.source, scope, times)
                self.unwinds.append((clause.variable.name, source.size))
                scope[clause.variable.name] = source.element
            case n.Foreach():
                inner, repeats = self._loop(clause, clause.variable, clause.source, scope, times * 10)
                for each in clause.clauses:
                    self._clause(each, inner, repeats / 10)
            case n.Subquery():
                scope |= self._query(clause.query, scope)
            case n.Projection() | n.Let():
                columns = dict(scope) if isinstance(clause, n.Projection) and clause.star else {}
                columns |= self._items(clause.items, scope)
                scope |= columns
                for part in children(clause):
                    if not isinstance(part, n.ProjectionItem):
                        self._value(part, scope, times)
                if isinstance(clause, n.With):
                    scope.clear()
                    scope |= columns
            case _:
                self._value(clause, scope, times)
        return columns

    def _items(self, items: tuple[n.ProjectionItem, ...], scope: Scope) -> Scope:
        columns = {}
        grouped = len(items) > 1 and not all(any(map(_aggregates, walk(item, n.Query))) for item in items)
        for place, item in enumerate(items):
            named = item.alias or item.expression
            name = named.name if isinstance(named, n.Variable) else f"column {place + 1}"
            self._column, self._grouped = name, grouped
            columns[name] = self._value(item.expression, scope, 1)
        return columns

    def _value(self, node: n.Node, scope: Scope, times: float) -> Magnitude:
        """The magnitude of `node`, which is evaluated `times` for each row."""
        was_concealed = self._concealed
        self._concealed |= isinstance(node, _CONCEALING) or _function(node) in _CONCEALING_FUNCTIONS
        value = self._subquery(node, scope, times) if isinstance(node, _SUBQUERIES) else self._plain(node, scope, times)
        self._concealed = was_concealed
        return value

    def _plain(self, node: n.Node, scope: Scope, times: float) -> Magnitude:
        match node:
            case n.Variable():
                return scope.get(node.name, UNKNOWN)
            case n.Parameter():
                return self._parameters.get(node.name, UNKNOWN)
            case n.IntegerLiteral() | n.FloatLiteral():
                return m.number(node.value)
            case n.StringLiteral():
                return m.text(node.value)
            case n.ListComprehension() | n.ListPredicate():
                inner, repeats = self._loop(node, node.variable, node.source, scope, times)
                if node.where:
                    self._value(node.where, inner, repeats)
                if isinstance(node, n.ListPredicate):
                    return UNKNOWN
                item = self._value(node.projection or node.variable, inner, repeats)
                return m.list_of(inner[""].size, item)
            case n.Reduce():
                return self._reduce(node, scope, times)
            case n.NodePattern() | n.RelationshipPattern() | n.Pattern() if node.variable:
                scope.setdefault(node.variable.name, ENTITY)
            case n.YieldItem():
                scope[node.alias.name if node.alias else node.column] = UNKNOWN
        parts = [self._value(part, scope, times) for part in children(node)]
        match node:
            case n.ListLiteral():
                return m.list_of(len(parts), m.largest(parts))
            case n.MapLiteral():
                return m.map_of({entry.key: part for entry, part in zip(node.entries, parts, strict=True)})
            case n.MapProjection():
                keys = (getattr(item, "key", None) or getattr(item, "name", "") for item in node.items)
                return m.map_of(dict(zip(keys, parts[1:], strict=True)))
            case n.PropertySelector(key=None):
                return ENTITY
            case n.MapEntry() | n.CaseBranch():
                return parts[-1]
            case n.Case():
                return m.largest(parts[node.subject is not None :])
            case n.Property():
                return dict(parts[0].entries).get(node.key, UNKNOWN)
            case n.Subscript():
                return parts[0].item or m.largest(value for _, value in parts[0].entries)
            case n.Slice():
                return m.sliced(parts[0], parts[1] if node.lower else None, parts[-1] if node.upper else None)
            case n.Signed():
                return m.combined(m.number(0), node.sign, parts[0])
            case n.Arithmetic():
                value = parts[0]
                for operator, operand in zip(node.operators, parts[1:], strict=True):
                    value = m.combined(value, operator, operand)
                return value
            case n.Predicate(operator="IN") if times > 1 and not isinstance(node.right, n.Parameter | n.ListLiteral):
                self._charge(node, " IN ", times * parts[1].size / 10)  # comparing is quicker than evaluating
            case n.CountStar():
                return m.number(self._group_size(), exact=False)
            case n.FunctionCall():
                return self._call(node, parts, times)
        return UNKNOWN

    def _call(self, call: n.FunctionCall, arguments: list[Magnitude], times: float) -> Magnitude:
        first = arguments[0] if arguments else UNKNOWN
        match _function(call):
            case "range" if len(arguments) > 1:
                return m.range_of(first, arguments[1], arguments[2] if len(arguments) > 2 else m.number(1))
            case "collect" | "collect_list":
                size = self._group_size()
                # The planner's own guess at how many values differ. Nodes and relationships all do.
                return m.list_of(math.sqrt(size) if call.distinct and first.bytes < ENTITY.bytes else size, first)
            case "count" | "sum":
                return m.number(self._group_size(), exact=False)
            case "size" | "length" | "cardinality":
                return m.number(first.size if first.length is not None else max(first.bytes, 10), exact=False)
            case "head" | "last":
                return first.element
            case "properties" | "startnode" | "endnode":
                return ENTITY
            case "nodes" | "relationships":
                return m.list_of(UNKNOWN.size, ENTITY)
            case "split":
                return m.list_of(max(first.bytes / 2, UNKNOWN.size), UNKNOWN)
            case "replace" if len(arguments) == 3:
                return Magnitude(bytes=min(first.bytes * max(arguments[2].bytes / max(arguments[1].bytes, 1), 1), 1e30))
            case "isempty" | "valuetype":
                return UNKNOWN
            case name if name in _SAME_SIZE or name in _ROUNDING:
                return m.largest(arguments[:1] if name in _ROUNDING else arguments)._replace(exact=False)
        # Any other function may read all of a list that it is given, and may return as much.
        lists = [each for each in arguments if each.length is not None]
        self._charge(call, f"{call.name[-1]}(", times * sum(each.size for each in lists) / 10)
        return m.largest(lists)

    def _reduce(self, node: n.Reduce, scope: Scope, times: float) -> Magnitude:
        start = self._value(node.initial, scope, times)
        inner, repeats = self._loop(node, node.variable, node.source, scope, times)
        name, turns = node.accumulator.name, inner[""].size
        once = self._value(node.step, inner | {name: start}, repeats)
        if node.condition:
            self._value(node.condition, inner | {name: once}, repeats)
        if self._trying:
            return once
        # A second turn shows whether the accumulator grows by a constant or by a factor.
        self._trying = True
        twice = self._value(node.step, inner | {name: once}, 0)
        self._trying = False
        if twice.length is not None:
            end = m.list_of(_extrapolated(start.length or 0, once.size, twice.size, turns), twice.element)
        elif isinstance(node.initial, n.StringLiteral):
            end = Magnitude(bytes=_extrapolated(start.bytes, once.bytes, twice.bytes, turns))
        else:
            return m.number(_extrapolated(abs(start.number), abs(once.number), abs(twice.number), turns), exact=False)
        self._charge(node, f"{node.variable.name} IN ", times * end.bytes / 8)
        return end

    def _loop(
        self, node: n.Node, variable: n.Variable, source: n.Expression, scope: Scope, times: float
    ) -> tuple[Scope, float]:
        """The scope of a loop's body, with the whole list under the empty name, and how often the body runs."""
        whole = self._value(source, scope, times)
        repeats = min(times * whole.size, m.CEILING)
        self._charge(node, f"{variable.name} IN ", repeats)
        return scope | {variable.name: whole.element, "": whole}, repeats

    def _subquery(self, node: n.Expression, scope: Scope, times: float) -> Magnitude:
        if times:
            self.nested.append(Nested(node, times, dict(scope), self._concealed))
        if self._concealed:  # it is planned and judged apart
            return UNKNOWN
        inner, column, known = dict(scope), self._column, len(self.nested)
        if isinstance(node, n.SubqueryExpression):
            item = m.largest(self._query(node.query, inner).values())
        else:
            item = [self._value(part, inner, times) for part in children(node)][-1]
        if known < len(self.nested):  # the outermost stands for those inside it, unless they are concealed
            self.nested[known:] = [each for each in self.nested[known:] if each.concealed]
        if isinstance(node, n.PatternComprehension) or getattr(node, "kind", None) == "COLLECT":
            self._column, self._grouped = column, False
            return m.list_of(self._group_size(), item)
        return UNKNOWN

    def _group_size(self) -> float:
        self.uses_groups = True
        named = self._groups.get(self._column)
        candidates = [named] if named else self._groups.values()
        # Below a LIMIT the planner counts only the groups that it hands on. Its guess at all of them is the root.
        sizes = (rows / max(groups, math.sqrt(rows), 1) if self._grouped else rows for rows, groups in candidates)
        return max(sizes, default=UNKNOWN.size)

    def _charge(self, node: n.Node, trace: str, steps: float) -> None:
        if steps:
            self.loops.append(Loop(node, trace, steps))


def _function(node: n.Node) -> str | None:
    return ".".join(node.name).lower() if isinstance(node, n.FunctionCall) else None


def _aggregates(node: n.Node) -> bool:
    return isinstance(node, n.CountStar) or _function(node) in _AGGREGATES


def _extrapolated(start: float, once: float, twice: float, turns: float) -> float:
    first, second = once - start, twice - once
    if first > 0 and second > 1.5 * first:
        return min(max(start, first) * m.power(second / first, turns), m.CEILING)
    return min(start + max(first, second, 0) * turns, m.CEILING)
