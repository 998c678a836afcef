"""WITH and RETURN, with their ordering and paging."""

from __future__ import annotations

from dataclasses import replace

from cypherguard.strategies import expressions
from cypherguard.strategies.scope import INT, SCALARS, Kind, Scope, Variables

_DIRECTIONS = ("", " DESC", " ASC", " DESCENDING")
_LIMITS = ("1", "10", "2", "3", "100", "25", "0", "1 + 1", "1_0")  # Neo4j 5.26 takes only decimal ones


def is_stored(kind: Kind) -> bool:
    """Whether values of this kind are parts of the graph, whose order depends on where they are stored."""
    return (kind.item or kind).name in ("node", "relationship", "path")


def paging(scope: Scope, keys: Variables, *, limit: bool) -> str:
    """Rows are cut only where that leaves no choice to the server, if the query must be deterministic."""
    choose = scope.choose
    if scope.deterministic:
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


def with_clause(scope: Scope) -> str:
    choose = scope.choose
    own = {name: kind for name, kind in scope.variables.items() if name not in scope.imported}
    if own and choose.one_in(5):
        text, kept = "*", own
    else:
        kept = {name: kind for name, kind in own.items() if not choose.one_in(4)}
        items, added = _items(scope, least=0 if kept else 1)
        text = choose.maybe("DISTINCT ", 6) + ", ".join([*kept, *items])
        kept |= added
    scope.variables = scope.imported | kept
    text += paging(scope, kept, limit=False) if choose.one_in(3) else ""
    # After DISTINCT or an aggregate, the server loses track of the imports of a CALL deep inside the condition.
    return f"WITH {text}{expressions.where(replace(scope, depth=min(scope.depth, 1)), 3)}"


def return_clause(scope: Scope, wanted: Variables | None, *, limit: bool) -> str:
    """With `wanted`, exactly those columns. Without, any: the scope is left with them."""
    choose = scope.choose
    if wanted is not None:
        items = [f"{_column(scope, kind)} AS {name}" for name, kind in wanted.items()]
        scope.variables = dict(wanted)
        return f"RETURN {choose.maybe('DISTINCT ', 6)}{', '.join(items)}{paging(scope, wanted, limit=limit)}"
    own = {name: kind for name, kind in scope.variables.items() if name not in scope.imported}
    shown = {name: kind for name, kind in own.items() if not (scope.deterministic and limit and is_stored(kind))}
    shape, grouping = choose.below(10), ""
    if shape == 0 and shown:
        name = choose.pick(list(shown))
        items, columns = [name], {name: shown[name]}
    elif shape == 7 and shown and shown == scope.variables:
        items, columns = ["*"], shown
    elif shape == 8:  # one row, so the gate asks for no LIMIT
        text, kind = expressions.aggregate(scope)
        scope.variables = {(name := scope.fresh()): kind}
        return f"RETURN {text} AS {name}"
    elif shape == 9 and scope.version == 25 and (keys := scope.references(choose.pick(SCALARS))):
        name = scope.fresh()
        items, columns, grouping = [f"count(*) AS {name}"], {name: INT}, f" GROUP BY {choose.pick(keys)}"
    else:
        kept = {name: kind for name, kind in shown.items() if choose.one_in(3)}
        items, columns = _items(scope, least=1)
        items, columns = [*kept, *items], kept | columns
    scope.variables = columns
    return f"RETURN {choose.maybe('DISTINCT ', 6)}{', '.join(items)}{grouping}{paging(scope, columns, limit=limit)}"


def _column(scope: Scope, kind: Kind) -> str:
    return "count(*)" if kind == INT and scope.choose.one_in(6) else expressions.value(scope, kind)


def _items(scope: Scope, *, least: int) -> tuple[list[str], Variables]:
    columns: Variables = {}

    def item() -> str:
        if scope.choose.one_in(5):
            text, kind = expressions.aggregate(scope)
        else:
            text = expressions.value(scope, kind := scope.any_kind())
        columns[name := scope.fresh()] = kind
        return f"{text} AS {name}"

    return scope.choose.several(item, least), columns
