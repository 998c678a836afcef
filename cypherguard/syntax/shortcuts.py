"""The commonest forms of the smallest rules, which make up half of all rule calls.

Each method writes to the trace what the builder would make of the generated rule, and leaves every other form to that
rule. A test holds the result to the stock parser's.
"""

from __future__ import annotations

from typing import Any, TypeVar

from cypherguard.syntax import nodes as n
from cypherguard.syntax.errors import Mismatch
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.tokenizer import NAME_TYPES, Token, as_name

# A rule's number where it starts, None where it ends, and between them its tokens, inner rules and finished nodes.
Trace = list[int | Token | n.Node | None]
Leaf = TypeVar("Leaf", n.Variable, n.Label)

_GENERATED: Any = T
_IDENTIFIER, _DOT, _STRING, _INTEGER = T.IDENTIFIER, T.DOT, T.STRING_LITERAL, T.INTEGER_LITERAL
_IN_LABELS = frozenset({T.BAR, T.COLON, T.AMPERSAND})
_IN_OPERAND = frozenset({T.DOT, T.LBRACKET, T.LPAREN, T.LBRACE})
# Some of the tokens that cannot go on with an expression.
_AFTER_EXPRESSION = frozenset({T.COMMA, T.RPAREN, T.RBRACE, T.AS, T.ORDER, T.DESC, T.ASC, T.LIMIT, T.RETURN, T.EOF})


class Shortcuts(T):
    tokens: list[Token]
    types: list[int]
    index: int
    trace: Trace

    def name(self) -> None:
        self.trace.append(self._name_at(self.index))
        self.index += 1

    def variable(self) -> None:
        self.trace.append(self._leaf(n.Variable, self.index))
        self.index += 1

    def labels(self) -> None:
        """`Label`"""
        at = self.index
        if self.types[at + 1] in _IN_LABELS or self.types[at] not in NAME_TYPES:
            _GENERATED.labels(self)
            return
        self.trace.append(self._leaf(n.Label, at))
        self.index = at + 1

    def nodePattern(self) -> None:
        """`(n)`, `(:Label)` or `(n:Label)`"""
        types, at = self.types, self.index
        named = types[at + 1] == _IDENTIFIER
        labelled = types[at + 1 + named] == T.COLON and types[at + 2 + named] in NAME_TYPES
        closer = at + 1 + named + 2 * labelled
        if types[at] != T.LPAREN or types[closer] != T.RPAREN:
            _GENERATED.nodePattern(self)
            return
        variable = self._leaf(n.Variable, at + 1) if named else None
        label = self._leaf(n.Label, closer - 1) if labelled else None
        self.trace.append(n.NodePattern(variable, label, start=self.tokens[at][2], end=self.tokens[closer][3]))
        self.index = closer + 1

    def expression(self) -> None:
        types, at = self.types, self.index
        if types[at + 3 if types[at + 1] == _DOT else at + 1] not in _AFTER_EXPRESSION or not self._simple_operand():
            _GENERATED.expression(self)

    def operand(self) -> None:
        if not self._simple_operand():
            _GENERATED.operand(self)

    def _simple_operand(self) -> bool:
        """Take `n`, `n.key`, a string without escapes or a small number, if that is the whole operand."""
        types, at = self.types, self.index
        kind, text, start, end = self.tokens[at]
        dotted = kind == _IDENTIFIER and types[at + 1] == _DOT and types[at + 2] in NAME_TYPES
        after = at + 3 if dotted else at + 1
        if types[after] in _IN_OPERAND:
            return False
        node: n.Expression
        if kind == _IDENTIFIER:
            node = n.Variable(text, start=start, end=end)
            if dotted:
                _, key, _, end = self._name_at(at + 2)
                node = n.Property(node, key, start=start, end=end)
        elif kind == _STRING and "\\" not in text:
            node = n.StringLiteral(text[1:-1], start=start, end=end)
        elif kind == _INTEGER and len(text) < 10 and text.isdecimal() and text[0] != "0":
            node = n.IntegerLiteral(int(text), start=start, end=end)
        else:
            return False
        self.trace.append(node)
        self.index = after
        return True

    def _leaf(self, cls: type[Leaf], at: int) -> Leaf:
        kind, text, start, end = self.tokens[at]
        return cls(text if kind == _IDENTIFIER else self._name_at(at)[1], start=start, end=end)

    def _name_at(self, at: int) -> Token:
        token = self.tokens[at]
        if token[0] == _IDENTIFIER:
            return token
        if token[0] not in NAME_TYPES:
            raise Mismatch(at, _IDENTIFIER)
        return as_name(token)
