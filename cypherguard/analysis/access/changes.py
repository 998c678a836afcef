"""What each write in a query can touch. Only the text proves a label here: a schema may be out of date."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Literal, NamedTuple

from cypherguard.analysis import catalog
from cypherguard.analysis.access import clauses, expressions, patterns
from cypherguard.analysis.access import values as v
from cypherguard.analysis.access.conditions import is_new
from cypherguard.analysis.access.flow import ElementFlow
from cypherguard.analysis.access.functions import RESULTS
from cypherguard.analysis.access.hidden import HiddenData
from cypherguard.analysis.access.values import Elements, Value
from cypherguard.analysis.budget import Budget
from cypherguard.analysis.constants import constant, constant_names
from cypherguard.analysis.entities import Element, PatternGraph
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.indexes import hit_column
from cypherguard.analysis.labels.constraints import (
    EMPTY,
    LabelConstraint,
    Names,
    conjunction,
    constraint_of,
    label_tests,
)
from cypherguard.analysis.parameters import Parameters, viewed
from cypherguard.analysis.scopes import Definition
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

__all__ = ["Change", "changes_of", "clauses", "expressions", "patterns"]

Kind = Literal["create", "update", "set-label", "remove-label", "delete", "unknown"]


class Change(NamedTuple):
    """One write to one kind of element. `is_new` says that the query itself has created the element.

    `source` gives the properties that are written.
    """

    kind: Kind
    syntax: n.Node
    target: Elements
    source: n.Node | None = None
    is_new: bool = False

    def labels(self, parameters: Parameters | None) -> Names | None:
        """The labels or the type that are created, set or removed. None if they are not known."""
        assert isinstance(self.syntax, Element | n.LabelUpdate)
        written = self.syntax.labels if isinstance(self.syntax, n.LabelUpdate) else (self.syntax.labels,)
        names: set[str] = set()
        for part in (part for root in written if root for part in walk(root, skip=n.DynamicLabel)):
            if isinstance(part, n.Label):
                names.add(part.name)
            elif isinstance(part, n.DynamicLabel):
                if (computed := constant_names(part.expression, parameters)) is None:
                    return None
                names.update(computed)
        return frozenset(names)

    def keys(self, parameters: Parameters | None) -> Names | None:
        """The properties that are written. None if that could be any."""
        match self.source:
            case None:
                return EMPTY
            case n.Property(key=key):
                return frozenset((key,))
            case n.Subscript(index=index):
                return frozenset((name,)) if isinstance(name := constant(index, parameters), str) else None
            case n.Assignment(merge=False) if not self.is_new:
                return None
            case n.Assignment(value=value):
                return _keys_of(value, parameters)
        return _keys_of(self.source, parameters)


def _keys_of(properties: n.Node, parameters: Parameters | None) -> Names | None:
    match properties:
        case n.MapLiteral(entries):
            return frozenset(entry.key for entry in entries)
        case n.MapProjection(items=items):
            keys = [item.name if isinstance(item, n.Variable) else item.key for item in items]
            return None if None in keys else frozenset(map(str, keys))
        case n.Parameter(name):
            return viewed(parameters, name, _given_keys)
    return None


def _given_keys(value: Hashable) -> Names | None:
    return frozenset(map(str, value)) if isinstance(value, Mapping) else None


def changes_of(facts: Facts) -> list[Change]:
    """Raises `OverBudget` if the query is too large to follow."""
    if ChangeFlow not in facts.derived:
        flow = ChangeFlow(facts)
        if any(isinstance(node, n.Clause) and node.effect == "write" for node in walk(facts.tree)):
            flow.run()
        facts.derived[ChangeFlow] = list(flow.changes)
    return facts.derived[ChangeFlow]  # type: ignore[no-any-return]


class ChangeFlow(ElementFlow):
    def __init__(self, facts: Facts) -> None:
        super().__init__(facts, Budget(facts.text, facts.work), HiddenData(Policy(), None, False), ())
        self.changes: list[Change] = []

    def unhandled(self, node: n.Node) -> Value:
        self.changes.append(Change("unknown", node, v.ANY_NODE))
        return v.ANYTHING

    def condition(self, node: n.Expression) -> None:
        self.visit(node)
        self.narrow(node)

    def sort_and_filter(self, clause: n.Projection | n.Paging | n.Yield) -> None:
        super().sort_and_filter(clause)
        if isinstance(clause, n.With) and clause.where:
            # Where a column has the name of another variable, the server may test either.
            items = ((self.facts.definitions[id(item)], item.expression) for item in clause.items)
            unsure = {new for new, value in items if new.previous not in (None, self.facts.definitions.get(id(value)))}
            self.narrow(clause.where, frozenset(unsure))

    def narrow(self, condition: n.Expression, unsure: frozenset[Definition] = frozenset()) -> None:
        for subject, labels in label_tests(condition, self.facts, types=True).items():
            if isinstance(subject, Definition) and subject not in unsure:
                found, proved = v.itself(self.values.get(subject, v.ANYTHING)), constraint_of(labels)
                self.refine(subject, v.being(_narrowed(each, proved) for each in found))

    def record(self, kind: Kind, syntax: n.Node, targets: set[Elements], source: n.Node | None = None) -> None:
        self.changes += [Change(kind, syntax, each, source, each.site in self.created) for each in targets]

    def patterns(self, owner: n.Node, graph: PatternGraph) -> None:
        path = self.handlers[n.Pattern](self, owner, graph)
        if not isinstance(owner, n.Create | n.Merge):
            return
        by_site = {each.site: each for each in v.anywhere(path)}
        for element, _ in graph.elements:
            if is_new(element, self.facts):
                self.changes.append(Change("create", element, by_site[id(element)], element.properties, True))
            elif self.facts.definitions[id(element.variable)].syntax is element.variable:
                self.unhandled(element)  # one server would take the variable as bound, and another would not


def _narrowed(elements: Elements, proved: LabelConstraint) -> Elements:
    return elements._replace(labels=conjunction((elements.labels, proved)))


handles = ChangeFlow.handles


@handles(n.FunctionCall)
def call(flow: ChangeFlow, node: n.FunctionCall) -> Value:
    """A plug-in can return any element."""
    value, name = expressions.call(flow, node), ".".join(node.name)
    built_in = name.isascii() and (name.lower() in RESULTS or catalog.function(name, flow.facts.version))
    return value if built_in and not any("." in part for part in node.name) else v.ANYTHING


@handles(n.ProcedureCall)
def procedure_call(flow: ChangeFlow, node: n.ProcedureCall) -> None:
    flow.any_of(node.arguments or ())
    hit = hit_column(node)
    for item in node.yields.items if node.yields else ():
        kinds = (hit == "node",) if item.column == hit else (True, False)
        found = (Elements(is_node, site=id(node)) for is_node in kinds)
        flow.assign(item, v.scattered(v.being(found)))
    if node.yields and node.yields.where:
        flow.visit(node.yields.where)
        if not node.optional:
            flow.narrow(node.yields.where)


@handles(n.Create, n.Merge)
def create(flow: ChangeFlow, clause: n.Create | n.Merge) -> None:
    graph = flow.facts.graphs[id(clause)]
    sites = {id(element) for element, _ in graph.elements if is_new(element, flow.facts)}
    flow.patterns(clause, graph)
    for action in clause.actions if isinstance(clause, n.Merge) else ():
        flow.created |= sites if action.event == "CREATE" else set()
        flow.visit(action.update)
        flow.created -= sites
    if isinstance(clause, n.Create):
        flow.created |= sites


@handles(n.Set, n.Remove)
def update(flow: ChangeFlow, clause: n.Set | n.Remove) -> None:
    for item in clause.items:
        if isinstance(item, n.LabelUpdate):
            flow.descend(item)
            nodes = {each for each in v.itself(flow.lookup(item.variable)) if each.is_node}
            flow.record("set-label" if isinstance(clause, n.Set) else "remove-label", item, nodes)
            continue
        target = item.target if isinstance(item, n.Assignment) else item
        flow.descend(item)
        if isinstance(target, n.Property | n.Subscript):
            flow.record("update", item, v.itself(flow.visit(target.subject)), target)
        else:
            flow.record("update", item, v.itself(flow.visit(target)), item)


@handles(n.Delete)
def delete(flow: ChangeFlow, clause: n.Delete) -> None:
    for target in clause.targets:
        flow.record("delete", target, v.anywhere(flow.visit(target)))
