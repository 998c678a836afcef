"""The few choices that depend on what lies beyond a nested expression.

ANTLR would make them by simulating the grammar across the nesting, in time and memory that a hostile text can blow
up. Here brackets are matched once, and each test steps over what they enclose.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.tokenizer import EOF, NAME_TYPES

OPENERS = frozenset({T.LPAREN, T.LBRACKET, T.LBRACE, T.INTERPOLATION_START})
CLOSERS = frozenset({T.RPAREN, T.RBRACKET, T.RBRACE, T.INTERPOLATION_END})
_DASHES = (T.MINUS, T.DASH)
_AFTER_VARIABLE = (T.RPAREN, T.RBRACKET, T.COLON, T.IS, T.STAR, T.LBRACE, T.DOLLAR, T.WHERE)
_BEFORE_NAME = (T.DOT, T.DOLLAR, T.AS)
_AFTER_NAME = (T.DOT, T.COMMA, T.RPAREN, T.RBRACKET, T.COLON, T.BAR)


class Lookahead:
    """Tests on a statement's token types, which must end in several EOFs."""

    def __init__(self, types: list[int], names: Collection[int] = ()) -> None:
        self.types = types
        self._names = names  # where `case` is known to be a name
        self._last_bars: dict[int, list[int]] = {}  # a comprehension's last `|`, and those before it
        self._joining_bars: set[int] = set()

    @cached_property
    def _closers(self) -> dict[int, int]:
        closers, opened = {}, []
        for at, kind in enumerate(self.types):
            if kind in OPENERS:
                opened.append(at)
            elif kind in CLOSERS and opened:
                closers[opened.pop()] = at
        return closers | dict.fromkeys(opened, self.types.index(EOF))

    @cached_property
    def _last_end(self) -> int:
        return max((at for at, kind in enumerate(self.types) if kind == T.END), default=0)

    def _top_level(self, opener: int) -> Iterator[int]:
        """The tokens directly inside a bracket, but for those in a CASE."""
        types, at, closer, cases = self.types, opener + 1, self._closers[opener], 0
        while at < closer:
            kind = types[at]
            if kind == T.CASE and types[at - 1] not in _BEFORE_NAME and types[at + 1] not in (*_AFTER_NAME, T.IN):
                cases += at < self._last_end and at not in self._names
            elif kind == T.END and cases and types[at - 1] not in _BEFORE_NAME:
                cases -= 1
            elif not cases:
                yield at
            at = (self._closers[at] if kind in OPENERS else at) + 1

    def _holds_element(self, opener: int) -> bool:
        """Whether a bracket starts as the inside of a node or relationship pattern does."""
        first = self.types[opener + 1]
        return first in _AFTER_VARIABLE or (first in NAME_TYPES and self.types[opener + 2] in _AFTER_VARIABLE)

    def chain(self, at: int) -> bool:
        """`(a)-[r]->(b)`, and not arithmetic."""
        types = self.types
        if types[at] != T.LPAREN or not self._holds_element(at):
            return False
        at = self._closers[at] + 1
        at += types[at] in (T.LT, T.LEFT_HEAD)
        if types[at] not in _DASHES:
            return False
        at += 1
        if types[at] == T.LBRACKET and self._holds_element(at):
            at = self._closers[at] + 1
        if types[at] not in _DASHES:
            return False
        # No arithmetic goes on with `->`.
        return types[at + 1] in (T.GT, T.RIGHT_HEAD) or (types[at + 1] == T.LPAREN and self._holds_element(at + 1))

    def list_comprehension(self, at: int) -> bool:
        """`[x IN list ...]`, and not a list that starts with a test."""
        if self.types[at + 2] != T.IN:
            return False
        inside = list(self._top_level(at))
        if any(self.types[place] == T.COMMA for place in inside):
            return False
        self._note_bars(inside)
        return True

    def pattern_comprehension(self, at: int) -> bool:
        start = at + 3 if self.types[at + 2] == T.EQ else at + 1
        return self.chain(start) and self._note_bars(list(self._top_level(at)))

    def _note_bars(self, inside: list[int]) -> bool:
        bars = [place for place in inside if self.types[place] == T.BAR]
        if bars:
            self._last_bars[bars[-1]] = bars[:-1]
        return bool(bars)

    def joining_bar(self, at: int) -> bool:
        """`A|B`, and not the only `|` that a comprehension has left: `[x IN xs WHERE x:A | x]`."""
        if at in self._last_bars and self._joining_bars.issuperset(self._last_bars[at]):
            return False
        self._joining_bars.add(at)
        return True

    def all_keyword(self, at: int) -> bool:
        """`RETURN ALL (x)`, and not `RETURN all(x IN xs WHERE ...)`."""
        types = self.types
        return types[at + 1] != T.LPAREN or types[at + 3] != T.IN or not self._finds(at + 1, T.WHERE)

    def trim_from(self, at: int) -> bool:
        return self.types[at + 1] == T.LPAREN and self._finds(at + 1, T.FROM)

    def _finds(self, opener: int, keyword: int) -> bool:
        types = self.types
        return any(
            types[at] == keyword and types[at - 1] not in _BEFORE_NAME and types[at + 1] not in _AFTER_NAME
            for at in self._top_level(opener)
        )

    def case(self, at: int) -> bool:
        """A CASE expression, and not a variable of that name."""
        return (self.types[at + 1] == T.WHEN or at < self._last_end) and at not in self._names


Test = Callable[[Lookahead, int], bool]

# At a token, each of these rules may start only if its test passes.
GUARDS: dict[int, tuple[tuple[int, Test], ...]] = {
    T.LPAREN: ((T.RULE_chain, Lookahead.chain),),
    T.LBRACKET: (
        (T.RULE_listComprehension, Lookahead.list_comprehension),
        (T.RULE_patternComprehension, Lookahead.pattern_comprehension),
    ),
    T.BAR: ((T.RULE_orBar, Lookahead.joining_bar),),
    T.ALL: ((T.RULE_allWord, Lookahead.all_keyword),),
    T.TRIM: ((T.RULE_trimFrom, Lookahead.trim_from),),
    T.CASE: ((T.RULE_caseExpression, Lookahead.case),),
}
