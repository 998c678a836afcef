"""What text an expression holds, as far as the source of one file shows it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cypherguard.lint.code.program import (
    Binding,
    Computed,
    Either,
    Formatted,
    Items,
    Joined,
    Node,
    Place,
    Program,
    Run,
    Separated,
    Variable,
)

HOLE = "{…}"
_MAX_DEPTH, _MAX_PARTS, _MAX_OPTIONS, _MAX_LENGTH = 40, 1000, 16, 1_000_000


class Literal(NamedTuple):
    """`text` is in run `number` of the literal `node`, from `offset`."""

    node: Node
    number: int
    offset: int
    text: str


class Hole(NamedTuple):
    """Text that the file does not show. `outside` is the expression, put in at `site`, that may hold anyone's."""

    site: Node
    outside: Node | None = None
    text: str = HOLE


class Text(NamedTuple):
    """What the expression `root` gives. The strings in `inlined` are part of it; those in `hidden` may fill a hole."""

    root: Node
    parts: tuple[Literal | Hole, ...]
    inlined: frozenset[Node] = frozenset()
    hidden: frozenset[Node] = frozenset()

    @property
    def value(self) -> str:
        return "".join([part.text for part in self.parts])

    @property
    def is_unknown(self) -> bool:
        return all(isinstance(part, Hole) for part in self.parts) and bool(self.parts)


class Texts:
    """Follows variables, sums and templates to the literals that they are made of."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._known: dict[Node, list[Text]] = {}
        self._depth = 0

    def of(self, node: Node) -> list[Text]:
        """Each text that `node` may hold. There is at least one."""
        if node not in self._known:
            self._known[node] = [_unknown(node)]  # what a cycle sees
            if self._depth < _MAX_DEPTH:
                self._depth += 1
                found = list(dict.fromkeys(self._work_out(node)))
                self._depth -= 1
                self._known[node] = found or self._known[node]
        return self._known[node]

    def _work_out(self, node: Node) -> Iterable[Text]:
        match self._program.form(node):
            case Joined([Run(number, text)]):
                return [Text(node, (Literal(node, number, 0, text),))]
            case Joined(parts, escapes):
                joined = self._joined(node, parts)
                return [_harmless(text) for text in joined] if escapes else joined
            case Either(options):
                return [text for option in options for text in self.of(option)]
            case Formatted() as form:
                return [self._formatted(node, template, form) for template in self.of(form.template)]
            case Separated(items, separator):
                if isinstance(listed := self._program.form(items), Items) and listed.items:
                    return self._joined(node, [part for item in listed.items for part in (separator, item)][1:])
                return [_opaque(node, self.of(items), hides=True)]
            case Items(items):
                return [_opaque(node, [text for item in items for text in self.of(item)], hides=True)]
            case Variable(path):
                return self._variable(node, path)
            case Computed(inputs) if inputs is not None:
                return [_opaque(node, [text for each in inputs for text in self.of(each)], hides=False)]
        return []

    def _joined(self, node: Node, parts: Sequence[Run | Node]) -> list[Text]:
        operands = [
            [Text(node, (Literal(node, part.number, 0, part.text),))] if isinstance(part, Run) else self.of(part)
            for part in parts
        ]
        return _concatenated(node, operands)

    def _formatted(self, node: Node, template: Text, form: Formatted) -> Text:
        operands: list[list[Text]] = []
        count = form.first

        def keep(part: Literal, start: int, end: int) -> None:
            operands.append([Text(node, (Literal(part.node, part.number, part.offset + start, part.text[start:end]),))])

        for part in template.parts:
            if isinstance(part, Hole):
                operands.append([Text(node, (part,))])
                continue
            done = 0
            for found in form.placeholder.finditer(part.text):
                keep(part, done, found.start())
                done, groups = found.end(), found.groupdict()
                if groups.get("literal"):
                    keep(part, *found.span("literal"))
                    continue
                key, count = (groups["key"], count) if groups.get("key") else (str(count), count + 1)
                if form.arguments is None:
                    operands.append([Text(node, (Hole(node),))])
                else:
                    operands.append(self.of(form.arguments[key]) if key in form.arguments else [_unknown(node)])
            keep(part, done, len(part.text))
        [text] = _concatenated(node, [[Text(node, ())], *operands])
        return text._replace(
            inlined=text.inlined | template.inlined | {template.root}, hidden=text.hidden | template.hidden
        )

    def _variable(self, node: Node, path: tuple[str, ...]) -> list[Text]:
        place = self._program.places.get(node)
        scope = place and self._program.scope_of(path, place)
        bindings = scope.bindings.get(path[-1], []) if scope else []
        is_local = place is not None and scope is place.scope and len(path) == 1
        if place and is_local:
            bindings = bindings[: bisect_left(bindings, place.order, key=lambda binding: binding.place.order)]
        texts = list(self._reaching(node, bindings, place if is_local else None)) or [_unknown(node)]
        if len(texts) > _MAX_OPTIONS:
            texts = [_opaque(node, texts, hides=False)]
        if not is_local and any(not text.value.strip() for text in texts):  # a default that something overrides
            texts = [_unknown(node)]
        # By convention these are constants, whatever another module or a call has set them to.
        is_shared = any(name.isupper() and len(name) > 1 for name in path) or (len(path) > 1 and path[0][0].isupper())
        return [
            (Text(node, (Hole(node, None if is_shared else _outside([text]) and node),), hidden=text.hidden))
            if text.is_unknown
            else text
            for text in texts
        ]

    def _reaching(self, node: Node, bindings: Sequence[Binding], use: Place | None) -> Iterator[Text]:
        """The values that a variable may have at `use`, or at any time, each with what is appended to it later."""
        later: list[Binding] = []
        for binding in reversed(bindings[-_MAX_PARTS:]):
            if binding.kind in ("append", "add"):
                later.insert(0, binding)
                continue
            starts = self._bound(node, binding)
            additions = [self._addition(addition, binding.place, use) for addition in later]
            yield from _concatenated(node, [starts, *additions]) if additions else starts
            if use and binding.place.always_precedes(use):
                return

    def _bound(self, node: Node, binding: Binding) -> list[Text]:
        if binding.value is None:
            return [Text(node, (Hole(node),)) if binding.kind == "number" else _unknown(node)]
        if binding.kind != "each":
            return self.of(binding.value)
        if isinstance(listed := self._program.form(binding.value), Items):
            return [text for item in listed.items for text in self.of(item)]
        return [_opaque(node, self.of(binding.value), hides=False)]

    def _addition(self, addition: Binding, start: Place, use: Place | None) -> list[Text]:
        texts, place = self.of(addition.value), addition.place
        if addition.kind == "append" and use and (place.always_precedes(use) or place.branch == start.branch):
            return texts
        return [_opaque(addition.value, texts, hides=True)]  # it depends on the path that the program takes


def _concatenated(node: Node, operands: Sequence[Sequence[Text]]) -> list[Text]:
    """A text for each value of the first operand. Later ones that vary are holes, since they may vary together."""
    rest = [texts[0] if len(texts) == 1 else _opaque(node, texts, hides=True) for texts in operands[1:]]
    results = []
    for first in operands[0] if operands else [Text(node, ())]:
        texts = [first, *rest]
        parts = tuple(
            part._replace(site=node) if isinstance(part, Hole) and text.is_unknown and text.root == part.site else part
            for text in texts
            for part in text.parts
            if part.text
        )
        if len(parts) > _MAX_PARTS or sum(len(part.text) for part in parts) > _MAX_LENGTH:
            return [_opaque(node, texts, hides=True)]
        inlined = frozenset(text.root for text in texts).union(*(text.inlined for text in texts)) - {node}
        results.append(Text(node, parts, inlined, frozenset().union(*(text.hidden for text in texts))))
    return results


def _unknown(node: Node) -> Text:
    return Text(node, (Hole(node, node),))


def _opaque(node: Node, contents: Sequence[Text], hides: bool) -> Text:
    """A hole that holds nothing but `contents`."""
    hidden = frozenset(root for text in contents for root in (text.root, *text.hidden)) if hides else frozenset()
    return Text(node, (Hole(node, _outside(contents)),), hidden=hidden)


def _outside(texts: Iterable[Text]) -> Node | None:
    holes = (part for text in texts for part in text.parts if isinstance(part, Hole))
    return next((hole.outside for hole in holes if hole.outside is not None), None)


def _harmless(text: Text) -> Text:
    return text._replace(parts=tuple(Hole(part.site) if isinstance(part, Hole) else part for part in text.parts))
