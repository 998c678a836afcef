"""The analysis that follows nodes and relationships through a query: its state, and its answers to the driver."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from cypherguard.analysis.access import values as v
from cypherguard.analysis.access.hidden import HiddenData
from cypherguard.analysis.access.values import Value
from cypherguard.analysis.budget import Budget
from cypherguard.analysis.dataflow import Dataflow
from cypherguard.analysis.entities import PatternGraph
from cypherguard.analysis.facts import Facts, last_clauses
from cypherguard.syntax import nodes as n


class ElementFlow(Dataflow[Value, None]):
    """`guards` are the ids of the rewrite's own conditions, which may test a hidden property."""

    unknown = v.ANYTHING

    def __init__(self, facts: Facts, budget: Budget, hidden: HiddenData, guards: Collection[int]) -> None:
        super().__init__(facts, budget)
        self.hidden = hidden
        self.created: set[int | None] = set()  # the sites of CREATE patterns that bind a new variable
        self.last = {id(clause) for clause in last_clauses(facts.tree.query)}
        self.returned: list[tuple[n.Node, Value]] = []  # what the caller gets
        self._guards = guards

    def unhandled(self, node: n.Node) -> Value:
        self.hidden.refuse(node, "opaque", "This part of the query could show hidden data.")
        return v.ANYTHING

    def join(self, values: Sequence[Value]) -> Value:
        return v.either(values)

    def item(self, value: Value) -> Value:
        return v.items(value)

    def result(self, node: n.Expression, item: Value, source: Value) -> Value:
        if isinstance(node, n.Reduce):
            return v.NOTHING if node.condition else item
        collects = isinstance(node, n.SubqueryExpression) and node.kind == "COLLECT"
        is_list = collects or isinstance(node, n.ListComprehension | n.PatternComprehension)
        return v.under(v.ITEM, item) if is_list else v.NOTHING

    def external(self, node: n.LoadCsv | n.InTransactions | n.Search) -> Value:
        return v.NOTHING

    def patterns(self, owner: n.Node, graph: PatternGraph) -> None:
        self.handlers[n.Pattern](self, owner, graph)

    def sort_and_filter(self, clause: n.Projection | n.Paging | n.Yield) -> None:
        """Where a column has the name of an old variable, the server may read either."""
        self.enter()
        for item in clause.items if isinstance(clause, n.Projection) else ():
            if (column := self.facts.definitions[id(item)]).previous:
                self.refine(column, self.values[column] | self.values.get(column.previous, v.ANYTHING))
        super().sort_and_filter(clause)
        self.leave()

    def visit(self, node: n.Node) -> Value:
        value = None if id(node) in self._guards else super().visit(node)
        self.budget.spend(10 * len(value or ()))
        return value or v.NOTHING

    def any_of(self, parts: Iterable[n.Node | str | None]) -> Value:
        """Visit each part. The result is the value of any one of them."""
        return v.either([self.visit(part) for part in parts if isinstance(part, n.Node)])

    def property(self, syntax: n.Node, whole: Value, key: str) -> Value:
        self.hidden.read(syntax, v.itself(whole), key)
        return v.at(key, whole)


handles = ElementFlow.handles
