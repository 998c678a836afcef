"""The commonest forms of the smallest rules, which make up most rule calls.

Each method writes to the trace what the builder would make of the generated rule, and leaves every other form to that
rule. A test holds the result to the stock parser's.
"""

from __future__ import annotations

from typing import Any

from cypherguard.syntax import nodes as n
from cypherguard.syntax.errors import Mismatch
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.nodes.metaclass import constructor
from cypherguard.syntax.tokenizer import NAME_TYPES, BareToken, Token, named, unquoted

# A rule's number where it starts, None where it ends, and between them its tokens, inner rules and finished nodes.
Trace = list[int | Token | n.Node | None]

_variable, _label, _property = constructor(n.Variable), constructor(n.Label), constructor(n.Property)
_string, _integer, _item = constructor(n.StringLiteral), constructor(n.IntegerLiteral), constructor(n.ProjectionItem)
_node, _relationship = constructor(n.NodePattern), constructor(n.RelationshipPattern)

_GENERATED: Any = T
_IDENTIFIER, _QUOTED, _STRING, _INTEGER = T.IDENTIFIER, T.QUOTED_NAME, T.STRING_LITERAL, T.INTEGER_LITERAL
_DOT, _COLON, _AS, _LPAREN, _RPAREN, _RBRACKET = T.DOT, T.COLON, T.AS, T.LPAREN, T.RPAREN, T.RBRACKET
_IN_LABELS = frozenset({T.BAR, T.COLON, T.AMPERSAND})
_IN_OPERAND = frozenset({T.DOT, T.LBRACKET, T.LPAREN, T.LBRACE})
# Some of the tokens that cannot go on with an expression.
_AFTER_EXPRESSION = frozenset(
    {T.COMMA, T.RPAREN, T.RBRACE, T.AS, T.ORDER, T.DESC, T.ASC, T.LIMIT, T.RETURN, T.WHERE, T.WITH, T.MATCH, T.EOF}
)
_LEFT_ARROW, _LINE = [T.LT, T.MINUS, T.LBRACKET], [T.MINUS, T.LBRACKET]
_RIGHT_ARROW_END, _LINE_END = [T.MINUS, T.GT, T.LPAREN], [T.MINUS, T.LPAREN]


class Shortcuts(T):
    tokens: list[BareToken]
    types: list[int]
    index: int
    trace: Trace

    def name(self) -> None:
        self.trace.append(named((_IDENTIFIER, *self._name_at(self.index))))
        self.index += 1

    def variable(self) -> None:
        name, start, end = self._name_at(self.index)
        self.trace.append(_variable(name, start=start, end=end))
        self.index += 1

    def labels(self) -> None:
        """`Label`"""
        at = self.index
        if self.types[at + 1] in _IN_LABELS or self.types[at] not in NAME_TYPES:
            _GENERATED.labels(self)
            return
        name, start, end = self._name_at(at)
        self.trace.append(_label(name, start=start, end=end))
        self.index = at + 1

    def nodePattern(self) -> None:
        """`(n:Label)`, or less"""
        types, at = self.types, self.index
        variable, label, closer = self._variable_and_label(at + 1)
        if types[at] != _LPAREN or types[closer] != _RPAREN:
            _GENERATED.nodePattern(self)
            return
        self.trace.append(_node(variable, label, start=self.tokens[at][2], end=self.tokens[closer][3]))
        self.index = closer + 1

    def relationshipPattern(self) -> None:
        """`-[r:TYPE]->`, or less in the brackets, in any direction and before a node"""
        types, at = self.types, self.index
        left = types[at : at + 3] == _LEFT_ARROW
        variable, label, closer = self._variable_and_label(at + 3 if left else at + 2)
        right = types[closer + 1 : closer + 4] == _RIGHT_ARROW_END
        if not (
            types[closer] == _RBRACKET
            and (left or types[at : at + 2] == _LINE)
            and (right or types[closer + 1 : closer + 3] == _LINE_END)
        ):
            _GENERATED.relationshipPattern(self)
            return
        last = closer + 2 if right else closer + 1
        direction: Any = "both" if left is right else "in" if left else "out"
        self.trace.append(_relationship(direction, variable, label, start=self.tokens[at][2], end=self.tokens[last][3]))
        self.index = last + 1

    def item(self) -> None:
        """A simple operand, with or without AS and a name"""
        value = self._simple_operand(whole=True)
        if value is None:
            _GENERATED.item(self)
        elif self.types[self.index] == _AS:
            name, start, end = self._name_at(self.index + 1)
            self.trace.append(_item(value, _variable(name, start=start, end=end), start=value.start, end=end))
            self.index += 2
        else:
            self.trace.append(_item(value, start=value.start, end=value.end))

    def expression(self) -> None:
        if (value := self._simple_operand(whole=True)) is None:
            _GENERATED.expression(self)
        else:
            self.trace.append(value)

    def operand(self) -> None:
        if (value := self._simple_operand(whole=False)) is None:
            _GENERATED.operand(self)
        else:
            self.trace.append(value)

    def _simple_operand(self, whole: bool) -> n.Expression | None:
        """Take `n`, `n.key`, a string without escapes or a small number. With `whole`, no operator may follow."""
        types, at = self.types, self.index
        kind, text, start, end = self.tokens[at]
        dotted = kind == _IDENTIFIER and types[at + 1] == _DOT and types[at + 2] in NAME_TYPES
        after = at + 3 if dotted else at + 1
        if types[after] not in _AFTER_EXPRESSION if whole else types[after] in _IN_OPERAND:
            return None
        node: n.Expression
        if kind == _IDENTIFIER:
            node = _variable(text, start=start, end=end)
            if dotted:
                key, _, end = self._name_at(at + 2)
                node = _property(node, key, start=start, end=end)
        elif kind == _STRING and "\\" not in text:
            node = _string(text[1:-1], start=start, end=end)
        elif kind == _INTEGER and len(text) < 10 and text.isdecimal() and (text[0] != "0" or text == "0"):
            node = _integer(int(text), start=start, end=end)
        else:
            return None
        self.index = after
        return node

    def _variable_and_label(self, at: int) -> tuple[n.Variable | None, n.Label | None, int]:
        """As much of `n:Label` as stands at `at`, and the place after it."""
        types = self.types
        variable = label = None
        if types[at] == _IDENTIFIER:
            _, name, start, end = self.tokens[at]
            variable = _variable(name, start=start, end=end)
            at += 1
        if types[at] == _COLON and types[at + 1] in NAME_TYPES:
            name, start, end = self._name_at(at + 1)
            label = _label(name, start=start, end=end)
            at += 2
        return variable, label, at

    def _name_at(self, at: int) -> tuple[str, int, int]:
        """A word or backticked name, with its start and end."""
        kind, text, start, end = self.tokens[at]
        if kind not in NAME_TYPES:
            raise Mismatch(at, _IDENTIFIER)
        return unquoted(text) if kind == _QUOTED else text, start, end
