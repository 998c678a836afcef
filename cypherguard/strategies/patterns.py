"""Patterns that follow the schema's own hops. Each function binds the pattern's variables in the state it is given."""

from __future__ import annotations

from cypherguard.strategies import expressions
from cypherguard.strategies.graphs import Hop
from cypherguard.strategies.state import BOOL, OTHER, PATH, Kind, State, Variables, list_of
from cypherguard.syntax import quote_name, quote_string

_LENGTHS = ("*1..2", "*..2", "*0..1", "*1")
_QUANTIFIERS = ("{1,2}", "{,2}", "{1}", "{0,1}")
_SELECTORS = ("ALL SHORTEST", "SHORTEST 2 GROUPS", "ALL", "ALL SHORTEST PATHS")
_ARBITRARY_SELECTORS = ("ANY SHORTEST", "ANY", "ANY 2 PATHS", "SHORTEST 1")


def labels(state: State, owner: Kind, *, dynamic: bool = True) -> str:
    """A label expression that the owner satisfies, and that nothing with other properties does."""
    assert owner.label is not None
    name = quote_name(owner.label)
    if state.old_style or not state.choose.one_in(4):
        return name
    forms = [f"{name}|{name}", f"({name})", f"{name}&{name}", f"!!{name}", f"{name}&%", f"{name}&!(!{name}&%)"]
    if dynamic:
        forms += [f"$({quote_string(owner.label)})", f"$any([{quote_string(owner.label)}])"]
    return state.choose.pick(forms)


def arrow(inside: str, outgoing: bool | None) -> str:
    return f"{'<' * (outgoing is False)}-{f'[{inside}]' if inside else ''}-{'>' * (outgoing is True)}"


class _Path:
    """One pattern as it is written. Its predicates see only what earlier clauses bound, and their own element."""

    def __init__(self, state: State, *, plain: bool = False) -> None:
        self.state, self.choose = state, state.choose
        self.before = state.inner()
        self.plain = plain
        self.bound: Variables = {}
        self.label: str | None = None

    def start(self) -> str:
        anchors = self.state.anchors()
        if anchors and self.choose.below(8) < 7:
            name = self.choose.pick(anchors)
            self.label = self.state.variables[name].label
            return f"({name})"
        return self.node(self.choose.pick(self.state.graph.labels or [None]))

    def node(self, label: str | None) -> str:
        self.label = label
        return f"({self.element(Kind('node', label), 'n', named=not self.choose.one_in(5))})"

    def element(self, kind: Kind, stem: str, *, named: bool, length: str = "") -> str:
        choose = self.choose
        name = self.state.fresh(stem) if named else ""
        if name:
            self.bound[name] = list_of(kind) if length else kind
        text = name
        if kind.label is not None:
            spelt = quote_name(kind.label) if self.plain or length else labels(self.state, kind)
            text += (
                " IS " if name and not self.plain and not self.state.old_style and choose.one_in(8) else ":"
            ) + spelt
        text += length
        if self.plain or length or not choose.one_in(5):
            return text
        if name and choose.one_in(2):
            return f"{text} WHERE {expressions.value(self.before.only(self.before.variables | {name: kind}), BOOL)}"
        if keys := [entry for entry in self.state.properties(kind) if entry[1] != OTHER]:
            key, held = choose.pick(keys)
            text += f" {{{key}: {expressions.value(self.before, held)}}}"
        return text

    def next_hop(self) -> Hop | None:
        hops = self.state.graph.hops[self.label]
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
        length = self.choose.pick(lengths) if lengths and self.state.old_style and self.choose.one_in(2) else ""
        return self.relationship(hop, length) + self.node(hop.end)

    def quantified_step(self) -> str:
        if not (hop := self.next_hop()):
            return ""
        choose, outside = self.choose, set(self.bound)
        quantifier = choose.pick(_QUANTIFIERS + ("+", "*") * (not self.state.deterministic))
        if choose.one_in(2):
            text = f"{self.node(self.label)}{self.relationship(hop)}{self.node(hop.end)}"
            own = {name: kind for name, kind in self.bound.items() if name not in outside}
            text = f" ({text}{expressions.where(self.before.only(own), 3)}){quantifier} "
        else:
            text = self.relationship(hop) + quantifier
        self.bound = {name: kind if name in outside else list_of(kind) for name, kind in self.bound.items()}
        return text + self.node(hop.end)

    def finished(self, text: str, *, named: bool = False) -> str:
        self.state.variables |= self.bound
        return f"{self.state.bind(PATH, 'p')} = {text}" if named else text


def path(state: State) -> str:
    """A pattern of fixed length."""
    writer = _Path(state)
    text = writer.start() + "".join(state.choose.several(writer.step, 0, 2, 2))
    return writer.finished(text, named=state.choose.one_in(8))


def long_path(state: State) -> str:
    """A pattern that repeats or searches. The server wants such a one alone in its MATCH."""
    choose, free = state.choose, not state.deterministic
    shortest = state.old_style and free and choose.one_in(3) and state.may_search_by("function")
    writer = _Path(state, plain=shortest)
    text = writer.start()
    if shortest:
        if hop := writer.next_hop():
            text += arrow(f":{quote_name(hop.type)}*..3", hop.outgoing) + writer.node(hop.end)
            text = f"{choose.pick(('shortestPath', 'allShortestPaths'))}({text})"
    elif state.old_style:
        text += writer.step(_LENGTHS + ("*",) * free) + writer.step()
    else:
        prefixes = ("",) * 5 + _SELECTORS + _ARBITRARY_SELECTORS * free + ("TRAIL", "ACYCLIC") * (state.version == 25)
        if (prefix := choose.pick(prefixes)) and state.may_search_by("keyword"):
            text = f"{prefix} {text}"
        text += writer.quantified_step()
    return writer.finished(text, named=choose.one_in(2))


def chain(state: State) -> str | None:
    """For a pattern comprehension, which needs a relationship."""
    writer = _Path(state, plain=True)
    start, step = writer.start(), writer.step(_LENGTHS)
    return writer.finished(start + step, named=state.choose.one_in(6)) if step else None


def predicate(state: State) -> str | None:
    """A pattern that binds nothing. A variable to start from must be in scope."""
    name = state.choose.pick(state.anchors())
    if not (hops := state.graph.hops[state.variables[name].label]):
        return None
    hop = state.choose.pick(hops)
    inside = f":{quote_name(hop.type)}{state.choose.maybe('*1..2', 4) * state.old_style}"
    return f"({name}){arrow(inside, hop.outgoing)}({state.choose.maybe(f':{quote_name(hop.end)}')})"
