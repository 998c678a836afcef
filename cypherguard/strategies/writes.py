"""Queries that change the graph, at the top level or from inside something else."""

from __future__ import annotations

from cypherguard.strategies import expressions, patterns, projections, reads
from cypherguard.strategies.literals import literal
from cypherguard.strategies.scope import BOOL, INT, OTHER, Kind, Scope, list_of
from cypherguard.syntax import quote_name, quote_string


def write(scope: Scope) -> str:
    choose = scope.choose
    shape = choose.below(12) - 7
    if shape <= 0 or (shape > 1 and scope.version != 25):
        text = _steps(scope)
        ending = choose.below(4)
        if ending < 2:
            return text + " FINISH" * ending
        if ending == 3:
            text += f" WITH *, 1 AS {scope.bind(INT)} {reads.match(scope)}"
        return f"{text} {projections.return_clause(scope, None, limit=True)}"
    shared, inside = reads.columns(scope), scope.inner()
    harmless = reads.single(scope.inner(), shared, limit=True)
    writing = f"{_steps(inside)} {projections.return_clause(inside, shared, limit=True)}"
    if shape == 1:
        return f"{harmless} UNION {writing}"
    if shape == 2:
        return f"WHEN {expressions.value(scope.inner(), BOOL)} THEN {harmless} ELSE {writing}"
    return f"{writing} NEXT RETURN * LIMIT 1" if shape == 3 else f"{{ {writing} }}"


def _steps(scope: Scope) -> str:
    before = reads.clauses(scope)
    return " ".join([*before, scope.choose.part(lambda: _nested(scope))])


def _nested(scope: Scope) -> str:
    if scope.depth <= 0 or not scope.choose.one_in(4):
        return " ".join(scope.choose.several(lambda: update(scope), 1, 3, 4))
    head, inside = reads.call_scope(scope)
    return f"{head}{reads.match(inside)} {_steps(inside)} }}"


def update(scope: Scope) -> str:
    """One updating clause."""
    scope.old_style = True
    makers = [_create, _merge, *[_foreach] * (scope.depth > 0)]
    makers += [_set, _remove, _delete] * 2 * bool(scope.anchors())
    return scope.choose.pick(makers)(scope)


def _entries(scope: Scope, owner: Kind) -> list[tuple[str, Kind]]:
    return [entry for entry in scope.properties(owner) if entry[1] != OTHER]


def _new_element(scope: Scope, kind: Kind) -> str:
    text = scope.bind(kind, kind.name[0]) + ("" if kind.label is None else f":{quote_name(kind.label)}")
    if (entries := _entries(scope, kind)) and scope.choose.one_in(2):
        key, held = scope.choose.pick(entries)
        text += f" {{{key}: {literal(scope.choose, held)}}}"
    return text


def _new_pattern(scope: Scope) -> str:
    choose, hops = scope.choose, scope.graph.hops
    anchors = [name for name in scope.anchors() if hops[scope.variables[name].label]]
    if anchors and choose.one_in(2):
        start = choose.pick(anchors)
        label = scope.variables[start].label
    else:
        label = choose.pick(scope.graph.labels) if scope.graph.labels else None
        start = _new_element(scope, Kind("node", label))
        if not hops[label] or not choose.one_in(3):
            return f"({start})"
    hop = choose.pick(hops[label])
    arrow = patterns.arrow(_new_element(scope, Kind("relationship", hop.type)), hop.outgoing)
    return f"({start}){arrow}({_new_element(scope, Kind('node', hop.end))})"


def _create(scope: Scope) -> str:
    return f"{scope.choose.pick(('CREATE', 'INSERT'))} {', '.join(scope.choose.several(lambda: _new_pattern(scope)))}"


def _merge(scope: Scope) -> str:
    text = f"MERGE {_new_pattern(scope)}"
    if scope.anchors() and scope.choose.one_in(2):
        text += f" ON {scope.choose.pick(('CREATE', 'MATCH'))} {_set(scope)}"
    return text


def _label_update(scope: Scope, name: str) -> str:
    label = scope.variables[name].label or ""
    return name + scope.choose.pick((f":{quote_name(label)}", f" IS {quote_name(label)}", f":$({quote_string(label)})"))


def _set(scope: Scope) -> str:
    choose = scope.choose
    name = choose.pick(scope.anchors())
    if not (entries := _entries(scope, scope.variables[name])) or choose.one_in(4):
        return f"SET {_label_update(scope, name)}"
    key, held = choose.pick(entries)
    form = choose.pick(("{0}.{1} = {2}", "{0}.{1} = {2}", "{0} += {{{1}: {2}}}", "{0} = {{{1}: {2}}}"))
    # A subquery here could see the write that it is part of, which the server refuses inside MERGE.
    return "SET " + form.format(name, key, choose.pick([literal(choose, held), *scope.references(held)]))


def _remove(scope: Scope) -> str:
    name = scope.choose.pick(scope.anchors())
    if not (entries := scope.properties(scope.variables[name])) or scope.choose.one_in(3):
        return f"REMOVE {_label_update(scope, name)}"
    return f"REMOVE {name}.{scope.choose.pick(entries)[0]}"


def _delete(scope: Scope) -> str:
    target = scope.choose.pick(scope.named("node", "relationship", "path"))
    return f"{scope.choose.pick(('', 'DETACH ', 'NODETACH '))}DELETE {target}"


def _foreach(scope: Scope) -> str:
    source = expressions.value(scope.inner(), list_of(INT))
    inside = scope.inner()
    name = inside.bind(INT)
    return f"FOREACH ({name} IN {source} | {' '.join(scope.choose.several(lambda: update(inside), 1, 2))})"
