"""A proved bound on the rows that each way out of a query returns. What is not known is unbounded."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from cypherguard.analysis import catalog
from cypherguard.analysis.budget import Budget
from cypherguard.analysis.constants import Parameters, constant_integer, constant_length
from cypherguard.analysis.dataflow import Dataflow
from cypherguard.analysis.entities import PatternGraph
from cypherguard.analysis.facts import Facts, last_clauses
from cypherguard.syntax import nodes as n

_ROW_FOR_ROW = (n.Let, n.Filter, n.Use, n.Create, n.Set, n.Remove, n.Delete, n.Foreach, n.Finish)
_VOLATILE = ("rand", "randomUUID", "uuid", "timestamp")
_VECTOR_SEARCHES = {("db", "index", "vector", name) for name in ("queryNodes", "queryRelationships")}
_MOST = 10**9  # a larger bound is of no use


class Exit(NamedTuple):
    """The last clause of a branch. `repeated` means that it runs once for each of many rows, LIMIT and all."""

    clause: n.Clause
    rows: float
    repeated: bool


class Value(NamedTuple):
    """A value that is settled at the position `since` in the text, and as a list has at most `length` items."""

    since: float = inf
    length: float = inf


class Rows(NamedTuple):
    """Each of `bounds` is the end of a clause and the most rows after it, and is lower than all later ones.

    Later rows derive from those, so values that were settled by then have no more combinations than that.
    """

    bounds: tuple[tuple[float, float], ...] = ((0, 1),)
    runs: float = 1

    @property
    def most(self) -> float:
        return self.bounds[-1][1]

    def combinations(self, since: float) -> float:
        return next((most for end, most in self.bounds if since <= end), self.most)

    def after(self, node: n.Node, most: float) -> Rows:
        most = max(most, 1) if most <= _MOST else inf
        return Rows((*(bound for bound in self.bounds if bound[1] < most), (node.end, most)), self.runs)


def exits(facts: Facts, parameters: Parameters | None, budget: Budget) -> list[Exit]:
    """Every way out of the statement."""
    query = facts.tree.query
    if type(query) is n.SingleQuery and (rows := _at_a_glance(query.clauses, facts)):
        return [Exit(query.clauses[-1], rows, False)]
    flow = RowBounds(facts, budget, parameters)
    flow.run()
    ends = [(clause, flow.ends[id(clause)]) for clause in last_clauses(facts.tree.query)]
    return [Exit(clause, rows.most * rows.runs, rows.runs > 1) for clause, rows in ends]


def _at_a_glance(clauses: Sequence[n.Clause], facts: Facts) -> float | None:
    """Most queries need no dataflow: they end in a total, or nothing after their first MATCH bounds the rows."""
    last = clauses[-1]
    if (
        type(last) is n.Return
        and not (last.star or last.group_by)
        and all(id(i) in facts.aggregating for i in last.items)
    ):
        return 1
    for clause in clauses:
        if isinstance(clause, n.Projection):
            if clause.limit or clause is clauses[0]:
                return None
            if clause.distinct or id(clause) in facts.aggregating:
                key = clause.items[0].expression if clause.items else None
                definition = facts.definitions.get(id(key.subject if type(key) is n.Property else key))
                if definition is None or type(definition.syntax) is not n.Variable:  # which a MATCH has bound
                    return None
        elif type(clause) is not n.Match or clause.search:
            return None
    return inf


class RowBounds(Dataflow[Value, Rows]):
    unknown = Value()
    rows = Rows()

    def __init__(self, facts: Facts, budget: Budget, parameters: Parameters | None) -> None:
        super().__init__(facts, budget)
        self.parameters = parameters
        self.ends: dict[int, Rows] = {}  # after each clause

    def unhandled(self, node: n.Node) -> Value:
        return self.unknown

    def patterns(self, owner: n.Node, graph: PatternGraph) -> None:
        for definition in (*graph.singles, *graph.lists, *graph.paths):
            self.values.setdefault(definition, Value(owner.end))

    def condition(self, node: n.Expression) -> None:
        """It can only drop rows."""

    def sort_and_filter(self, clause: n.Projection | n.Paging | n.Yield) -> None:
        """`rows_after` reads the LIMIT."""

    def column(self, clause: n.Projection | n.Let, item: n.ProjectionItem) -> Value:
        value = self.visit(item.expression)
        return Value(min(value.since, clause.end), value.length)

    def result(self, node: n.Expression, item: Value, source: Value) -> Value:
        if isinstance(node, n.SubqueryExpression):
            return Value(
                length=sum(self.ends[id(last)].most * self.ends[id(last)].runs for last in last_clauses(node.query))
            )
        return Value(length=source.length) if isinstance(node, n.ListComprehension) else self.unknown

    def rows_into(self, owner: n.Node, source: Value) -> Rows:
        """The branches of a UNION get all the rows. Any other body runs once for each."""
        if isinstance(owner, n.Union):
            return self.rows
        return Rows(((owner.start, 1),), self.rows.runs * self.rows.most if isinstance(owner, n.Conditional) else 1)

    def rows_out_of(self, owner: n.Node, ends: Sequence[Rows]) -> Rows:
        if isinstance(owner, n.Union):
            return Rows(runs=self.rows.runs).after(owner, sum(end.most for end in ends))
        if isinstance(owner, n.Conditional):
            return self.rows.after(owner, self.rows.most * max(end.most for end in ends))
        if isinstance(owner, n.Subquery) and id(owner.query) in self.facts.columns:
            for definition in self.facts.columns[id(owner.query)].values():
                self.values[definition] = self.values.get(definition, self.unknown)._replace(since=owner.end)
            return self.rows.after(owner, self.rows.most * ends[0].most)
        return self.rows

    def rows_after(self, clause: n.Clause) -> Rows:
        most = self.rows.most
        if isinstance(clause, n.Projection | n.Paging):
            limit = constant_integer(clause.limit, self.parameters) if clause.limit else None
            most = min(
                self._groups(clause) if isinstance(clause, n.Projection) else most,
                inf if limit is None or limit < 0 else limit,
            )
        elif isinstance(clause, n.Unwind):
            most *= max(self.visit(clause.source).length, 1)
            self.assign(clause.variable, Value(clause.end))
        elif not isinstance(clause, (n.Subquery, *_ROW_FOR_ROW)):
            hits = self._hits(clause)
            count = hits and constant_integer(hits, self.parameters)
            most *= max(count, 1) if isinstance(count, int) else inf
        rows = self.ends[id(clause)] = self.rows.after(clause, most)
        return rows

    def _groups(self, clause: n.Projection) -> float:
        if clause.star or not (clause.distinct or id(clause) in self.facts.aggregating):
            return self.rows.most
        keys = [self.lookup(item) for item in clause.items if id(item) not in self.facts.aggregating]
        keys += self.descend(clause.group_by) if clause.group_by else ()
        return self.rows.combinations(max((key.since for key in keys), default=0))

    def _hits(self, clause: n.Clause) -> n.Expression | None:
        """The `k` of a vector search that does nothing else."""
        if isinstance(clause, n.ProcedureCall) and clause.name in _VECTOR_SEARCHES:
            for item in clause.yields.items if clause.yields else ():
                self.assign(item, Value(clause.end))
            return clause.arguments[1] if clause.arguments and len(clause.arguments) > 1 else None
        if isinstance(clause, n.Match) and clause.search and len(self.facts.graphs[id(clause)].elements) == 1:
            return clause.search.limit
        return None


handles = RowBounds.handles


@handles(n.Unwind)
def unwind(_flow: RowBounds, _clause: n.Unwind) -> None:
    """`rows_after` reads the list."""


@handles(n.StringLiteral, n.IntegerLiteral, n.FloatLiteral, n.BooleanLiteral, n.NullLiteral)
def literal(_flow: RowBounds, _node: n.Expression) -> Value:
    return Value(0)


@handles(n.Parameter)
def parameter(flow: RowBounds, node: n.Parameter) -> Value:
    return Value(0, constant_length(node, flow.parameters))


@handles(n.Property)
def property_(flow: RowBounds, node: n.Property) -> Value:
    return Value(flow.visit(node.subject).since)


@handles(n.Subscript, n.Arithmetic, n.Comparison, n.Case, n.MapLiteral, n.MapProjection, n.ListLiteral)
def derived(flow: RowBounds, node: n.Expression) -> Value:
    since = max([part.since for part in flow.descend(node)], default=0)
    return Value(since, len(node.items) if isinstance(node, n.ListLiteral) else inf)


@handles(n.Slice)
def slice_(flow: RowBounds, node: n.Slice) -> Value:
    whole = flow.visit(node.subject)
    lower, upper = (bound and constant_integer(bound, flow.parameters) for bound in (node.lower, node.upper))
    from_start = upper - max(lower or 0, 0) if isinstance(upper, int) and upper >= 0 else inf
    from_end = -lower if isinstance(lower, int) and lower < 0 else inf
    return Value(length=max(min(whole.length, from_start, from_end), 0))


@handles(n.FunctionCall)
def call(flow: RowBounds, node: n.FunctionCall) -> Value:
    function, arguments = catalog.resolve(node.name, flow.facts.version), [*map(flow.visit, node.arguments)]
    if function is None or len(node.name) > 1 or function.name in _VOLATILE or not arguments:
        return flow.unknown
    since = max(argument.since for argument in arguments)
    if function.name in ("collect", "collect_list"):
        return Value(length=flow.rows.combinations(since) if node.distinct else flow.rows.most)
    if function.name == "range" and len(arguments) > 1:
        start, end, step = [*(constant_integer(each, flow.parameters) for each in node.arguments), 1][:3]
        return Value(since, inf if start is None or end is None or not step else max((end - start) // step + 1, 0))
    return flow.unknown if function.aggregating else Value(since)
