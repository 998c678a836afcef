"""Patterns and label expressions."""

from __future__ import annotations

from typing import Any

from cypherguard.syntax import nodes as n
from cypherguard.syntax.builder.literals import LITERALS, integer
from cypherguard.syntax.builder.registry import Parts, after, builds, every, first, has, kind_of, refuse, words
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.tokenizer import Token
from cypherguard.syntax.walker import walk

_TEST_WORDS = ("NOT", "NULL", "TYPED", "NORMALIZED", "NFC", "NFD", "NFKC", "NFKD")
_MODES = (T.WALK, T.TRAIL, T.ACYCLIC)
_SELECTORS = (T.ANY, T.ALL, T.SHORTEST)
_LEFT_HEADS = (T.LT, T.LEFT_HEAD)
_RIGHT_HEADS = (T.GT, T.RIGHT_HEAD)


@builds("pattern")
def pattern(parts: Parts) -> n.Pattern:
    if type(parts[0]) is n.NodePattern:
        return n.Pattern(tuple(parts))
    variable = None
    if type(parts[0]) is n.Variable:
        variable, parts = parts[0], parts[2:]
    body = next(at for at, part in enumerate(parts) if type(part) is not Token and type(part) is not n.Parameter)
    prefix, elements = parts[:body], tuple(parts[body:])
    bare = elements[0].pattern if type(elements[0]) is n.PatternExpression else n.Pattern(elements)
    mode = words([part for part in prefix if kind_of(part) in _MODES]) or None
    return n.Pattern(bare.elements, variable, _selector(prefix), mode, bare.shortest)


def _selector(prefix: Parts) -> n.Selector | None:
    kind = words([part for part in prefix if kind_of(part) in _SELECTORS])
    if not kind:
        return None
    number = next((part for part in prefix if kind_of(part) == T.INTEGER_LITERAL), None)
    count = LITERALS[T.INTEGER_LITERAL](_decimal(number)) if number else first(prefix, n.Parameter)
    kind += " GROUPS" * has(prefix, T.GROUP, T.GROUPS)
    return n.Selector(kind, count, start=prefix[0].start, end=prefix[-1].end)


@builds("chain")
def chain(parts: Parts) -> n.Pattern:
    for hop in parts[1::2]:
        if hop.quantifier:
            refuse(hop.quantifier, "A pattern in an expression cannot have a quantifier.", "Put it in EXISTS { ... }.")
    return n.Pattern(tuple(parts))


@builds("parenthesizedPath")
def parenthesized_path(parts: Parts) -> n.ParenthesizedPath:
    return n.ParenthesizedPath(parts[1], after(parts, T.WHERE), first(parts, n.Repetition))


def _inside(parts: Parts, at: int) -> tuple[Any, Any, Any, Any, Any]:
    """The variable, labels, length, properties and WHERE that start at `parts[at]`."""
    variable = labels = length = properties = where = None
    if type(parts[at]) is n.Variable:
        variable = parts[at]
        at += 1
    part = parts[at]
    if type(part) is Token and part[0] in (T.COLON, T.IS):
        labels = parts[at + 1]
        if part[0] == T.IS and type(labels) is n.LabelAnd and labels.colons:
            refuse(labels, "IS cannot be used with colons between labels.", "Write `IS A&B`.")
        at += 2
    if type(parts[at]) is n.Repetition:
        length = parts[at]
        at += 1
    if type(parts[at]) is not Token:
        properties = parts[at]
        at += 1
    if parts[at][0] == T.WHERE:
        where = parts[at + 1]
    return variable, labels, length, properties, where


@builds("nodePattern", versions=(25,))
def node_pattern(parts: Parts) -> n.NodePattern:
    variable, labels, _, properties, where = _inside(parts, 1)
    return n.NodePattern(variable, labels, properties, where)


@builds("relationshipPattern", versions=(25,))
def relationship_pattern(parts: Parts) -> n.RelationshipPattern:
    quantifier = parts[-1] if type(parts[-1]) is n.Repetition else None
    left, right = parts[0][0] in _LEFT_HEADS, parts[-2 if quantifier else -1][0] in _RIGHT_HEADS
    direction: Any = "both" if left == right else "in" if left else "out"
    if parts[left + 1][0] != T.LBRACKET:
        return n.RelationshipPattern(direction, quantifier=quantifier)
    return n.RelationshipPattern(direction, *_inside(parts, left + 2), quantifier)


@builds("nodePattern", "relationshipPattern", versions=(5,))
def element_5(parts: Parts) -> n.Node:
    check_labels_after_is(parts)
    return node_pattern(parts) if parts[0].type == T.LPAREN else relationship_pattern(parts)


def check_labels_after_is(parts: Parts) -> None:
    """Cypher 5 keeps some words after IS for its tests."""
    labels = after(parts, T.IS)
    for label in walk(labels, skip=n.DynamicLabel) if isinstance(labels, n.LabelExpression) else ():
        if (
            isinstance(label, n.Label)
            and label.name.upper() in _TEST_WORDS
            and label.end - label.start == len(label.name)
        ):
            refuse(label, f"After IS, Cypher 5 takes {label.name} as a label only in backticks.")


def _decimal(token: Token) -> Token:
    if token.text[:2] in ("0x", "0o") or integer(token) >= 2**63:
        refuse(token, "A count in a pattern must be a decimal number that fits 64 bits.", code="bad-number")
    return token


def _repetition(parts: Parts, separator: int, least: int) -> n.Repetition:
    bounds: list[int | None] = [None]
    for token in parts:
        if token.type == T.INTEGER_LITERAL:
            bounds[-1] = integer(_decimal(token))
        elif token.type == separator:
            bounds.append(None)
    return n.Repetition(least if bounds[0] is None else bounds[0], bounds[-1])


@builds("pathLength")
def path_length(parts: Parts) -> n.Repetition:
    return _repetition(parts, T.DOTS, 1)


@builds("quantifier")
def quantifier(parts: Parts) -> n.Repetition:
    return _repetition(parts, T.COMMA, int(parts[0].type == T.PLUS))


@builds("labelTerm")
def label_term(parts: Parts) -> Any:
    kind = parts[0][0]
    if kind == T.IDENTIFIER:
        return n.Label(parts[0][1])
    if kind == T.DOLLAR:
        return n.DynamicLabel(parts[-2], parts[1].type == T.ANY)
    if kind == T.PERCENT:
        return n.AnyLabel()
    return n.LabelNot(parts[1]) if kind == T.BANG else parts[1]


@builds("labels")
def labels(parts: Parts) -> Any:
    if len(parts) == 1:
        return parts[0]
    groups: list[Parts] = [[]]
    bar_colon = False
    for part in parts:
        if kind_of(part) == T.BAR:
            groups.append([])
        elif kind_of(part) == T.COLON and not groups[-1]:
            bar_colon = True
        else:
            groups[-1].append(part)
    alternatives = tuple(map(_conjunction, groups))
    return alternatives[0] if len(groups) == 1 else n.LabelOr(alternatives, bar_colon)


def _conjunction(parts: Parts) -> Any:
    if len(parts) == 1:
        return parts[0]
    built = n.LabelAnd(every(parts, n.LabelExpression), has(parts, T.COLON), start=parts[0].start, end=parts[-1].end)
    if built.colons and has(parts, T.AMPERSAND):
        refuse(built, "Colons between labels cannot be mixed with `&`.", "Write `A&B&C`.")
    return built
