"""WITH and RETURN, with their ordering and paging."""

from __future__ import annotations

from dataclasses import replace

from cypherguard.strategies import expressions
from cypherguard.strategies.state import INT, SCALARS, Kind, State, Variables

_DIRECTIONS = ("", " DESC", " ASC", " DESCENDING")
_LIMITS = ("1", "10", "2", "3", "100", "25", "0", "1 + 1", "1_0")  # Neo4j 5.26 takes only decimal ones


def is_stored(kind: Kind) -> bool:
    """Whether values of this kind are parts of the graph, whose order depends on where they are stored."""
    return (kind.item or kind).name in ("node", "relationship", "path")


def paging(state: State, keys: Variables, *, limit: bool) -> str:
    """Rows are cut only where that leaves no choice to the server, if the query must be deterministic."""
    choose = state.choose
    if state.deterministic:
        if not keys or any(map(is_stored, keys.values())):
            return ""
        order = list(keys)
    else:
        order = choose.several(lambda: choose.pick(list(keys)), 0, 2) if keys else []
    text = ", ".join(key + choose.pick(_DIRECTIONS) for key in dict.fromkeys(order))
    text = f" ORDER BY {text}" if text else ""
    if choose.one_in(8):
        text += f" {choose.pick(('SKIP', 'OFFSET'))} {choose.pick(('1', '0', '2'))}"
    return text + (f" LIMIT {choose.pick(_LIMITS)}" if limit or choose.one_in(4) else "")


def with_clause(state: State) -> str:
    choose = state.choose
    own = {name: kind for name, kind in state.variables.items() if name not in state.imported}
    if own and choose.one_in(5):
        text, kept = "*", own
    else:
        kept = {name: kind for name, kind in own.items() if not choose.one_in(4)}
        items, added = _items(state, least=0 if kept else 1)
        text = choose.maybe("DISTINCT ", 6) + ", ".join([*kept, *items])
        kept |= added
    state.variables = state.imported | kept
    text += paging(state, kept, limit=False) if choose.one_in(3) else ""
    # After DISTINCT or an aggregate, the server loses track of the imports of a CALL deep inside the condition.
    return f"WITH {text}{expressions.where(replace(state, depth=min(state.depth, 1)), 3)}"


def return_clause(state: State, wanted: Variables | None, *, limit: bool) -> str:
    """With `wanted`, exactly those columns. Without, any: the state is left with them."""
    choose = state.choose
    if wanted is not None:
        items = [f"{_column(state, kind)} AS {name}" for name, kind in wanted.items()]
        state.variables = dict(wanted)
        return f"RETURN {choose.maybe('DISTINCT ', 6)}{', '.join(items)}{paging(state, wanted, limit=limit)}"
    own = {name: kind for name, kind in state.variables.items() if name not in state.imported}
    shown = {name: kind for name, kind in own.items() if not (state.deterministic and limit and is_stored(kind))}
    shape, grouping = choose.below(10), ""
    if shape == 0 and shown:
        name = choose.pick(list(shown))
        items, columns = [name], {name: shown[name]}
    elif shape == 7 and shown and shown == state.variables:
        items, columns = ["*"], shown
    elif shape == 8:  # one row, so the gate asks for no LIMIT
        text, kind = expressions.aggregate(state)
        state.variables = {(name := state.fresh()): kind}
        return f"RETURN {text} AS {name}"
    elif shape == 9 and state.version == 25 and (keys := state.references(choose.pick(SCALARS))):
        name = state.fresh()
        items, columns, grouping = [f"count(*) AS {name}"], {name: INT}, f" GROUP BY {choose.pick(keys)}"
    else:
        kept = {name: kind for name, kind in shown.items() if choose.one_in(3)}
        items, columns = _items(state, least=1)
        items, columns = [*kept, *items], kept | columns
    state.variables = columns
    return f"RETURN {choose.maybe('DISTINCT ', 6)}{', '.join(items)}{grouping}{paging(state, columns, limit=limit)}"


def _column(state: State, kind: Kind) -> str:
    return "count(*)" if kind == INT and state.choose.one_in(6) else expressions.value(state, kind)


def _items(state: State, *, least: int) -> tuple[list[str], Variables]:
    columns: Variables = {}

    def item() -> str:
        if state.choose.one_in(5):
            text, kind = expressions.aggregate(state)
        else:
            text = expressions.value(state, kind := state.any_kind())
        columns[name := state.fresh()] = kind
        return f"{text} AS {name}"

    return state.choose.several(item, least), columns
