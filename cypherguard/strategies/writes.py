"""Queries that change the graph, at the top level or from inside something else."""

from __future__ import annotations

from cypherguard.strategies import expressions, patterns, projections, reads
from cypherguard.strategies.literals import literal
from cypherguard.strategies.state import BOOL, INT, OTHER, Kind, State, list_of
from cypherguard.syntax import quote_name, quote_string


def write(state: State) -> str:
    choose = state.choose
    shape = choose.below(12) - 7
    if shape <= 0 or (shape > 1 and state.version != 25):
        text = _steps(state)
        ending = choose.below(4)
        if ending < 2:
            return text + " FINISH" * ending
        if ending == 3:
            text += f" WITH *, 1 AS {state.bind(INT)} {reads.match(state)}"
        return f"{text} {projections.return_clause(state, None, limit=True)}"
    shared, inside = reads.columns(state), state.inner()
    harmless = reads.single(state.inner(), shared, limit=True)
    writing = f"{_steps(inside)} {projections.return_clause(inside, shared, limit=True)}"
    if shape == 1:
        return f"{harmless} UNION {writing}"
    if shape == 2:
        return f"WHEN {expressions.value(state.inner(), BOOL)} THEN {harmless} ELSE {writing}"
    return f"{writing} NEXT RETURN * LIMIT 1" if shape == 3 else f"{{ {writing} }}"


def _steps(state: State) -> str:
    before = reads.clauses(state)
    return " ".join([*before, state.choose.part(lambda: _nested(state))])


def _nested(state: State) -> str:
    if state.depth <= 0 or not state.choose.one_in(4):
        return " ".join(state.choose.several(lambda: update(state), 1, 3, 4))
    head, inside = reads.call_scope(state)
    return f"{head}{reads.match(inside)} {_steps(inside)} }}"


def update(state: State) -> str:
    """One updating clause."""
    state.old_style = True
    makers = [_create, _merge, *[_foreach] * (state.depth > 0)]
    makers += [_set, _remove, _delete] * 2 * bool(state.anchors())
    return state.choose.pick(makers)(state)


def _entries(state: State, owner: Kind) -> list[tuple[str, Kind]]:
    return [entry for entry in state.properties(owner) if entry[1] != OTHER]


def _new_element(state: State, kind: Kind) -> str:
    text = state.bind(kind, kind.name[0]) + ("" if kind.label is None else f":{quote_name(kind.label)}")
    if (entries := _entries(state, kind)) and state.choose.one_in(2):
        key, held = state.choose.pick(entries)
        text += f" {{{key}: {literal(state.choose, held)}}}"
    return text


def _new_pattern(state: State) -> str:
    choose, hops = state.choose, state.graph.hops
    anchors = [name for name in state.anchors() if hops[state.variables[name].label]]
    if anchors and choose.one_in(2):
        start = choose.pick(anchors)
        label = state.variables[start].label
    else:
        label = choose.pick(state.graph.labels) if state.graph.labels else None
        start = _new_element(state, Kind("node", label))
        if not hops[label] or not choose.one_in(3):
            return f"({start})"
    hop = choose.pick(hops[label])
    arrow = patterns.arrow(_new_element(state, Kind("relationship", hop.type)), hop.outgoing)
    return f"({start}){arrow}({_new_element(state, Kind('node', hop.end))})"


def _create(state: State) -> str:
    return f"{state.choose.pick(('CREATE', 'INSERT'))} {', '.join(state.choose.several(lambda: _new_pattern(state)))}"


def _merge(state: State) -> str:
    text = f"MERGE {_new_pattern(state)}"
    if state.anchors() and state.choose.one_in(2):
        text += f" ON {state.choose.pick(('CREATE', 'MATCH'))} {_set(state)}"
    return text


def _label_update(state: State, name: str) -> str:
    label = state.variables[name].label or ""
    return name + state.choose.pick((f":{quote_name(label)}", f" IS {quote_name(label)}", f":$({quote_string(label)})"))


def _set(state: State) -> str:
    choose = state.choose
    name = choose.pick(state.anchors())
    if not (entries := _entries(state, state.variables[name])) or choose.one_in(4):
        return f"SET {_label_update(state, name)}"
    key, held = choose.pick(entries)
    form = choose.pick(("{0}.{1} = {2}", "{0}.{1} = {2}", "{0} += {{{1}: {2}}}", "{0} = {{{1}: {2}}}"))
    # A subquery here could see the write that it is part of, which the server refuses inside MERGE.
    return "SET " + form.format(name, key, choose.pick([literal(choose, held), *state.references(held)]))


def _remove(state: State) -> str:
    name = state.choose.pick(state.anchors())
    if not (entries := state.properties(state.variables[name])) or state.choose.one_in(3):
        return f"REMOVE {_label_update(state, name)}"
    return f"REMOVE {name}.{state.choose.pick(entries)[0]}"


def _delete(state: State) -> str:
    target = state.choose.pick(state.named("node", "relationship", "path"))
    return f"{state.choose.pick(('', 'DETACH ', 'NODETACH '))}DELETE {target}"


def _foreach(state: State) -> str:
    source = expressions.value(state.inner(), list_of(INT))
    inside = state.inner()
    name = inside.bind(INT)
    return f"FOREACH ({name} IN {source} | {' '.join(state.choose.several(lambda: update(inside), 1, 2))})"
