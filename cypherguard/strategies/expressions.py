"""Expressions of a wanted kind, over the variables in scope."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from string import Formatter
from typing import NamedTuple

from cypherguard.strategies import patterns, reads
from cypherguard.strategies.literals import literal
from cypherguard.strategies.scope import BOOL, INT, MAP, SCALARS, STR, Kind, Scope, list_of
from cypherguard.strategies.templates import ATOM, BY_KIND, FOR_ANY_KIND, NOT, SIGN, WORDS, Template

_HOLES = {kind.name: kind for kind in (*SCALARS, MAP)} | {"ints": list_of(INT), "strs": list_of(STR)}


class _Form(NamedTuple):
    """`make` returns None where the scope lacks what the form needs."""

    make: Callable[[Scope, Kind], str | None]
    level: int = ATOM


def value(scope: Scope, kind: Kind, level: int = 0) -> str:
    """An expression that binds at least as tightly as `level`."""
    text, own = scope.choose.part(lambda: _value(scope, kind))
    return text if own >= level else f"({text})"


def condition(scope: Scope) -> str:
    """What follows WHERE: the one place where a bare pattern may stand."""
    if scope.anchors() and scope.choose.one_in(6) and (pattern := patterns.predicate(scope)):
        return scope.choose.maybe("NOT ") + pattern + scope.choose.maybe(f" AND {value(scope, BOOL, NOT)}")
    return value(scope, BOOL)


def where(scope: Scope, odds: int = 2) -> str:
    return scope.choose.part(lambda: f" WHERE {condition(scope)}" if scope.choose.one_in(odds) else "")


def aggregate(scope: Scope) -> tuple[str, Kind]:
    choose, kind = scope.choose, scope.choose.pick(SCALARS)
    forms = [("count({})", kind, INT), ("sum({})", INT, INT), ("min({})", kind, kind), ("max({})", kind, kind)]
    forms.append(("size(collect({}))", kind, INT))
    if not scope.deterministic:
        forms += [("collect({})", kind, list_of(kind)), ("avg({})", INT, _HOLES["float"])]
    if not choose.below(4):
        return "count(*)", INT
    text, argument, result = choose.pick(forms)
    return text.format(choose.maybe("DISTINCT ", 4) + value(scope.inner(), argument)), result


def _value(scope: Scope, kind: Kind) -> tuple[str, int]:
    choose = scope.choose
    if scope.depth > 0 and choose.below(5) >= (1 if kind == BOOL else 3):
        form = choose.pick(_forms(kind, scope.version, scope.deterministic))
        if text := form.make(scope.inner(), kind):
            return text, form.level
    references = scope.references(kind)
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


def _filled(template: Template, scope: Scope, kind: Kind) -> str | None:
    kinds = _HOLES | {"same": kind, "item": kind.item or kind}
    text = ""
    for fixed, hole, level, _ in Formatter().parse(template.text):
        text += fixed
        if hole == "any" and hole not in kinds:
            kinds[hole] = scope.any_kind()
        if hole in kinds:
            text += value(scope, kinds[hole], int(level or 0))
        elif hole:
            if not (options := WORDS.get(hole) or scope.named(hole)):
                return None
            text += scope.choose.pick(options)
    return text


def _iteration(scope: Scope) -> tuple[str, Scope]:
    """`x IN list`, and the scope in which `x` is bound."""
    lists = [(name, scope.variables[name].item) for name in scope.named("list")]
    lists += [(f"nodes({name})", Kind("node")) for name in scope.named("path")]
    if lists and scope.choose.one_in(2):
        source, item = scope.choose.pick(lists)
    else:
        item = scope.choose.pick((INT, STR))
        source = value(scope, list_of(item), ATOM)
    assert item is not None
    name = scope.fresh()
    return f"{name} IN {source}", scope.only(scope.variables | {name: item})


def _list_comprehension(scope: Scope, kind: Kind) -> str:
    head, inside = _iteration(scope)
    return f"[{head}{where(inside)} | {value(inside, kind.item or INT)}]"


def _list_predicate(scope: Scope, _kind: Kind) -> str:
    head, inside = _iteration(scope)
    return f"{scope.choose.pick(('any', 'all', 'none', 'single'))}({head} WHERE {condition(inside)})"


def _reduce(scope: Scope, kind: Kind) -> str | None:
    if kind == BOOL and scope.version != 25:
        return None
    total, start = scope.fresh("total"), value(scope, INT)
    head, inside = _iteration(scope)
    step = f"{total} = {start}, {head} | {total} + {value(inside, INT, SIGN)}"
    return f"allReduce({step}, {total} < 9)" if kind == BOOL else f"reduce({step})"


def _pattern_comprehension(scope: Scope, kind: Kind) -> str | None:
    if (kind.item and scope.deterministic) or not (pattern := patterns.chain(scope)):
        return None
    text = f"[{pattern}{where(scope, 3)} | {value(scope, kind.item or INT)}]"
    return text if kind.item else f"size({text})"


def _subquery(scope: Scope, kind: Kind) -> str:
    scope.imported = dict(scope.variables)
    if kind.item:
        return f"COLLECT {{ {reads.single(scope, {scope.fresh(): kind.item})} }}"
    word = "EXISTS" if kind == BOOL else "COUNT"
    shape = scope.choose.below(4)
    if shape < 2:
        return f"{word} {{ {'MATCH ' * shape}{patterns.path(scope)}{where(scope)} }}"
    return f"{word} {{ {reads.query(scope, reads.columns(scope))} }}"


def _exists(scope: Scope, _kind: Kind) -> str | None:
    pattern = patterns.predicate(scope) if scope.anchors() else None
    return pattern and f"exists({pattern})"


def _label_test(scope: Scope, _kind: Kind) -> str | None:
    if not (anchors := scope.anchors()):
        return None
    name = scope.choose.pick(anchors)
    tests = (":", " IS ", *(" IS LABELED ", " IS NOT LABELED ") * (scope.version == 25))
    test = ":" if scope.old_style else scope.choose.pick(tests)
    return f"({name}{test}{patterns.labels(scope, scope.variables[name], dynamic=False)})"


def _property_form(scope: Scope, kind: Kind) -> str | None:
    owners = scope.named("node", "relationship")
    keyed = [(name, key) for name in owners for key, _ in scope.properties(scope.variables[name])]
    if not keyed:
        return None
    name, key = scope.choose.pick(keyed)
    if kind == BOOL:
        exists = scope.version == 25 and scope.choose.one_in(2)
        return f"property_exists({name}, {key})" if exists else f"({name}.{key} IS NOT NULL)"
    items = [f".{key}", scope.choose.maybe(".*", 3), scope.choose.maybe(f"extra: {value(scope, scope.any_kind())}")]
    return f"{name} {{{', '.join(filter(None, [*items, *scope.named('int')[:1]]))}}}"


_BINDING_FORMS: dict[str, tuple[Callable[[Scope, Kind], str | None], ...]] = {
    "bool": (_property_form, _label_test, _list_predicate, _subquery, _subquery, _exists, _reduce),
    "int": (_subquery, _subquery, _pattern_comprehension, _reduce),
    "list": (_list_comprehension, _pattern_comprehension, _subquery),
    "map": (_property_form, _property_form),
}
