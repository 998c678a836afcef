"""Queries that only read, and the clauses that they are made of."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from cypherguard.strategies import expressions, patterns, projections
from cypherguard.strategies.scope import BOOL, FLOAT, SCALARS, TOP, Kind, Scope, Variables, list_of
from cypherguard.syntax import quote_name


def statement(scope: Scope, make: Callable[[Scope], str]) -> str:
    """Where no version was asked for, a query suits both, or names the one that it is written in."""
    if scope.version is not None:
        return make(scope)
    scope.version = scope.choose.pick((None, None, 25, 25, 5))
    prefix = f"CYPHER {scope.version} " if scope.version else ""
    if scope.choose.one_in(25):
        prefix = (prefix or "CYPHER ") + "runtime=slotted "
    return prefix + make(scope)


def read(scope: Scope) -> str:
    return query(scope, None, limit=True)


def columns(scope: Scope) -> Variables:
    return dict(scope.choose.several(lambda: (scope.fresh(), scope.any_kind()), 1, 2))


def query(scope: Scope, wanted: Variables | None, *, limit: bool = False) -> str:
    """One query or a combination of several. It leaves its columns as the scope's variables."""
    choose = scope.choose
    shape = choose.below(16) - 11
    if shape <= 0 or scope.depth <= 0 or (shape > 1 and scope.version != 25):
        return single(scope, wanted, limit=limit)
    if shape == 2:
        first = scope.only(scope.variables)
        text = single(first, None)
        scope.variables = scope.imported | first.variables
        return f"{text} NEXT {single(scope, wanted, limit=limit)}"
    shared = wanted or columns(scope)

    def branch() -> str:
        return single(scope.inner(), shared, limit=limit)

    if shape == 1:
        text = choose.pick((" UNION ", " UNION ALL ")).join(choose.several(branch, 2, 3))
    elif shape == 3:
        text = " ".join(choose.several(lambda: f"WHEN {expressions.value(scope.inner(), BOOL)} THEN {branch()}", 1, 2))
        text += f" ELSE {branch()}" if choose.one_in(2) else ""
    else:
        text = f"{{ {branch()} UNION {branch()} }} UNION ALL {branch()}"
    scope.variables = dict(shared)
    return text


def single(scope: Scope, wanted: Variables | None, *, limit: bool = False) -> str:
    return " ".join([*clauses(scope), projections.return_clause(scope, wanted, limit=limit)])


def clauses(scope: Scope) -> list[str]:
    """Any number of reading clauses. Nearly every query starts with a MATCH."""
    first = [scope.choose.part(lambda: match(scope))] if scope.choose.below(8) else []
    return first + scope.choose.several(lambda: _clause(scope), 0, max(scope.depth, 0), 2)


def _clause(scope: Scope) -> str:
    makers = [match, projections.with_clause, _unwind, match, projections.with_clause, _subquery, _subquery, _paging]
    makers += [_let, _filter] * (scope.version == 25) + [_index_lookup] * (not scope.deterministic)
    return scope.choose.pick(makers)(scope)


def match(scope: Scope) -> str:
    choose = scope.choose
    if scope.depth == TOP:
        scope.old_style = not choose.one_in(2)
    head = "OPTIONAL MATCH" if scope.variables and choose.one_in(3) else "MATCH"
    shape = choose.below(16)
    if shape >= 12:
        text = patterns.long_path(scope)
    elif shape == 11 and scope.graph.labels:
        label = choose.pick(scope.graph.labels)
        name, spelt = scope.bind(Kind("node", label), "n"), quote_name(label)
        # The planner can drop an OPTIONAL MATCH, and then fails on its hint.
        hint = f" USING SCAN {name}:{spelt}" * (head == "MATCH")
        return f"{head} ({name}:{spelt}" + (f":{spelt})" if scope.old_style else f"){hint}")
    else:
        text = ", ".join(choose.several(lambda: patterns.path(scope), 1, 2, 6))
        if shape == 10 and scope.version == 25 and scope.may_search_by("keyword"):
            head += choose.pick((" DIFFERENT RELATIONSHIPS", " REPEATABLE ELEMENTS"))
    return f"{head} {text}{expressions.where(scope)}"


def _unwind(scope: Scope) -> str:
    lists = [(name, kind.item) for name, kind in scope.variables.items() if kind.item]
    if lists and scope.choose.one_in(2):
        source, item = scope.choose.pick(lists)
    else:
        item = scope.choose.pick(SCALARS)
        source = expressions.value(scope.inner(), list_of(item))
    name = scope.bind(item)
    return f"FOR {name} IN {source}" if scope.version == 25 and scope.choose.one_in(3) else f"UNWIND {source} AS {name}"


def call_scope(scope: Scope) -> tuple[str, Scope]:
    """The start of a CALL subquery, up to its first clause, and the scope inside."""
    choose = scope.choose
    chosen = {name: kind for name, kind in scope.variables.items() if not choose.one_in(3)}
    style = choose.below(4)
    if style == 3:
        inside = replace(scope.inner(), variables=chosen, imported={})
        return "CALL { " + (f"WITH {', '.join(chosen)} " if chosen else ""), inside
    if style == 2:
        chosen = dict(scope.variables)
    inside = replace(scope.inner(), variables=dict(chosen), imported=chosen)
    return f"CALL ({'*' if style == 2 else ', '.join(chosen)}) {{ ", inside


def _subquery(scope: Scope) -> str:
    head, inside = call_scope(scope)
    wanted = columns(scope)
    # Without parentheses, a WITH at the start would be taken for the list of imports.
    body = f"{match(inside)} {single(inside, wanted)}" if head.startswith("CALL {") else query(inside, wanted)
    scope.variables |= wanted
    return f"{scope.choose.maybe('OPTIONAL ', 5)}{head}{body} }}"


def _paging(scope: Scope) -> str:
    text = projections.paging(scope, scope.variables, limit=True) if scope.variables else ""
    return text.lstrip() or match(scope)


def _let(scope: Scope) -> str:
    text = expressions.value(scope, kind := scope.any_kind())
    return f"LET {scope.bind(kind)} = {text}"


def _filter(scope: Scope) -> str:
    return f"FILTER {scope.choose.maybe('WHERE ')}{expressions.condition(scope)}"


def _index_lookup(scope: Scope) -> str:
    node, score = scope.bind(Kind("node"), "n"), scope.bind(FLOAT, "score")
    if scope.version == 25 and scope.choose.one_in(2):
        return f"MATCH ({node}) SEARCH {node} IN (VECTOR INDEX vectors FOR [1.0, 0.0] LIMIT 3) SCORE AS {score}"
    call = scope.choose.pick(("fulltext.queryNodes('words', 'a')", "vector.queryNodes('vectors', 3, [1.0, 0.0])"))
    return f"CALL db.index.{call} YIELD node AS {node}, score AS {score}"
