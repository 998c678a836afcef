"""The variables of patterns, and the graph of entities that the patterns describe."""

from __future__ import annotations

from cypherguard.analysis.binder.state import Binder
from cypherguard.analysis.entities import Element, Entity, Link, PatternGraph, Step
from cypherguard.analysis.scopes import VariableScope
from cypherguard.syntax import nodes as n


def bind_patterns(
    binder: Binder, owner: n.Node, patterns: tuple[n.Pattern, ...], where: n.Expression | None, scope: VariableScope
) -> None:
    """Bind patterns and their WHERE in `scope` itself."""
    paths = Paths(binder, owner, PatternGraph(patterns, where))
    for pattern in patterns:
        paths.add(pattern, scope)
    paths.finish()
    binder.expression(where, scope)


class Paths:
    """Binds the patterns of one clause. Their expressions wait for `finish`, since they can see every variable."""

    def __init__(self, binder: Binder, owner: n.Node, graph: PatternGraph) -> None:
        self._binder = binder
        self._graph = binder.facts.graphs[id(owner)] = graph
        self._waiting: list[tuple[n.Node, VariableScope]] = []

    def finish(self) -> None:
        for expression, scope in self._waiting:
            self._binder.expression(expression, scope)

    def add(self, pattern: n.Pattern, scope: VariableScope) -> tuple[Entity, Entity, list[Step]]:
        """Bind a path. Returns its first node, its last node and its steps."""
        first: Entity | None = None
        last: Entity | None = None
        steps: list[Step] = []
        hop: tuple[n.RelationshipPattern, Entity] | None = None
        group: Link | None = None  # a quantified path that waits for the node after it
        links = self._graph.links
        for element in pattern.elements:
            if isinstance(element, n.RelationshipPattern):
                hop = element, self._element(element, False, scope)
                continue
            if isinstance(element, n.NodePattern):
                start = end = self._element(element, True, scope)
                if hop and last:
                    steps.append(Step(*hop, end))
                    links.append(Link(hop[0], last, end, (Step(*hop, None),), hop[0].length or hop[0].quantifier))
            elif element.quantifier is None:
                start, end, inner = self._parenthesized(element, scope)
                steps += inner
            else:
                if group:
                    links.append(group)
                group = self._quantified(element, last or Entity(True), scope)
                first, last = first or group.left, group.right
                continue
            if group:
                group.right = start
                links.append(group)
            first, last, hop, group = first or start, end, None, None
        if group:
            links.append(group)
        if pattern.selector:
            self._binder.expression(pattern.selector.count, scope)
        if pattern.variable:
            self._graph.paths[self._binder.declare(pattern.variable.name, pattern.variable, scope)] = pattern
        assert first is not None and last is not None
        return first, last, steps

    def _parenthesized(self, path: n.ParenthesizedPath, scope: VariableScope) -> tuple[Entity, Entity, list[Step]]:
        self._graph.parenthesized.append(path)
        if path.where:
            self._waiting.append((path.where, scope))
        return self.add(path.pattern, scope)

    def _quantified(self, path: n.ParenthesizedPath, left: Entity, scope: VariableScope) -> Link:
        """Inside a quantified path a variable is one element. Outside it is the list of them."""
        first, _, steps = self._parenthesized(path, inner := VariableScope())
        inner.parent = scope
        for name, single in inner.names.items():
            listed = self._binder.declare(name, path, scope)
            if entity := self._graph.singles.get(single):
                self._graph.lists[listed] = entity
        return Link(path, left, Entity(True), tuple(steps), path.quantifier, first)

    def _element(self, element: Element, is_node: bool, scope: VariableScope) -> Entity:
        binder, graph, variable = self._binder, self._graph, element.variable
        entity = Entity(is_node)
        if variable is None:
            pass
        elif type(element) is n.RelationshipPattern and element.quantifier:
            graph.lists[binder.declare(variable.name, variable, scope)] = entity
            graph.singles[binder.define(variable, scope := VariableScope(scope))] = entity
        else:
            definition = binder.use(variable, scope) if scope.owner(variable.name) else binder.define(variable, scope)
            assert definition is not None
            # The server may not yet know a variable that a later pattern of the same clause binds.
            is_bound = definition.syntax is not variable
            if is_bound and (definition.syntax.start > variable.start or scope.is_doubtful(variable.name)):
                definition = binder.define(variable, scope, definition)
            repeated = type(element) is n.RelationshipPattern and element.length
            known = (graph.lists if repeated else graph.singles).setdefault(definition, entity)
            entity = known if known.is_node == is_node else entity
        graph.elements.append((element, entity))
        binder.facts.elements[id(element)] = entity
        if element.labels is not None:
            entity.labels.append(element.labels)
            if type(element.labels) is not n.Label:
                self._waiting.append((element.labels, scope))
        if element.properties is not None:
            self._waiting.append((element.properties, scope))
        if element.where is not None:
            self._waiting.append((element.where, scope))
        return entity
