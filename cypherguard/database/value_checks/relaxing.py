"""A query as a line of stages, each of which adds one node, hop, condition or clause to the one before."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from cypherguard.analysis.facts import Facts
from cypherguard.analysis.predicates import conjuncts
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


class Stage(NamedTuple):
    """`syntax` is what the stage adds, in the caller's text. A `condition` is that, as it stands in a WHERE."""

    clauses: tuple[n.Clause, ...]
    syntax: n.Node
    condition: n.Expression | None = None
    is_total: bool = False  # an aggregate without keys, which gives a row even where none comes in


class _Condition(NamedTuple):
    syntax: n.Node
    expression: n.Expression
    needs: frozenset[str]


def stages(query: n.SingleQuery, facts: Facts) -> list[Stage]:
    """A final RETURN is a stage only if it is a total, or pages."""
    found: list[Stage] = []
    names = (name for at in count() if (name := f"part{at}") not in facts.text)
    for at, clause in enumerate(query.clauses):
        before = query.clauses[:at]
        if isinstance(clause, n.Projection):
            is_total = not clause.star and all(id(item) in facts.aggregating for item in clause.items)
            where = getattr(clause, "where", None)
            bare = clause.replace(where=None) if where else clause
            if is_total or isinstance(clause, n.With) or clause.skip or clause.limit:
                found.append(Stage((*before, bare), clause.skip or clause.limit or clause, None, is_total))
            parts = conjuncts(where)
            found += [
                Stage((*before, bare.replace(where=_all(parts[: k + 1]))), each, each) for k, each in enumerate(parts)
            ]
        elif isinstance(clause, n.Filter):
            parts = conjuncts(clause.condition)
            found += [Stage((*before, n.Filter(_all(parts[: k + 1]))), each, each) for k, each in enumerate(parts)]
        elif isinstance(clause, n.Match) and not (clause.optional or clause.search):
            found += [Stage((*before, part), syntax, test) for part, syntax, test in _growing(clause, facts, names)]
        elif not isinstance(clause, n.Finish):
            found.append(Stage((*before, clause), clause))
    return found


def _all(conditions: list[n.Expression]) -> n.Expression:
    return conditions[0] if len(conditions) == 1 else n.Logical("AND", tuple(conditions))


def _growing(
    clause: n.Match, facts: Facts, names: Iterator[str]
) -> Iterator[tuple[n.Match, n.Node, n.Expression | None]]:
    """Hop by hop from the left, with each condition as soon as its variables are bound."""
    waiting: list[_Condition] = []

    def wait(syntax: n.Node, expression: n.Expression, *subject: str) -> None:
        used = [facts.definitions.get(id(part)) for part in walk(syntax) if type(part) is n.Variable]
        own = {each.name for each in used if each and each.is_inside(clause) and not each.is_inside(syntax)}
        waiting.append(_Condition(syntax, expression, frozenset({*own, *subject})))

    def bare(element: n.Node) -> n.Node:
        if not isinstance(element, n.NodePattern | n.RelationshipPattern) or getattr(element, "length", None):
            return element
        if getattr(element, "quantifier", None) or not (element.where or type(element.properties) is n.MapLiteral):
            return element
        variable = element.variable or n.Variable(next(names))
        for entry in getattr(element.properties, "entries", ()):
            wait(entry, n.Comparison((n.Property(variable, entry.key), entry.value), ("=",)), variable.name)
        for condition in conjuncts(element.where):
            wait(condition, condition, variable.name)
        return element.replace(variable=variable, properties=None, where=None)

    skeletons = [
        pattern.replace(elements=tuple(map(bare, pattern.elements))) if _is_plain(pattern) else pattern
        for pattern in clause.patterns
    ]
    for condition in conjuncts(clause.where):
        wait(condition, condition)
    applied: list[n.Expression] = []
    for at, (pattern, skeleton) in enumerate(zip(clause.patterns, skeletons, strict=True)):
        whole = len(pattern.elements)
        for size in range(1, whole + 1, 2) if _is_plain(pattern) else (whole,):
            part = skeleton if size == whole else skeleton.replace(elements=skeleton.elements[:size], variable=None)
            match = n.Match((*skeletons[:at], part), mode=clause.mode)
            yield (
                match.replace(where=_all(applied) if applied else None),
                pattern.elements[max(size - 2, 0)] if _is_plain(pattern) else pattern,
                None,
            )
            bound = {each.name for each in walk(match, n.Expression) if type(each) is n.Variable}
            is_last = size == whole and at == len(skeletons) - 1
            ready = [each for each in waiting if is_last or each.needs <= bound]
            waiting = [each for each in waiting if not (is_last or each.needs <= bound)]
            for each in ready:
                applied.append(each.expression)
                yield match.replace(where=_all(applied)), each.syntax, each.expression


def _is_plain(pattern: n.Pattern) -> bool:
    """Whether nodes and relationships take turns, and a condition means the same inside the pattern as after it."""
    kinds = (n.NodePattern, n.RelationshipPattern)
    in_turn = all(type(element) is kinds[at % 2] for at, element in enumerate(pattern.elements))
    return in_turn and not (pattern.shortest or pattern.selector)
