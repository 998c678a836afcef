"""Warnings: what is valid and fits the schema, and is still seldom meant."""

from __future__ import annotations

from cypherguard.analysis.entities import Entity, elements_in, selects
from cypherguard.analysis.stored import clash
from cypherguard.rules.base import Context
from cypherguard.rules.logic.types import incomparable
from cypherguard.syntax import nodes as n


def check_comparisons(context: Context) -> None:
    for syntax, left, right in context.facts.comparisons:
        kinds = context.stored.declared(left), context.stored.declared(right)
        if clash(*kinds):
            context.report(syntax, "impossible-comparison", *incomparable(*kinds))


def check_bounded(pattern: n.Pattern, context: Context) -> None:
    """A search for the shortest path stops by itself."""
    if pattern.shortest or selects(pattern):
        return
    for element in pattern.elements:
        if type(element) is not n.NodePattern:
            repetition = element.quantifier or getattr(element, "length", None)  # type: ignore[union-attr]
            if repetition and repetition.upper is None:
                context.report(
                    repetition, "unbounded-path", "This path can have any length.", "Give it an upper bound."
                )


def check_connected(query: n.SingleQuery, context: Context) -> None:
    """Looks at each run of MATCH clauses."""
    run: list[n.Match] = []
    for clause in query.clauses:
        if type(clause) is n.Match and not clause.optional:
            run.append(clause)
        elif run:
            if len(run) > 1 or len(run[0].patterns) > 1:
                _check_run(run, context)
            run = []


def _check_run(run: list[n.Match], context: Context) -> None:
    """Patterns are joined by shared variables. One that starts from given properties or earlier rows is no product."""
    leaders: dict[Entity | None, Entity | None] = {}

    def leader(entity: Entity | None) -> Entity | None:
        while leaders.get(entity, entity) is not entity:
            leaders[entity] = leaders[leaders[entity]]
            entity = leaders[entity]
        return entity

    firsts = []
    for pattern in (pattern for clause in run for pattern in clause.patterns):
        elements = elements_in(pattern)
        joined: list[Entity | None] = [None] * any(element.properties or element.where for element in elements)
        for entity in (context.facts.elements[id(element)] for element in elements):
            joined += (
                [entity] if entity.parent is None else [entity, entity.parent if entity.parent in leaders else None]
            )
        for member in joined:
            leaders.setdefault(member, member)
            leaders[leader(member)] = leader(joined[0])
        firsts.append((pattern, joined[0]))
    loose = {leader(first): pattern for pattern, first in reversed(firsts) if leader(first) is not leader(None)}
    if len(loose) > 1:
        last = max(loose.values(), key=lambda pattern: pattern.start)
        message = "This pattern shares no variable with the one before it, so their rows multiply."
        context.report(last, "disconnected-pattern", message, "Join them with a relationship.")
