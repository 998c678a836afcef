"""The dataflow driver. It owns the order of clauses, branches, subqueries and loops, and the value of each variable.

An analysis subclasses `Dataflow`. It says what its values are, and registers with `handles` what each construct does
to them. The handlers in this file only move values. Every other node goes to `unhandled`, which must not trust it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from cypherguard.analysis.budget import Budget
from cypherguard.analysis.entities import PatternGraph
from cypherguard.analysis.facts import Facts, branches
from cypherguard.analysis.scopes import Definition
from cypherguard.syntax import children, walk
from cypherguard.syntax import nodes as n

V = TypeVar("V")  # what is known of one value
R = TypeVar("R")  # what is known of the rows that reach a place
F = TypeVar("F", bound=Callable[..., Any])

_STEPS_PER_CHARACTER = 20  # what it costs to evaluate the text of a loop's body once more


class Dataflow(ABC, Generic[V, R]):
    handlers: ClassVar[dict[type[n.Node], Callable[..., Any]]] = {}
    unknown: V  # it may be any value
    rows: R = None  # type: ignore[assignment]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.handlers = dict(cls.handlers)

    @classmethod
    def handles(cls, *classes: type[n.Node]) -> Callable[[F], F]:
        """Register `handler(analysis, node)` for exactly these classes. An expression's handler returns its value."""

        def register(handler: F) -> F:
            cls.handlers.update(dict.fromkeys(classes, handler))
            return handler

        return register

    def __init__(self, facts: Facts, budget: Budget) -> None:
        self.facts = facts
        self.budget = budget
        self.values: dict[Definition, V] = {}
        # Each branch that is open, with the former values of the outer variables that it has refined.
        self._branches: list[tuple[n.Node | None, dict[Definition, V]]] = [(facts.tree, {})]

    # What an analysis supplies

    @abstractmethod
    def unhandled(self, node: n.Node) -> V:
        """A node without a handler. Refuse it, or assume the worst of it."""

    def join(self, values: Sequence[V]) -> V:
        """A value that is one of these."""
        return self.unknown

    def item(self, value: V) -> V:
        """One item of a list."""
        return self.unknown

    def result(self, node: n.Expression, item: V, source: V) -> V:
        """The value of a loop or a subquery expression, given one of its items and the list that it loops over."""
        return self.unknown

    def external(self, node: n.LoadCsv | n.InTransactions | n.Search) -> V:
        """A row of a file, the status of a batch, or the score of a hit."""
        return self.unknown

    def patterns(self, owner: n.Node, graph: PatternGraph) -> None:
        """Give the variables of the patterns their values, and evaluate their conditions, a SEARCH and hints."""
        self.descend(owner if isinstance(owner, n.Match) else n.Match(graph.patterns, graph.where))

    def condition(self, node: n.Expression) -> None:
        """A WHERE or FILTER: only the rows for which it holds go on."""
        self.visit(node)

    def column(self, clause: n.Projection | n.Let, item: n.ProjectionItem) -> V:
        return self.visit(item.expression)

    def sort_and_filter(self, clause: n.Projection | n.Paging | n.Yield) -> None:
        """GROUP BY, ORDER BY, SKIP, LIMIT and WHERE, once the columns have their values."""
        if isinstance(clause, n.Projection) and clause.group_by:
            self.descend(clause.group_by)
        for item in clause.order_by:
            self.visit(item.expression)
        for count in (clause.skip, clause.limit):
            if count is not None:
                self.visit(count)
        if isinstance(clause, (n.With, n.Yield)) and clause.where:
            self.condition(clause.where)

    def rows_after(self, clause: n.Clause) -> R:
        return self.rows

    def rows_into(self, owner: n.Node, source: V) -> R:
        """The rows at the start of each branch or body of `owner`. `source` is the list that a loop goes over."""
        return self.rows

    def rows_out_of(self, owner: n.Node, ends: Sequence[R]) -> R:
        """The rows after `owner`, given those at the end of each branch. `rows` are again those before it."""
        return self.rows

    # What the driver offers

    def run(self) -> None:
        self.visit(self.facts.tree.query)

    def visit(self, node: n.Node) -> V:
        handler = self.handlers.get(type(node))
        return self.unhandled(node) if handler is None else handler(self, node)

    def descend(self, node: n.Node) -> list[V]:
        """The values of the outermost expressions inside `node`."""
        inside = [part for child in children(node) for part in walk(child, n.Expression)]
        return [self.visit(part) for part in inside if isinstance(part, n.Expression)]

    def lookup(self, variable: n.Node) -> V:
        """The value of a variable, or of a projected or yielded item."""
        return self.values.get(self.facts.definitions.get(id(variable)), self.unknown)  # type: ignore[arg-type]

    def assign(self, variable: n.Node, value: V) -> None:
        self.values[self.facts.definitions[id(variable)]] = value

    def columns(self, query: n.Node) -> dict[str, V]:
        columns = self.facts.columns.get(id(query), {})
        return {name: self.values.get(definition, self.unknown) for name, definition in columns.items()}

    def refine(self, definition: Definition, value: V) -> None:
        """Say more of a variable. For one from outside the open branch, that holds only as long as the branch does."""
        branch, former = self._branches[-1]
        if branch is None or not definition.is_inside(branch):
            former.setdefault(definition, self.values.get(definition, self.unknown))
        self.values[definition] = value

    def enter(self, branch: n.Node | None = None) -> None:
        """Open a part of the query that may not run, or may give no row without stopping the rest."""
        self._branches.append((branch, {}))

    def leave(self) -> None:
        self.values.update(self._branches.pop()[1])

    def forget_refinements(self) -> None:
        """An aggregate gives a row even where nothing matched, so what was matched proves nothing after it."""
        former = self._branches[-1][1]
        self.values.update(former)
        former.clear()

    def nested(self, owner: n.Node, bodies: Sequence[n.Node], run: Callable[[Any], V], source: V) -> list[V]:
        """Run each body as a branch of its own."""
        before, ends, values = self.rows, [], []
        for body in bodies:
            self.rows = self.rows_into(owner, source)
            self.enter(body)
            values.append(run(body))
            self.leave()
            ends.append(self.rows)
            self.rows = before
        self.rows = self.rows_out_of(owner, ends)
        return values

    def iterate(self, loop: n.ListComprehension | n.ListPredicate | n.Reduce | n.Foreach) -> V:
        """Give a loop's variable its value, and return the list."""
        source = self.visit(loop.source)
        self.assign(loop.variable, self.item(source))
        return source

    def clauses(self, owner: n.SingleQuery | n.Foreach) -> V:
        for clause in owner.clauses:
            self.visit(clause)
            self.rows = self.rows_after(clause)
        return self.unknown


Flow = Dataflow[Any, Any]
handles = Dataflow.handles

handles(n.Variable)(Dataflow.lookup)
handles(n.SingleQuery)(Dataflow.clauses)


@handles(n.Use, n.Finish)
def plain(flow: Flow, clause: n.Use | n.Finish) -> None:
    flow.descend(clause)


@handles(n.Union, n.Conditional)
def branching(flow: Flow, node: n.Union | n.Conditional) -> None:
    for when in node.branches if isinstance(node, n.Conditional) else ():
        flow.enter()
        flow.condition(when.condition)
        flow.leave()
    flow.nested(node, branches(node), flow.visit, flow.unknown)
    options: dict[str, list[Any]] = {}
    for branch in branches(node):
        for name, value in flow.columns(branch).items():
            options.setdefault(name, []).append(value)
    for name, definition in flow.facts.columns.get(id(node), {}).items():
        flow.values[definition] = flow.join(options[name])


@handles(n.Block)
def block(flow: Flow, node: n.Block) -> None:
    for part in (node.use, node.query) if node.use else (node.query,):
        flow.visit(part)


@handles(n.Next)
def next_(flow: Flow, node: n.Next) -> None:
    for step in node.steps:
        flow.enter(step)
        flow.visit(step)
        flow.leave()


@handles(n.Subquery)
def subquery(flow: Flow, clause: n.Subquery) -> None:
    flow.nested(clause, [clause.query], flow.visit, flow.unknown)
    if batches := clause.transactions:
        if batches.status:
            flow.assign(batches.status, flow.external(batches))
        flow.descend(batches)


@handles(n.Match)
def match(flow: Flow, clause: n.Match) -> None:
    if clause.search and clause.search.score:
        flow.assign(clause.search.score, flow.external(clause.search))
    if clause.optional:
        flow.enter(clause)
    flow.patterns(clause, flow.facts.graphs[id(clause)])
    if clause.optional:
        flow.leave()


@handles(n.Create, n.Merge)
def create(flow: Flow, clause: n.Create | n.Merge) -> None:
    flow.patterns(clause, flow.facts.graphs[id(clause)])
    for action in clause.actions if isinstance(clause, n.Merge) else ():
        flow.visit(action.update)


@handles(n.Let)
def let(flow: Flow, clause: n.Let | n.Projection) -> None:
    for item in clause.items:
        flow.assign(item, flow.column(clause, item))


@handles(n.With, n.Return)
def projection(flow: Flow, clause: n.Projection) -> None:
    let(flow, clause)
    for definition in flow.facts.columns[id(clause)].values() if clause.star else ():
        if definition.syntax is clause and definition.previous:
            flow.values[definition] = flow.values.get(definition.previous, flow.unknown)
    flow.sort_and_filter(clause)
    if id(clause) in flow.facts.aggregating:
        flow.forget_refinements()


@handles(n.Paging)
def paging(flow: Flow, clause: n.Paging) -> None:
    flow.sort_and_filter(clause)


@handles(n.Filter)
def filter_(flow: Flow, clause: n.Filter) -> None:
    flow.condition(clause.condition)


@handles(n.Unwind)
def unwind(flow: Flow, clause: n.Unwind) -> Any:
    source = flow.visit(clause.source)
    flow.assign(clause.variable, flow.item(source))
    return source


@handles(n.LoadCsv)
def load_csv(flow: Flow, clause: n.LoadCsv) -> None:
    flow.visit(clause.source)
    flow.assign(clause.variable, flow.external(clause))


@handles(n.Foreach)
def foreach(flow: Flow, clause: n.Foreach) -> None:
    flow.nested(clause, [clause], flow.clauses, flow.iterate(clause))


@handles(n.ListComprehension, n.ListPredicate)
def loop(flow: Flow, node: n.ListComprehension | n.ListPredicate) -> Any:
    def body(_: n.Node) -> Any:
        if node.where:
            flow.condition(node.where)
        projected = node.projection if isinstance(node, n.ListComprehension) else None
        return flow.visit(projected) if projected else flow.lookup(node.variable)

    source = flow.iterate(node)
    return flow.result(node, flow.nested(node, [node], body, source)[0], source)


@handles(n.Reduce)
def reduce(flow: Flow, node: n.Reduce) -> Any:
    """Goes round until the accumulator gains nothing new."""
    total = flow.visit(node.initial)
    source = flow.iterate(node)

    def body(_: n.Node) -> Any:
        nonlocal total
        same_name = [flow.lookup(node.variable)] if node.accumulator.name == node.variable.name else []
        while True:
            flow.assign(node.accumulator, flow.join([total, *same_name]))
            if node.condition:
                flow.visit(node.condition)
            if (grown := flow.join([total, flow.visit(node.step)])) == total:
                return total
            total = grown
            flow.budget.spend(_STEPS_PER_CHARACTER * (node.end - node.step.start))

    return flow.result(node, flow.nested(node, [node], body, source)[0], source)


@handles(n.PatternExpression, n.PatternComprehension, n.SubqueryExpression)
def search(flow: Flow, node: n.PatternExpression | n.PatternComprehension | n.SubqueryExpression) -> Any:
    def body(_: n.Node) -> Any:
        if isinstance(node, n.SubqueryExpression):
            flow.visit(node.query)
            return flow.join(list(flow.columns(node.query).values()))
        flow.patterns(node, flow.facts.graphs[id(node)])
        return flow.visit(node.projection) if isinstance(node, n.PatternComprehension) else flow.unknown

    return flow.result(node, flow.nested(node, [node], body, flow.unknown)[0], flow.unknown)
