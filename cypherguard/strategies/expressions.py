"""Expressions of a wanted kind, over the variables in scope."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from string import Formatter
from typing import NamedTuple

from cypherguard.strategies import patterns, reads
from cypherguard.strategies.literals import literal
from cypherguard.strategies.state import BOOL, INT, MAP, SCALARS, STR, Kind, State, list_of
from cypherguard.strategies.templates import ATOM, BY_KIND, FOR_ANY_KIND, NOT, SIGN, WORDS, Template

_HOLES = {kind.name: kind for kind in (*SCALARS, MAP)} | {"ints": list_of(INT), "strs": list_of(STR)}


class _Form(NamedTuple):
    """`make` returns None where the state lacks what the form needs."""

    make: Callable[[State, Kind], str | None]
    level: int = ATOM


def value(state: State, kind: Kind, level: int = 0) -> str:
    """An expression that binds at least as tightly as `level`."""
    text, own = state.choose.part(lambda: _value(state, kind))
    return text if own >= level else f"({text})"


def condition(state: State) -> str:
    """What follows WHERE: the one place where a bare pattern may stand."""
    if state.anchors() and state.choose.one_in(6) and (pattern := patterns.predicate(state)):
        return state.choose.maybe("NOT ") + pattern + state.choose.maybe(f" AND {value(state, BOOL, NOT)}")
    return value(state, BOOL)


def where(state: State, odds: int = 2) -> str:
    return state.choose.part(lambda: f" WHERE {condition(state)}" if state.choose.one_in(odds) else "")


def aggregate(state: State) -> tuple[str, Kind]:
    choose, kind = state.choose, state.choose.pick(SCALARS)
    forms = [("count({})", kind, INT), ("sum({})", INT, INT), ("min({})", kind, kind), ("max({})", kind, kind)]
    forms.append(("size(collect({}))", kind, INT))
    if not state.deterministic:
        forms += [("collect({})", kind, list_of(kind)), ("avg({})", INT, _HOLES["float"])]
    if not choose.below(4):
        return "count(*)", INT
    text, argument, result = choose.pick(forms)
    return text.format(choose.maybe("DISTINCT ", 4) + value(state.inner(), argument)), result


def _value(state: State, kind: Kind) -> tuple[str, int]:
    choose = state.choose
    if state.depth > 0 and choose.below(5) >= (1 if kind == BOOL else 3):
        form = choose.pick(_forms(kind, state.version, state.deterministic))
        if text := form.make(state.inner(), kind):
            return text, form.level
    references = state.references(kind)
    if references and choose.below(4):
        return choose.pick(references), ATOM
    text = literal(choose, kind)
    return text, SIGN if text[0] in "-.0123456789" else ATOM


@cache
def _forms(kind: Kind, version: int | None, deterministic: bool) -> list[_Form]:
    own = BY_KIND.get(kind.name, []) + (BY_KIND.get(f"{kind.item.name}s", []) if kind.item else [])
    forms = [
        _Form(partial(_filled, template), template.level)
        for template in own + FOR_ANY_KIND
        if template.version in (None, version) and not (deterministic and template.volatile)
    ]
    return forms + [_Form(make) for make in _BINDING_FORMS.get(kind.name, ())] * 2


def _filled(template: Template, state: State, kind: Kind) -> str | None:
    kinds = _HOLES | {"same": kind, "item": kind.item or kind}
    text = ""
    for fixed, hole, level, _ in Formatter().parse(template.text):
        text += fixed
        if hole == "any" and hole not in kinds:
            kinds[hole] = state.any_kind()
        if hole in kinds:
            text += value(state, kinds[hole], int(level or 0))
        elif hole:
            if not (options := WORDS.get(hole) or state.named(hole)):
                return None
            text += state.choose.pick(options)
    return text


def _iteration(state: State) -> tuple[str, State]:
    """`x IN list`, and the state in which `x` is bound."""
    lists = [(name, state.variables[name].item) for name in state.named("list")]
    lists += [(f"nodes({name})", Kind("node")) for name in state.named("path")]
    if lists and state.choose.one_in(2):
        source, item = state.choose.pick(lists)
    else:
        item = state.choose.pick((INT, STR))
        source = value(state, list_of(item), ATOM)
    assert item is not None
    name = state.fresh()
    return f"{name} IN {source}", state.only(state.variables | {name: item})


def _list_comprehension(state: State, kind: Kind) -> str:
    head, inside = _iteration(state)
    return f"[{head}{where(inside)} | {value(inside, kind.item or INT)}]"


def _list_predicate(state: State, _kind: Kind) -> str:
    head, inside = _iteration(state)
    return f"{state.choose.pick(('any', 'all', 'none', 'single'))}({head} WHERE {condition(inside)})"


def _reduce(state: State, kind: Kind) -> str | None:
    if kind == BOOL and state.version != 25:
        return None
    total, start = state.fresh("total"), value(state, INT)
    head, inside = _iteration(state)
    step = f"{total} = {start}, {head} | {total} + {value(inside, INT, SIGN)}"
    return f"allReduce({step}, {total} < 9)" if kind == BOOL else f"reduce({step})"


def _pattern_comprehension(state: State, kind: Kind) -> str | None:
    if (kind.item and state.deterministic) or not (pattern := patterns.chain(state)):
        return None
    text = f"[{pattern}{where(state, 3)} | {value(state, kind.item or INT)}]"
    return text if kind.item else f"size({text})"


def _subquery(state: State, kind: Kind) -> str:
    state.imported = dict(state.variables)
    if kind.item:
        return f"COLLECT {{ {reads.single(state, {state.fresh(): kind.item})} }}"
    word = "EXISTS" if kind == BOOL else "COUNT"
    shape = state.choose.below(4)
    if shape < 2:
        return f"{word} {{ {'MATCH ' * shape}{patterns.path(state)}{where(state)} }}"
    return f"{word} {{ {reads.query(state, reads.columns(state))} }}"


def _exists(state: State, _kind: Kind) -> str | None:
    pattern = patterns.predicate(state) if state.anchors() else None
    return pattern and f"exists({pattern})"


def _label_test(state: State, _kind: Kind) -> str | None:
    if not (anchors := state.anchors()):
        return None
    name = state.choose.pick(anchors)
    tests = (":", " IS ", *(" IS LABELED ", " IS NOT LABELED ") * (state.version == 25))
    test = ":" if state.old_style else state.choose.pick(tests)
    return f"({name}{test}{patterns.labels(state, state.variables[name], dynamic=False)})"


def _property_form(state: State, kind: Kind) -> str | None:
    owners = state.named("node", "relationship")
    keyed = [(name, key) for name in owners for key, _ in state.properties(state.variables[name])]
    if not keyed:
        return None
    name, key = state.choose.pick(keyed)
    if kind == BOOL:
        exists = state.version == 25 and state.choose.one_in(2)
        return f"property_exists({name}, {key})" if exists else f"({name}.{key} IS NOT NULL)"
    items = [f".{key}", state.choose.maybe(".*", 3), state.choose.maybe(f"extra: {value(state, state.any_kind())}")]
    return f"{name} {{{', '.join(filter(None, [*items, *state.named('int')[:1]]))}}}"


_BINDING_FORMS: dict[str, tuple[Callable[[State, Kind], str | None], ...]] = {
    "bool": (_property_form, _label_test, _list_predicate, _subquery, _subquery, _exists, _reduce),
    "int": (_subquery, _subquery, _pattern_comprehension, _reduce),
    "list": (_list_comprehension, _pattern_comprehension, _subquery),
    "map": (_property_form, _property_form),
}
