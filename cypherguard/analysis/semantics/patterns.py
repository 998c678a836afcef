"""Binding the variables of patterns, and recording what they say of the graph."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.facts import Entity, Link, Step
from cypherguard.analysis.semantics.analyzer import Analyzer
from cypherguard.analysis.semantics.expressions import lookup
from cypherguard.analysis.semantics.labels import label_expression, narrow, refine
from cypherguard.analysis.semantics.operators import compared
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.analysis.semantics.shapes import check_match_shapes
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown

Element = n.NodePattern | n.RelationshipPattern


class Binder:
    """Binds the patterns of one clause. Their expressions wait for `finish`, since they can see every variable."""

    def __init__(self, an: Analyzer, scope: Scope) -> None:
        self.an = an
        self.scope = scope
        self.fresh: dict[str, Type] = {}  # what this clause binds, or matches again
        self.waiting: list[tuple[Element, Type]] = []
        self.groups: list[tuple[Binder, n.Expression | None]] = []
        self.conditions: list[n.Expression] = []
        self.quantified = False

    def pattern(self, pattern: n.Pattern) -> tuple[Entity, list[Step]]:
        """Bind a path. Returns its first node and its steps."""
        first: Entity | None = None
        last: Entity | None = None
        steps: list[Step] = []
        hop: tuple[n.RelationshipPattern, Entity] | None = None
        group: Link | None = None  # a quantified path that waits for the node after it
        links = self.an.facts.links
        for element in pattern.elements:
            if isinstance(element, n.RelationshipPattern):
                hop = element, self._element(element, False)
                self.quantified |= element.quantifier is not None
                continue
            if isinstance(element, n.NodePattern):
                node = self._element(element, True)
                if hop and last:
                    repetition = hop[0].length or hop[0].quantifier
                    steps.append(Step(hop[0], hop[1], node))
                    links.append(Link(hop[0], last, node, (Step(hop[0], hop[1], None),), repetition))
            elif element.quantifier is None:
                node, inner = self.pattern(element.pattern)
                self.conditions += [element.where] if element.where else []
                steps += inner
                first = first or node
                node = (inner[-1].node if inner else None) or node
            else:
                node = refine(self.an, element, True, None).entity  # type: ignore[assignment]
                if group:
                    links.append(group)
                group, last = self._group(element, last or Entity(True), node), node
                first = first or group.left
                continue
            if group:
                group.right = node
                links.append(group)
            first, last, hop, group = first or node, node, None, None
        if group:
            links.append(group)
        if pattern.selector and pattern.selector.count:
            self.an.value(pattern.selector.count, self.scope)
        if pattern.variable:
            self._path(pattern, steps)
        assert first is not None
        return first, steps

    def _element(self, element: Element, is_node: bool) -> Entity:
        an, variable = self.an, element.variable
        value = None
        if variable is None:
            value = refine(an, element, is_node, None)
        else:
            repeated = type(element) is n.RelationshipPattern and (element.length or element.quantifier)
            wanted = t.LIST if repeated else t.NODE if is_node else t.RELATIONSHIP
            name = variable.name
            owner = self.scope.owner(name)
            bound = owner.names[name] if owner else None
            if owner and bound:
                bound = self._rebound(variable, owner, wanted, element)
            if bound and name in self.fresh and not repeated and bound.entity:
                value = bound
            else:
                value = refine(an, element, is_node, None if repeated else bound)
                self.scope.names[name] = self.fresh[name] = t.list_of(value) if repeated else value
        entity = value.entity
        assert entity is not None
        an.facts.elements[id(element)] = entity
        if element.labels is not None:
            entity.demands.append(element.labels)
        self.waiting.append((element, value))
        return entity

    def _rebound(self, variable: n.Variable, owner: Scope, wanted: int, element: Element) -> Type | None:
        bound = owner.names[variable.name]
        self.an.uses.append((variable, owner))
        if type(element) is n.RelationshipPattern and element.quantifier:
            self.an.redeclared(variable)
        elif not bound.kinds & wanted or (wanted == t.LIST and bound.item and not bound.item.kinds & t.RELATIONSHIP):
            needed = "a list of relationships" if wanted == t.LIST else t.described(wanted)
            message = f"{shown(variable.name)} is already {t.described(bound.kinds)}, so it cannot be {needed} here."
            self.an.problem("variable-kind", variable, message, "Use another name.")
            return None
        return bound

    def _group(self, path: n.ParenthesizedPath, left: Entity, right: Entity) -> Link:
        """Inside a quantified path a variable is one element. Outside it is the list of them."""
        inner = Binder(self.an, Scope())
        first, steps = inner.pattern(path.pattern)
        inner.scope.parent = self.scope
        for name, value in inner.fresh.items():
            self.an.declare(n.Variable(name, start=path.start, end=path.end), t.list_of(value), self.scope)
            self.fresh[name] = self.scope.names[name]
        self.quantified = True
        self.groups.append((inner, path.where))
        return Link(path, left, right, tuple(steps), path.quantifier, first)

    def _path(self, pattern: n.Pattern, steps: list[Step]) -> None:
        assert pattern.variable is not None
        parts = {}
        if steps and not any(isinstance(element, n.ParenthesizedPath) for element in pattern.elements):
            entities = [self.an.facts.elements[id(element)] for element in pattern.elements]
            parts["relationships"] = t.list_of(Type(t.RELATIONSHIP, Entity(False, options=tuple(entities[1::2]))))
            if not any(step.pattern.length or step.pattern.quantifier for step in steps):
                parts["nodes"] = t.list_of(Type(t.NODE, Entity(True, options=tuple(entities[::2]))))
        self.an.declare(pattern.variable, Type(t.PATH, fields=parts), self.scope)
        self.fresh[pattern.variable.name] = self.scope.names[pattern.variable.name]

    def finish(self, where: n.Expression | None) -> None:
        an, scope = self.an, self.scope
        conditions = [*self.conditions, where] if where else self.conditions
        for condition in conditions:
            narrow(an, condition, scope, self.fresh)
        for element, value in self.waiting:
            if element.labels is not None:
                bare = type(element) is n.RelationshipPattern and not (
                    element.variable or element.properties or element.length
                )
                label_expression(an, element.labels, type(element) is n.NodePattern, scope, bare)
            if element.properties is not None or element.where is not None:
                self._predicates(element, value)
        for inner, inner_where in self.groups:
            inner.finish(inner_where)
        for condition in conditions:
            an.condition(condition, scope)

    def _predicates(self, element: Element, value: Type) -> None:
        an, scope = self.an, self.scope
        if element.variable and type(element) is n.RelationshipPattern and element.quantifier:
            scope = Scope(scope, {element.variable.name: value})
        if element.properties is not None:
            given = an.value(element.properties, scope).fields or {}
            for entry in element.properties.entries if isinstance(element.properties, n.MapLiteral) else ():
                compared(an, entry, lookup(an, value, entry.key, entry), given[entry.key])
        if element.where is not None:
            narrow(an, element.where, scope, self.fresh)
            an.condition(element.where, scope)


def match_patterns(an: Analyzer, patterns: tuple[n.Pattern, ...], where: n.Expression | None, scope: Scope) -> Binder:
    """Bind patterns that are searched for, in `scope` itself."""
    binder = Binder(an, scope)
    for pattern in patterns:
        binder.pattern(pattern)
    check_match_shapes(an, patterns)
    binder.finish(where)
    return binder
