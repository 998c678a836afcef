"""Patterns that follow the schema's own hops. Each function binds the pattern's variables in the scope it is given."""

from __future__ import annotations

from cypherguard.strategies import expressions
from cypherguard.strategies.graphs import Hop
from cypherguard.strategies.scope import BOOL, OTHER, PATH, Kind, Scope, Variables, list_of
from cypherguard.syntax import quote_name, quote_string

_LENGTHS = ("*1..2", "*..2", "*0..1", "*1")
_QUANTIFIERS = ("{1,2}", "{,2}", "{1}", "{0,1}")
_SELECTORS = ("ALL SHORTEST", "SHORTEST 2 GROUPS", "ALL", "ALL SHORTEST PATHS")
_ARBITRARY_SELECTORS = ("ANY SHORTEST", "ANY", "ANY 2 PATHS", "SHORTEST 1")


def labels(scope: Scope, owner: Kind, *, dynamic: bool = True) -> str:
    """A label expression that the owner satisfies, and that nothing with other properties does."""
    assert owner.label is not None
    name = quote_name(owner.label)
    if scope.old_style or not scope.choose.one_in(4):
        return name
    forms = [f"{name}|{name}", f"({name})", f"{name}&{name}", f"!!{name}", f"{name}&%", f"{name}&!(!{name}&%)"]
    if dynamic:
        forms += [f"$({quote_string(owner.label)})", f"$any([{quote_string(owner.label)}])"]
    return scope.choose.pick(forms)


def arrow(inside: str, outgoing: bool | None) -> str:
    return f"{'<' * (outgoing is False)}-{f'[{inside}]' if inside else ''}-{'>' * (outgoing is True)}"


class _Path:
    """One pattern as it is written. Its predicates see only what earlier clauses bound, and their own element."""

    def __init__(self, scope: Scope, *, plain: bool = False) -> None:
        self.scope, self.choose = scope, scope.choose
        self.before = scope.inner()
        self.plain = plain
        self.bound: Variables = {}
        self.label: str | None = None

    def start(self) -> str:
        anchors = self.scope.anchors()
        if anchors and self.choose.below(8) < 7:
            name = self.choose.pick(anchors)
            self.label = self.scope.variables[name].label
            return f"({name})"
        return self.node(self.choose.pick(self.scope.graph.labels or [None]))

    def node(self, label: str | None) -> str:
        self.label = label
        return f"({self.element(Kind('node', label), 'n', named=not self.choose.one_in(5))})"

    def element(self, kind: Kind, stem: str, *, named: bool, length: str = "") -> str:
        choose = self.choose
        name = self.scope.fresh(stem) if named else ""
        if name:
            self.bound[name] = list_of(kind) if length else kind
        text = name
        if kind.label is not None:
            spelt = quote_name(kind.label) if self.plain or length else labels(self.scope, kind)
            text += (
                " IS " if name and not self.plain and not self.scope.old_style and choose.one_in(8) else ":"
            ) + spelt
        text += length
        if self.plain or length or not choose.one_in(5):
            return text
        if name and choose.one_in(2):
            return f"{text} WHERE {expressions.value(self.before.only(self.before.variables | {name: kind}), BOOL)}"
        if keys := [entry for entry in self.scope.properties(kind) if entry[1] != OTHER]:
            key, held = choose.pick(keys)
            text += f" {{{key}: {expressions.value(self.before, held)}}}"
        return text

    def next_hop(self) -> Hop | None:
        hops = self.scope.graph.hops[self.label]
        return self.choose.pick(hops) if hops else None

    def relationship(self, hop: Hop, length: str = "") -> str:
        choose = self.choose
        outgoing = None if choose.one_in(6) else hop.outgoing
        if not length and choose.one_in(8):
            return arrow("", outgoing)
        return arrow(self.element(Kind("relationship", hop.type), "r", named=choose.one_in(3), length=length), outgoing)

    def step(self, lengths: tuple[str, ...] = ()) -> str:
        if not (hop := self.next_hop()):
            return ""
        length = self.choose.pick(lengths) if lengths and self.scope.old_style and self.choose.one_in(2) else ""
        return self.relationship(hop, length) + self.node(hop.end)

    def quantified_step(self) -> str:
        if not (hop := self.next_hop()):
            return ""
        choose, outside = self.choose, set(self.bound)
        quantifier = choose.pick(_QUANTIFIERS + ("+", "*") * (not self.scope.deterministic))
        if choose.one_in(2):
            text = f"{self.node(self.label)}{self.relationship(hop)}{self.node(hop.end)}"
            own = {name: kind for name, kind in self.bound.items() if name not in outside}
            text = f" ({text}{expressions.where(self.before.only(own), 3)}){quantifier} "
        else:
            text = self.relationship(hop) + quantifier
        self.bound = {name: kind if name in outside else list_of(kind) for name, kind in self.bound.items()}
        return text + self.node(hop.end)

    def finished(self, text: str, *, named: bool = False) -> str:
        self.scope.variables |= self.bound
        return f"{self.scope.bind(PATH, 'p')} = {text}" if named else text


def path(scope: Scope) -> str:
    """A pattern of fixed length."""
    writer = _Path(scope)
    text = writer.start() + "".join(scope.choose.several(writer.step, 0, 2, 2))
    return writer.finished(text, named=scope.choose.one_in(8))


def long_path(scope: Scope) -> str:
    """A pattern that repeats or searches. The server wants such a one alone in its MATCH."""
    choose, free = scope.choose, not scope.deterministic
    shortest = scope.old_style and free and choose.one_in(3) and scope.may_search_by("function")
    writer = _Path(scope, plain=shortest)
    text = writer.start()
    if shortest:
        if hop := writer.next_hop():
            text += arrow(f":{quote_name(hop.type)}*..3", hop.outgoing) + writer.node(hop.end)
            text = f"{choose.pick(('shortestPath', 'allShortestPaths'))}({text})"
    elif scope.old_style:
        text += writer.step(_LENGTHS + ("*",) * free) + writer.step()
    else:
        prefixes = ("",) * 5 + _SELECTORS + _ARBITRARY_SELECTORS * free + ("TRAIL", "ACYCLIC") * (scope.version == 25)
        if (prefix := choose.pick(prefixes)) and scope.may_search_by("keyword"):
            text = f"{prefix} {text}"
        text += writer.quantified_step()
    return writer.finished(text, named=choose.one_in(2))


def chain(scope: Scope) -> str | None:
    """For a pattern comprehension, which needs a relationship."""
    writer = _Path(scope, plain=True)
    start, step = writer.start(), writer.step(_LENGTHS)
    return writer.finished(start + step, named=scope.choose.one_in(6)) if step else None


def predicate(scope: Scope) -> str | None:
    """A pattern that binds nothing. The scope must have an anchor."""
    name = scope.choose.pick(scope.anchors())
    if not (hops := scope.graph.hops[scope.variables[name].label]):
        return None
    hop = scope.choose.pick(hops)
    inside = f":{quote_name(hop.type)}{scope.choose.maybe('*1..2', 4) * scope.old_style}"
    return f"({name}){arrow(inside, hop.outgoing)}({scope.choose.maybe(f':{quote_name(hop.end)}')})"
