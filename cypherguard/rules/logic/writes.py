"""Writes that duplicate, erase or spoil data."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from cypherguard.analysis import types as t
from cypherguard.analysis.entities import Element, Entity, Link
from cypherguard.analysis.parameters import viewed
from cypherguard.analysis.predicates import conjuncts, tests_of
from cypherguard.analysis.stored import clash
from cypherguard.diagnostics import Edit, Fix
from cypherguard.rules.base import Context
from cypherguard.rules.logic import values
from cypherguard.rules.logic.shared import function_name, grain, said
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk

_CHANGING = ("datetime", "localdatetime", "time", "localtime", "timestamp", "rand", "randomuuid", "apoc.create.uuid")
_SET_THE_REST = "MERGE on the key alone, and give the rest in ON CREATE SET."
_MOST_KEYS = 200


def _entries(element: Element) -> tuple[n.MapEntry, ...]:
    return element.properties.entries if type(element.properties) is n.MapLiteral else ()


def created(clause: n.Create | n.Merge, context: Context) -> None:
    for element, _ in context.facts.graphs[id(clause)].elements:
        for entry in _entries(element):
            if type(clause) is n.Merge and type(entry.value) is n.NullLiteral:
                context.report(entry, "null-comparison", "MERGE fails on a null property.", "Leave it out.")
            elif not any(found.span.start == entry.start for found in context.found):
                _check_stored(entry, entry.value, context)


def assigned(node: n.Assignment, context: Context) -> None:
    if type(node.target) is not n.Variable:
        _check_stored(node.target, node.value, context)
    elif type(node.value) is n.MapLiteral:
        for entry in node.value.entries:
            _check_stored(entry, entry.value, context)


def _check_stored(target: n.Node, value: n.Expression, context: Context) -> None:
    stored = context.stored
    if stored.column(target) and clash(old := stored.kinds(target), new := stored.kinds(value)):
        message = f"{said(target, context)} holds {t.described(old)} values, and this stores a {t.described(new)}."
        context.report(value, "mismatched-types", message, "Convert it, or later queries will miss it.")
    else:
        values.respelt(target, value, context)


def merged(clause: n.Merge, context: Context) -> None:
    graph = context.facts.graphs[id(clause)]
    bound = {entity for definition, entity in graph.singles.items() if not definition.is_inside(clause)}
    keyed = [(element, entity) for element, entity in graph.elements if entity not in bound and element.properties]
    for element, entity in keyed:
        _check_key(element, entity, context)
    nodes = [(element, entity) for element, entity in keyed if entity.is_node]
    if not bound and len(nodes) > 1:
        again = nodes[:1]
    else:
        again = [each for each in nodes if any(_is_shared(each[1], link, context) for link in graph.links[:20])]
    for element, _ in again[:1]:
        message = (
            "MERGE matches or creates its whole pattern. Where the relationship is new, "
            f"{said(element, context)} is created again."
        )
        context.report(element, "duplicating-merge", message, "MERGE each node by itself, and then the relationship.")


def _is_shared(entity: Entity, link: Link, context: Context) -> bool:
    """Whether several nodes are known to lead to one such node."""
    return entity in (link.left, link.right) and bool(context.stored.cardinality(link)[entity is link.right])


def _check_key(element: Element, entity: Entity, context: Context) -> None:
    stored, entries = context.stored, _entries(element)
    for entry in entries if context.budget.affords(element.end - element.start) else ():
        if any(function_name(part) in _CHANGING and not getattr(part, "arguments", ()) for part in walk(entry.value)):
            message = (
                f"{said(entry.value, context)} differs on each run, so this MERGE never matches, and always creates."
            )
            context.report(entry, "duplicating-merge", message, _SET_THE_REST)
            return
    if len(entries) < 2 or not (entity.is_node and stored.inference):
        return
    owner, keys = stored.owner(entity), {entry.key for entry in entries}
    constraints = [
        each
        for each in stored.inference.index.schema.constraints or ()
        if each.kind in ("UNIQUENESS", "KEY") and owner in each.owners
    ]
    unique = [set(each.properties) for each in constraints if keys >= set(each.properties)]
    others = [entry for entry in entries if unique and not any(entry.key in each for each in unique)]
    if not unique and any(
        entry.key == "id" and (own := stored.values(entry)) and own.distinct == 1 for entry in entries
    ):
        others = [entry for entry in entries if (own := stored.values(entry)) and own.is_category]
    for entry in [
        entry for entry in others if all(entry.key != each.property for each in context.policy.scopes.values())
    ][:1]:
        message = (
            "MERGE matches on every property, "
            f"so where only {said(entry, context)} differs it tries to create a second node with the same key."
        )
        context.report(entry, "duplicating-merge", message, _SET_THE_REST)


def _keys(value: object) -> Hashable:
    return frozenset(value) if isinstance(value, Mapping) and len(value) <= _MOST_KEYS else None


def erased(query: n.SingleQuery, context: Context) -> None:
    if not any(isinstance(clause, (n.Set, n.Merge)) for clause in query.clauses):
        return
    found_by: dict[Entity, set[str]] = {}  # the keys by which each existing element was found
    for clause in query.clauses:
        if isinstance(clause, (n.Match, n.Merge)):
            for element, entity in context.facts.graphs[id(clause)].elements:
                found_by.setdefault(entity, set()).update(entry.key for entry in _entries(element))
            for test in (test for each in conjuncts(getattr(clause, "where", None)) for test in tests_of(each)):
                if (use := context.facts.types.get(id(test.subject), t.ANY).origin) and use.owner in found_by:
                    found_by[use.owner].add(use.key)
        actions = (
            clause.actions
            if type(clause) is n.Merge
            else [n.MergeAction("MATCH", clause)]
            if type(clause) is n.Set
            else ()
        )
        for action in actions:
            for item in action.update.items:
                if type(item) is n.Assignment and type(item.target) is n.Variable and not item.merge:
                    target = context.facts.types[id(item.target)].entity
                    if target and target in found_by:
                        _check_replaced(item, target, found_by[target], action.event == "CREATE", context)


def _check_replaced(item: n.Assignment, entity: Entity, keys: set[str], is_new: bool, context: Context) -> None:
    value, stored = context.stored.source(item.value), context.stored
    given: object = viewed(context.parameters, value.name, _keys) if type(value) is n.Parameter else None
    given = frozenset(entry.key for entry in value.entries) if type(value) is n.MapLiteral else given
    if not (given and isinstance(given, frozenset)):  # an empty map erases on purpose
        return
    if stored.inference and not is_new:
        schema = stored.inference.index.schema
        keys = keys.union(
            ((schema.node_properties if entity.is_node else schema.relationship_properties) or {}).get(
                stored.owner(entity) or "", ()
            )
        )
    if lost := sorted(keys - given):
        fix = Fix((Edit(item.target.end, item.value.start, " += "),), safe=False)
        message = (
            "= replaces all properties, "
            f"so this removes {', '.join(map(shown, lost[:5]))}{' and more' * (len(lost) > 5)}."
        )
        context.report(item, "erasing-set", message, "Write += to keep the others.", fix)


def deleted(clause: n.Delete, context: Context) -> None:
    flow = grain(context)
    rows = flow.before.get(id(clause))
    if rows is None or not rows.filtered:
        return
    reached, groups = set(rows.filtered), [*rows.ties, *({hop.left, hop.between, hop.right} for hop in rows.hops)]
    while more := [group for group in groups if not reached.isdisjoint(group) and not reached >= group]:
        reached.update(*more)
    for target in clause.targets:
        if (part := flow.value(target).part) in rows.parts and part not in reached:
            message = (
                f"The pattern of {said(target, context)} has no filter and joins no other, "
                "so this deletes all that it matches."
            )
            context.report(
                target, "unfiltered-write", message, "Join it to the filtered node with a relationship, or filter it."
            )
