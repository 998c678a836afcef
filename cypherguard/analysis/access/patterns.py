"""The nodes and relationships that the patterns of one clause find, and the labels and types that they can have."""

from __future__ import annotations

from collections import defaultdict

from cypherguard.analysis import dataflow
from cypherguard.analysis.access import conditions as c
from cypherguard.analysis.access import values as v
from cypherguard.analysis.access.flow import ElementFlow, handles
from cypherguard.analysis.access.values import Elements, Value
from cypherguard.analysis.entities import Entity, Link, PatternGraph, elements_in
from cypherguard.analysis.labels.constraints import (
    EMPTY,
    UNCONSTRAINED,
    LabelConstraint,
    Names,
    conjunction,
    constraint_of,
    disjunction,
    label_tests,
)
from cypherguard.analysis.labels.solver import MOST_ROUNDS, Domain, LabelSolver
from cypherguard.analysis.scopes import Definition
from cypherguard.syntax import nodes as n


class _Found:
    """What one graph of patterns finds. The nodes inside a repeated relationship get an entity of their own."""

    def __init__(self, flow: ElementFlow, graph: PatternGraph) -> None:
        self.flow, self.graph, self.facts = flow, graph, flow.facts
        self.sites: dict[Entity, n.Node] = {}  # where each entity first stands
        self.stated: dict[Entity, LabelConstraint] = defaultdict(LabelConstraint)
        self.reused: dict[Entity, set[Elements]] = {}  # the bound nodes of a CREATE or MERGE, where no test can stand
        self._domains: dict[Entity, Domain] = {}
        self._inner: dict[Entity, Entity] = {}
        self._ends: dict[Entity, tuple[list[Entity], list[Entity]]] = defaultdict(lambda: ([], []))
        for element, entity in graph.elements:
            self.sites.setdefault(entity, element)
            self.require(entity, constraint_of(element.labels))
            self._restrict(element.where, element)
        for link in graph.links:
            if isinstance(link.syntax, n.RelationshipPattern):
                self._note_ends(link, link.syntax)
        for path in graph.parenthesized:
            self._restrict(path.where, path)
        if not any(pattern.selector for pattern in graph.patterns):  # it picks its paths before this WHERE drops any
            self._restrict(graph.where, *graph.patterns)

    def require(self, entity: Entity, constraint: LabelConstraint) -> None:
        self.stated[entity] = conjunction((self.stated[entity], constraint))

    def members(self, part: n.Node) -> list[Entity]:
        entities = [self.facts.elements[id(element)] for element in elements_in(part)]
        return entities + [self._inner[entity] for entity in entities if entity in self._inner]

    def elements(self, entity: Entity) -> Elements:
        starts, ends = (
            tuple(each for node in nodes for each in self.reused.get(node) or (self.elements(node),))
            for nodes in self._ends.get(entity, ((), ()))
        )
        labels = self.stated[entity]._replace(any_of=self._labels(entity), together=EMPTY)
        return Elements(entity.is_node, labels, id(self.sites[entity]), (starts, ends))

    def infer(self) -> None:
        """Give labels to what the query leaves open: those that its neighbours and the schema allow."""
        index, links = self.flow.hidden.index, self.graph.links
        solver = index and LabelSolver(index, self._domain, self.flow.budget, turns=False)
        for _ in range(MOST_ROUNDS):
            if solver:
                solver.narrow(links)
            for link in links:
                if link.first and link.repetition:
                    self._same_nodes(link, link.first, link.repetition.lower)
        for relationship, inner in self._inner.items():
            if index is None:
                break
            site, every, types = self.sites[inner], index.every_label, self._domain(relationship).candidates or EMPTY
            assert isinstance(site, n.RelationshipPattern)
            (starts, names, ends), steps = index.hop(every, types, site.direction, every)
            self.flow.budget.spend(steps)
            self._bound(inner, starts & ends or ends)
            self._bound(relationship, names)

    def _note_ends(self, link: Link, hop: n.RelationshipPattern) -> None:
        relationship, inner = link.steps[0].relationship, []
        if c.has_inner_nodes(hop):
            inner = [self._inner.setdefault(relationship, Entity(True))]
            self.sites.setdefault(inner[0], hop)
        starts, ends = self._ends[relationship]
        starts += [link.left] * (hop.direction != "in") + [link.right] * (hop.direction != "out") + inner
        ends += [link.right] * (hop.direction != "in") + [link.left] * (hop.direction != "out") + inner

    def _restrict(self, where: n.Expression | None, *parts: n.Node) -> None:
        """A part may be repeated no times, so its WHERE proves nothing of what is outside it."""
        if where is None:
            return
        inside = {entity for part in parts for entity in self.members(part)}
        for subject, labels in label_tests(where, self.facts, types=True).items():
            if isinstance(subject, Definition) and (entity := self.graph.singles.get(subject)) and entity in inside:
                self.require(entity, constraint_of(labels))
        for source, step, test in c.for_all(where):
            tests, each = label_tests(test, self.facts, types=True), self.facts.definitions[id(step)]
            for entity in inside.intersection(self._listed(source)):
                self.require(entity, constraint_of(tests.get(each)))
                if entity in self._inner:
                    self.require(
                        self._inner[entity], disjunction(constraint_of(tests.get((each, end))) for end in (0, 1))
                    )

    def _listed(self, source: n.Expression) -> list[Entity]:
        match source:
            case n.FunctionCall(("nodes" | "relationships" as part,), (path,)):
                if pattern := self.graph.paths.get(self.facts.definitions.get(id(path))):  # type: ignore[arg-type]
                    return [entity for entity in self.members(pattern) if entity.is_node == (part == "nodes")]
            case n.Variable() if entity := self.graph.lists.get(self.facts.definitions.get(id(source))):  # type: ignore[arg-type]
                return [entity]
        return []

    def _domain(self, entity: Entity) -> Domain:
        if entity not in self._domains:
            index, named = self.flow.hidden.index, self.stated[entity].any_of
            everything = (index.labels if entity.is_node else index.types) if index else None
            self._domains[entity] = Domain(named, named, is_bounded=True) if named else Domain(everything)
        return self._domains[entity]

    def _labels(self, entity: Entity) -> Names:
        domain = self._domain(entity)
        return (domain.is_bounded and domain.candidates) or EMPTY

    def _bound(self, entity: Entity, names: Names) -> None:
        if names and not self._labels(entity):
            self._domains[entity] = Domain(names, is_bounded=True)

    def _same_nodes(self, link: Link, first: Entity, lower: int) -> None:
        """A node at the edge of a quantified path is also the node beside it, or one of the next repetition."""
        last = (link.steps and link.steps[-1].node) or first
        for outside, near, far, other in ((link.left, first, last, link.right), (link.right, last, first, link.left)):
            for entity, options in ((near, (outside, far)), (outside, (near,) if lower else (near, other))):
                self._bound(entity, disjunction(LabelConstraint(self._labels(each)) for each in options).any_of)


@handles(n.Pattern)
def patterns(flow: ElementFlow, owner: n.Node, graph: PatternGraph) -> Value:
    """Returns a path through all that the patterns find."""
    found, hidden = _Found(flow, graph), flow.hidden
    kept: dict[Entity, set[Elements]] = {}  # of the variables that are bound already
    for definition, entity in (*graph.singles.items(), *graph.lists.items()):
        if not definition.is_inside(owner):
            before = {
                each for each in v.anywhere(flow.values.get(definition, v.ANYTHING)) if each.is_node == entity.is_node
            }
            kept[entity] = before if found.stated[entity] == UNCONSTRAINED else set()
            if isinstance(owner, n.Create | n.Merge):
                found.reused[entity] = before
            found.require(entity, disjunction(each.labels for each in before))
    found.infer()
    values = {}
    for entity, site in found.sites.items():
        elements = found.elements(entity)
        if entity not in kept:  # what is bound was judged where it was found
            hidden.found(site, elements, bool(found.stated[entity].any_of))
        values[entity] = v.being(found.reused.get(entity) or [elements, *kept.get(entity, ())])

    for definition, entity in (*graph.singles.items(), *graph.lists.items()):
        value = values[entity] if graph.singles.get(definition) is entity else v.under(v.ITEM, values[entity])
        if definition.is_inside(owner) and definition.previous:  # some servers match the old variable again
            value |= flow.values.get(definition.previous, v.ANYTHING)
        flow.refine(definition, value)
    for definition, pattern in graph.paths.items():
        flow.values[definition] = v.under(v.ON_PATH, v.either(values[entity] for entity in found.members(pattern)))

    dataflow.Dataflow.patterns(flow, owner, graph)
    for element, entity in graph.elements:
        if isinstance(element.properties, n.MapLiteral):
            for entry in element.properties.entries:
                flow.property(entry, values[entity], entry.key)
        elif element.properties:
            hidden.read_all(element.properties, v.itself(values[entity]), "A map of unknown keys")
    for hint in owner.hints if isinstance(owner, n.Match) else ():
        for key in hint.properties:
            flow.property(hint, flow.any_of(hint.variables), key)
    return v.under(v.ON_PATH, v.either(values.values()))


@handles(n.PatternExpression)
def pattern_expression(flow: ElementFlow, node: n.PatternExpression) -> Value:
    flow.enter(node)
    path = patterns(flow, node, flow.facts.graphs[id(node)])
    flow.leave()
    return {None: v.NOTHING, "shortestPath": path}.get(node.pattern.shortest, v.under(v.ITEM, path))
