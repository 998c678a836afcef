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
_node, _relationship, _pattern = constructor(n.NodePattern), constructor(n.RelationshipPattern), constructor(n.Pattern)
_map, _entry, _sort_item = constructor(n.MapLiteral), constructor(n.MapEntry), constructor(n.SortItem)
_comparison, _call = constructor(n.Comparison), constructor(n.FunctionCall)

_GENERATED: Any = T
_IDENTIFIER, _QUOTED, _STRING, _INTEGER = T.IDENTIFIER, T.QUOTED_NAME, T.STRING_LITERAL, T.INTEGER_LITERAL
_DOT, _COLON, _AS, _LPAREN, _RPAREN, _RBRACKET = T.DOT, T.COLON, T.AS, T.LPAREN, T.RPAREN, T.RBRACKET
_LBRACE, _RBRACE = T.LBRACE, T.RBRACE
_FUNCTIONS = frozenset({T.IDENTIFIER, T.COUNT, T.COLLECT})
_COMPARISONS = frozenset({T.EQ, T.LT, T.GT, T.LE, T.GE})
_IN_LABELS = frozenset({T.BAR, T.COLON, T.AMPERSAND})
_IN_OPERAND = frozenset({T.DOT, T.LBRACKET, T.LPAREN, T.LBRACE})
# Some of the tokens that cannot go on with an expression or a pattern.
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

    def pattern(self) -> None:
        """A chain of simple nodes and relationships"""
        at = self.index
        elements: list[n.NodePattern | n.RelationshipPattern] = []
        while node := self._simple_node():
            elements.append(node)
            if self.types[self.index] in _AFTER_EXPRESSION:
                self.trace.append(_pattern(tuple(elements), start=elements[0].start, end=node.end))
                return
            if not (relationship := self._simple_relationship()):
                break
            elements.append(relationship)
        self.index = at
        _GENERATED.pattern(self)

    def nodePattern(self) -> None:
        if (node := self._simple_node()) is None:
            _GENERATED.nodePattern(self)
        else:
            self.trace.append(node)

    def relationshipPattern(self) -> None:
        if (relationship := self._simple_relationship()) is None:
            _GENERATED.relationshipPattern(self)
        else:
            self.trace.append(relationship)

    def sortItem(self) -> None:
        """A simple operand, with or without ASC or DESC"""
        if (value := self._simple_operand(whole=True)) is None:
            _GENERATED.sortItem(self)
            return
        kind, _, _, end = self.tokens[self.index]
        has_order = kind in (T.ASC, T.DESC)
        self.trace.append(_sort_item(value, kind == T.DESC, start=value.start, end=end if has_order else value.end))
        self.index += has_order

    def item(self) -> None:
        """A simple operand or call, with or without AS and a name"""
        value = self._simple_operand(whole=True) or self._simple_call()
        if value is None:
            _GENERATED.item(self)
        elif self.types[self.index] == _AS:
            name, start, end = self._name_at(self.index + 1)
            self.trace.append(_item(value, _variable(name, start=start, end=end), start=value.start, end=end))
            self.index += 2
        else:
            self.trace.append(_item(value, start=value.start, end=value.end))

    def expression(self) -> None:
        """A simple operand, or a comparison of two"""
        at = self.index
        if left := self._simple_operand(whole=False):
            kind, operator, _, _ = self.tokens[self.index]
            if kind in _AFTER_EXPRESSION:
                self.trace.append(left)
                return
            self.index += 1
            if kind in _COMPARISONS and (right := self._simple_operand(whole=True)):
                self.trace.append(_comparison((left, right), (operator,), start=left.start, end=right.end))
                return
        self.index = at
        _GENERATED.expression(self)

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

    def _simple_call(self) -> n.FunctionCall | None:
        """Take `f(n)` or `f(n.key)`, if no operator follows."""
        types, at = self.types, self.index
        if types[at] in _FUNCTIONS and types[at + 1] == _LPAREN and types[at + 2] == _IDENTIFIER:
            self.index = at + 2
            argument, closer = self._simple_operand(whole=True), self.index
            if argument and types[closer] == _RPAREN and types[closer + 1] in _AFTER_EXPRESSION:
                self.index += 1
                _, name, start, _ = self.tokens[at]
                return _call((name,), (argument,), start=start, end=self.tokens[closer][3])
            self.index = at
        return None

    def _simple_node(self) -> n.NodePattern | None:
        """Take `(n:Label {key: 'value'})`, or less."""
        types, tokens, at = self.types, self.tokens, self.index
        if types[at] != _LPAREN:
            return None
        variable, label, closer = self._variable_and_label(at + 1)
        properties = None
        if label and types[closer] == _LBRACE and types[closer + 1] in NAME_TYPES and types[closer + 2] == _COLON:
            self.index = closer + 3
            if (value := self._simple_operand(whole=True)) and types[self.index] == _RBRACE:
                key, start, _ = self._name_at(closer + 1)
                entry = _entry(key, value, start=start, end=value.end)
                properties, closer = _map((entry,), start=tokens[closer][2], end=tokens[self.index][3]), self.index + 1
        if types[closer] != _RPAREN:
            self.index = at
            return None
        self.index = closer + 1
        return _node(variable, label, properties, start=tokens[at][2], end=tokens[closer][3])

    def _simple_relationship(self) -> n.RelationshipPattern | None:
        """Take `-[r:TYPE]->`, or less in the brackets, in any direction and before a node."""
        types, at = self.types, self.index
        left = types[at : at + 3] == _LEFT_ARROW
        if not (left or types[at : at + 2] == _LINE):
            return None
        variable, label, closer = self._variable_and_label(at + 3 if left else at + 2)
        right = types[closer + 1 : closer + 4] == _RIGHT_ARROW_END
        if types[closer] != _RBRACKET or not (right or types[closer + 1 : closer + 3] == _LINE_END):
            return None
        last = closer + 2 if right else closer + 1
        direction: Any = "both" if left is right else "in" if left else "out"
        self.index = last + 1
        return _relationship(direction, variable, label, start=self.tokens[at][2], end=self.tokens[last][3])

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
