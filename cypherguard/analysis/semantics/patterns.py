"""The types of the variables in patterns, and what the patterns say of the graph."""

from __future__ import annotations

from cypherguard.analysis import dataflow
from cypherguard.analysis import types as t
from cypherguard.analysis.entities import Element, Entity, PatternGraph
from cypherguard.analysis.semantics.checker import TypeCheck, handles
from cypherguard.analysis.semantics.labels import label_expression
from cypherguard.analysis.semantics.matching import check_match
from cypherguard.analysis.semantics.shapes import check_match_shapes
from cypherguard.analysis.semantics.updates import check_made_shapes
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown


@handles(n.Pattern)
def patterns(check: TypeCheck, owner: n.Node, graph: PatternGraph) -> None:
    if isinstance(owner, (n.Create, n.Merge)):
        check_made_shapes(check, owner, graph.patterns)
    else:
        check_match_shapes(check, graph.patterns)
    check.facts.links += graph.links
    for definition, entity in graph.lists.items():
        if definition.is_inside(owner):
            check.values[definition] = t.list_of(_type_of(entity))
    for definition, pattern in graph.paths.items():
        check.values[definition] = _path(check, pattern)
    values = [_element(check, element, entity) for element, entity in graph.elements]
    if graph.where:
        check.narrow(graph.where, graph.singles)
    for (element, _), value in zip(graph.elements, values, strict=True):
        _predicates(check, element, value, type(owner) is not n.Create)
        if element.where is not None:
            _inner_where(check, element, element.where)
        elif element.labels is None and type(element.properties) is n.MapLiteral and check.version == 25:
            _check_not_where(check, element.variable)
    for path in graph.parenthesized:
        if path.where:
            _inner_where(check, path, path.where)
        if path.pattern.selector:
            check.descend(path.pattern.selector)
    for pattern in graph.patterns:
        if pattern.selector:
            check.descend(pattern.selector)
    if graph.where:
        check.boolean(graph.where)
    if type(owner) is n.Match:
        check_match(check, owner, graph)


def _type_of(entity: Entity) -> Type:
    return Type(t.NODE if entity.is_node else t.RELATIONSHIP, entity)


def _element(check: TypeCheck, element: Element, entity: Entity) -> Type:
    value, variable = _type_of(entity), element.variable
    check.facts.entities.append(entity)
    if variable is None:
        return value
    definition = check.facts.definitions[id(variable)]
    is_list = type(element) is n.RelationshipPattern and element.length is not None
    if former := definition.previous if definition.syntax is variable else definition:
        bound, wanted = check.values.get(former, t.ANY), t.LIST if is_list else value.kinds
        if not bound.kinds & wanted or (is_list and bound.item and not bound.item.kinds & t.RELATIONSHIP):
            needed = "a list of relationships" if is_list else t.described(wanted)
            message = f"{shown(variable.name)} is already {t.described(bound.kinds)}, so it cannot be {needed} here."
            check.report(variable, "variable-kind", message, "Use another name.")
        elif (parent := bound.entity) and parent is not entity and parent.is_node == entity.is_node and not is_list:
            entity.continuing(parent)
        check.refine(definition, t.list_of(value) if is_list else value)
    elif not is_list:
        check.values[definition] = value
    return value


def _path(check: TypeCheck, pattern: n.Pattern) -> Type:
    parts = {}
    if len(pattern.elements) > 2 and not any(isinstance(each, n.ParenthesizedPath) for each in pattern.elements):
        entities = tuple([check.facts.elements[id(element)] for element in pattern.elements])
        parts["relationships"] = t.list_of(_type_of(Entity(False, entities[1::2])))
        if not any(
            isinstance(hop, n.RelationshipPattern) and (hop.length or hop.quantifier) for hop in pattern.elements
        ):
            parts["nodes"] = t.list_of(_type_of(Entity(True, entities[::2])))
    return Type(t.PATH, fields=parts)


def _predicates(check: TypeCheck, element: Element, value: Type, compares: bool) -> None:
    if element.labels is not None:
        bare = type(element) is n.RelationshipPattern and not (element.variable or element.properties or element.length)
        label_expression(check, element.labels, type(element) is n.NodePattern, bare)
    if element.properties is not None:
        given = check.visit(element.properties).fields or {}
        for entry in element.properties.entries if isinstance(element.properties, n.MapLiteral) else ():
            stored = check.facts.types[id(entry)] = check.property(value, entry.key, entry)
            if compares:
                check.compared(entry, stored, given[entry.key])


def _check_not_where(check: TypeCheck, variable: n.Variable | None) -> None:
    if variable and variable.name.lower() == "where" and check.facts.text[variable.start] != "`":
        message = "Cypher 25 reads this as WHERE, and the map after it as a condition."
        check.report(variable, "type-mismatch", message, "Put the name in backticks.")


def _inner_where(check: TypeCheck, part: Element | n.ParenthesizedPath, where: n.Expression) -> None:
    """The part may be repeated no times, so its WHERE says nothing lasting of the variables outside it."""
    check.enter()
    check.narrow(where, check.facts.variables_in(part))
    check.boolean(where)
    check.leave()


@handles(n.PatternExpression)
def pattern_expression(check: TypeCheck, node: n.PatternExpression, as_condition: bool = False) -> Type:
    pattern = node.pattern
    dataflow.search(check, node)
    if pattern.shortest:
        for element in pattern.elements:
            if isinstance(element, n.NodePattern) and not element.variable:
                check.report(element, "invalid-pattern", f"In an expression, {pattern.shortest}() needs bound nodes.")
        return Type(t.PATH) if pattern.shortest == "shortestPath" else t.list_of(Type(t.PATH))
    if not as_condition:
        hint = "Write EXISTS { ... }, COUNT { ... } or a pattern comprehension."
        check.report(node, "pattern-as-value", "A pattern can be a condition, but not a value.", hint)
    return t.ANY
