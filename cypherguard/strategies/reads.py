"""Queries that only read, and the clauses that they are made of."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from cypherguard.strategies import expressions, patterns, projections
from cypherguard.strategies.state import BOOL, FLOAT, SCALARS, TOP, Kind, State, Variables, list_of
from cypherguard.syntax import quote_name


def statement(state: State, make: Callable[[State], str]) -> str:
    """Where no version was asked for, a query suits both, or names the one that it is written in."""
    if state.version is not None:
        return make(state)
    state.version = state.choose.pick((None, None, 25, 25, 5))
    prefix = f"CYPHER {state.version} " if state.version else ""
    if state.choose.one_in(25):
        prefix = (prefix or "CYPHER ") + "runtime=slotted "
    return prefix + make(state)


def read(state: State) -> str:
    return query(state, None, limit=True)


def columns(state: State) -> Variables:
    return dict(state.choose.several(lambda: (state.fresh(), state.any_kind()), 1, 2))


def query(state: State, wanted: Variables | None, *, limit: bool = False) -> str:
    """One query or a combination of several. It leaves its columns as the state's variables."""
    choose = state.choose
    shape = choose.below(16) - 11
    if shape <= 0 or state.depth <= 0 or (shape > 1 and state.version != 25):
        return single(state, wanted, limit=limit)
    if shape == 2:
        first = state.only(state.variables)
        text = single(first, None)
        state.variables = state.imported | first.variables
        return f"{text} NEXT {single(state, wanted, limit=limit)}"
    shared = wanted or columns(state)

    def branch() -> str:
        return single(state.inner(), shared, limit=limit)

    if shape == 1:
        text = choose.pick((" UNION ", " UNION ALL ")).join(choose.several(branch, 2, 3))
    elif shape == 3:
        text = " ".join(choose.several(lambda: f"WHEN {expressions.value(state.inner(), BOOL)} THEN {branch()}", 1, 2))
        text += f" ELSE {branch()}" if choose.one_in(2) else ""
    else:
        text = f"{{ {branch()} UNION {branch()} }} UNION ALL {branch()}"
    state.variables = dict(shared)
    return text


def single(state: State, wanted: Variables | None, *, limit: bool = False) -> str:
    return " ".join([*clauses(state), projections.return_clause(state, wanted, limit=limit)])


def clauses(state: State) -> list[str]:
    """Any number of reading clauses. Nearly every query starts with a MATCH."""
    first = [state.choose.part(lambda: match(state))] if state.choose.below(8) else []
    return first + state.choose.several(lambda: _clause(state), 0, max(state.depth, 0), 2)


def _clause(state: State) -> str:
    makers = [match, projections.with_clause, _unwind, match, projections.with_clause, _subquery, _subquery, _paging]
    makers += [_let, _filter] * (state.version == 25) + [_index_lookup] * (not state.deterministic)
    return state.choose.pick(makers)(state)


def match(state: State) -> str:
    choose = state.choose
    if state.depth == TOP:
        state.old_style = not choose.one_in(2)
    head = "OPTIONAL MATCH" if state.variables and choose.one_in(3) else "MATCH"
    shape = choose.below(16)
    if shape >= 12:
        text = patterns.long_path(state)
    elif shape == 11 and state.graph.labels:
        label = choose.pick(state.graph.labels)
        name, spelt = state.bind(Kind("node", label), "n"), quote_name(label)
        # The planner can drop an OPTIONAL MATCH, and then fails on its hint.
        hint = f" USING SCAN {name}:{spelt}" * (head == "MATCH")
        return f"{head} ({name}:{spelt}" + (f":{spelt})" if state.old_style else f"){hint}")
    else:
        text = ", ".join(choose.several(lambda: patterns.path(state), 1, 2, 6))
        if shape == 10 and state.version == 25 and state.may_search_by("keyword"):
            head += choose.pick((" DIFFERENT RELATIONSHIPS", " REPEATABLE ELEMENTS"))
    return f"{head} {text}{expressions.where(state)}"


def _unwind(state: State) -> str:
    lists = [(name, kind.item) for name, kind in state.variables.items() if kind.item]
    if lists and state.choose.one_in(2):
        source, item = state.choose.pick(lists)
    else:
        item = state.choose.pick(SCALARS)
        source = expressions.value(state.inner(), list_of(item))
    name = state.bind(item)
    return f"FOR {name} IN {source}" if state.version == 25 and state.choose.one_in(3) else f"UNWIND {source} AS {name}"


def call_scope(state: State) -> tuple[str, State]:
    """The start of a CALL subquery, up to its first clause, and the state inside."""
    choose = state.choose
    chosen = {name: kind for name, kind in state.variables.items() if not choose.one_in(3)}
    style = choose.below(4)
    if style == 3:
        inside = replace(state.inner(), variables=chosen, imported={})
        return "CALL { " + (f"WITH {', '.join(chosen)} " if chosen else ""), inside
    if style == 2:
        chosen = dict(state.variables)
    inside = replace(state.inner(), variables=dict(chosen), imported=chosen)
    return f"CALL ({'*' if style == 2 else ', '.join(chosen)}) {{ ", inside


def _subquery(state: State) -> str:
    head, inside = call_scope(state)
    wanted = columns(state)
    # Without parentheses, a WITH at the start would be taken for the list of imports.
    body = f"{match(inside)} {single(inside, wanted)}" if head.startswith("CALL {") else query(inside, wanted)
    state.variables |= wanted
    return f"{state.choose.maybe('OPTIONAL ', 5)}{head}{body} }}"


def _paging(state: State) -> str:
    text = projections.paging(state, state.variables, limit=True) if state.variables else ""
    return text.lstrip() or match(state)


def _let(state: State) -> str:
    text = expressions.value(state, kind := state.any_kind())
    return f"LET {state.bind(kind)} = {text}"


def _filter(state: State) -> str:
    return f"FILTER {state.choose.maybe('WHERE ')}{expressions.condition(state)}"


def _index_lookup(state: State) -> str:
    node, score = state.bind(Kind("node"), "n"), state.bind(FLOAT, "score")
    if state.version == 25 and state.choose.one_in(2):
        return f"MATCH ({node}) SEARCH {node} IN (VECTOR INDEX vectors FOR [1.0, 0.0] LIMIT 3) SCORE AS {score}"
    call = state.choose.pick(("fulltext.queryNodes('words', 'a')", "vector.queryNodes('vectors', 3, [1.0, 0.0])"))
    return f"CALL db.index.{call} YIELD node AS {node}, score AS {score}"
