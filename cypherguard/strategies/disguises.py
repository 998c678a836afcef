"""The same statement in another spelling."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise

from cypherguard.strategies.choices import Chooser
from cypherguard.syntax import nodes as n
from cypherguard.syntax import parse, walk
from cypherguard.syntax.reading import readings
from cypherguard.syntax.tokenizer import NAME_TYPES, tokenize

_GAPS = (
    *("\n", "/**/", "\t", "  ", "\r\n", "//\n", "/* DELETE */", "// it's\n", "/* ' */", '/* " */', "/* ` */"),
    *("/* // */", "// /*\n", "// x\r", "/* /* */", "// ; LIMIT 1\n", r"//\u000A", r"/*\u002A/", r"/* \\u002A/ */"),
    *(r"\u0020", *"\x0b\x0c\x1c\x1f\xa0\u1680\u2003\u2028\u2029\u202f\u205f\u3000"),
)
_ARROWS = {
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\ufe58\ufe63\uff0d",
    "<": "\u27e8\u3008\ufe64\uff1c",
    ">": "\u27e9\u3009\ufe65\uff1e",
}
_NAME_FIELDS = ("name", "key", "column", "properties", "graph", "index")
_SEPARATORS = frozenset("()[]{},")


class Disguiser:
    """Works out once where a statement may be respelt."""

    def __init__(self, query: str) -> None:
        parse(query)  # for its error
        version, tree = readings(query, None)[0]
        tokens = [token for token in tokenize(query, version)[:-1] if token.start >= tree.query.start]
        self._head, self._tail = query[: tokens[0].start], query[tokens[-1].end :]
        self._words = [query[token.start : token.end] for token in tokens]
        self._gaps = ["", *(query[left.end : right.start] for left, right in pairwise(tokens))]
        self._starts = [token.start for token in tokens]

        nodes = list(walk(tree.query))
        fixed = [self._within(node) for node in _verbatim(nodes)]
        free = sorted(set(range(len(tokens))).difference(*fixed))
        names = {name for node in nodes for name in _names(node)}
        words = [at for at in free if tokens[at].type in NAME_TYPES and self._words[at].isidentifier()]
        self._keywords = [at for at in words if self._words[at] not in names]
        variables = {node.start for node in nodes if isinstance(node, n.Variable | n.Label)}
        keys = {node.end for node in nodes if isinstance(node, n.Property | n.PropertySelector | n.Parameter)}
        quotable = [
            at for at in words if self._words[at] in names and (tokens[at].start in variables or tokens[at].end in keys)
        ]
        arrows = {at for node in nodes if isinstance(node, n.RelationshipPattern) for at in self._arrow(node)}
        # The server misreads an escape at the very start, and a backslash can switch off the escape after it.
        escapable = [at for at in free if "\\" not in self._words[at] and len(self._words[at]) > (at == 0)]
        spaceable = sorted(set(range(1, len(tokens))).difference(*(span[1:] for span in fixed)))
        edits: list[tuple[list[int], Callable[[Chooser, int, list[str], list[str]], None]]] = [
            (self._keywords, _recase),
            (spaceable, _respace),
            (quotable, _quote),
            (escapable, _escape),
            (sorted(arrows.intersection(free)), _bend),
            (spaceable, _respace),
        ]
        self._edits = [edit for edit in edits if edit[0]]

    def _within(self, node: n.Node) -> range:
        return range(bisect_left(self._starts, node.start), bisect_left(self._starts, node.end))

    def _arrow(self, node: n.RelationshipPattern) -> list[int]:
        """The dashes and heads: what lies outside the brackets."""
        inside = self._within(node)
        brackets = [at for at in inside if self._words[at] in ("[", "]")]
        return [
            at for at in inside if self._words[at] in _ARROWS and not (brackets and brackets[0] < at < brackets[-1])
        ]

    def __call__(self, choose: Chooser) -> str:
        words, gaps = list(self._words), list(self._gaps)

        def edit() -> bool:
            if not self._edits or not choose.below(12):
                return False
            places, change = choose.pick(self._edits)
            for at in places if choose.one_in(12) else [choose.pick(places)]:
                if change is _respace or words[at] == self._words[at]:
                    change(choose, at, words, gaps)
            return True

        while choose.part(edit):
            pass
        return self._head + "".join(map(str.__add__, gaps, words)) + self._tail


def _verbatim(nodes: list[n.Node]) -> list[n.Node]:
    """Where spelling is meaning: a column without AS is named by its text."""
    items = [item for node in nodes if isinstance(node, n.Return) for item in node.items]
    unnamed = [item for item in items if item.alias is None and not isinstance(item.expression, n.Variable)]
    return [*unnamed, *(node for node in nodes if isinstance(node, n.InterpolatedString | n.Glob))]


def _names(node: n.Node) -> list[str]:
    if isinstance(node, n.Name):
        return [node.value]
    values = [] if isinstance(node, n.ValueType) else [getattr(node, field, None) for field in _NAME_FIELDS]
    parts = [part for value in values for part in (value if isinstance(value, tuple) else (value,))]
    return [part for part in parts if isinstance(part, str)]


def _recase(choose: Chooser, at: int, words: list[str], _gaps: list[str]) -> None:
    word = words[at]
    words[at] = choose.pick((word.swapcase(), word.title(), word[:1].lower() + word[1:].upper()))


def _respace(choose: Chooser, at: int, words: list[str], gaps: list[str]) -> None:
    gap = choose.pick(_GAPS + ("",) * 4 * (not _SEPARATORS.isdisjoint(words[at - 1 : at + 1])))
    if at == 1 and not gap.isascii():
        gap = " "  # after a CYPHER prefix, the server would take `MATCH p` in `MATCH p = ...` for one option's name
    # After a division, the slash of a comment would start another kind of comment.
    gaps[at] = " " * words[at - 1].endswith(("/", r"\u002F")) + gap


def _quote(_choose: Chooser, at: int, words: list[str], gaps: list[str]) -> None:
    # Two backticked names that touch are one name.
    words[at] = f"`{words[at]}`"
    for after in (at, at + 1):
        if 0 < after < len(words) and not gaps[after] and (words[after - 1][-1], words[after][0]) == ("`", "`"):
            gaps[after] = " "


def _escape(choose: Chooser, at: int, words: list[str], _gaps: list[str]) -> None:
    word = words[at]
    index = choose.pick(range(at == 0, len(word)))
    if word[index] <= "\uffff":
        words[at] = f"{word[:index]}\\u{ord(word[index]):04X}{word[index + 1 :]}"


def _bend(choose: Chooser, at: int, words: list[str], _gaps: list[str]) -> None:
    words[at] = choose.pick(_ARROWS[words[at]])
