"""Precedence: the grammar's flat list of operands and operators becomes a tree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from cypherguard.syntax import nodes as n
from cypherguard.syntax.builder.literals import LITERALS
from cypherguard.syntax.builder.patterns import check_labels_after_is
from cypherguard.syntax.builder.registry import Parts, builds, kind_of, refuse
from cypherguard.syntax.errors import Malformed, shown
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.limits import MAX_DEPTH, too_deep
from cypherguard.syntax.precedence import COMPARISON, LEVELS, NOT, PREDICATE
from cypherguard.syntax.tokenizer import Token


class Prefixed(n.Expression):
    """An operand after NOT or a sign. How far the prefix reaches is known only in the whole expression."""

    prefix: str
    operand: n.Expression


class Test(n.Node):
    """`IS NULL`, `:Label` or the like. `node` has a `CaseSubject` until its real subject is known."""

    node: n.Expression


@dataclass(slots=True, eq=False)
class _Open:
    """A run of operators of one level that waits for its last operand."""

    level: int
    start: int
    operands: list[n.Expression]
    operators: list[Any]


_LEVELS = {
    T.literalNames.index(f"'{operator.split()[0].lower()}'"): (level, operator) for operator, level in LEVELS.items()
}


@builds("operand")
def operand(parts: Parts) -> Any:
    built = parts[0]
    if type(built) is Token:
        literal = LITERALS.get(built.type)
        if literal is None:
            return _prefixed(built, parts[1])
        built = literal(built)
    at, count, links = 1, len(parts), 0
    while at < count:
        if parts[at][0] == T.DOT:
            key = parts[at + 1]
            built = n.Property(built, key[1], start=built.start, end=key[3])
            at += 2
        else:
            built, at = _subscripted(built, parts, at + 1)
        links += 1
        if links > MAX_DEPTH:
            raise Malformed(too_deep(built.start, built.end))
    return built


def _subscripted(subject: n.Expression, parts: Parts, at: int) -> tuple[n.Expression, int]:
    closer = next(place for place in range(at, len(parts)) if kind_of(parts[place]) == T.RBRACKET)
    lower, upper = (None if kind_of(part) else part for part in (parts[at], parts[closer - 1]))
    span = {"start": subject.start, "end": parts[closer].end}
    if closer == at + 1 and lower:
        return n.Subscript(subject, lower, **span), closer + 1
    return n.Slice(subject, lower, upper, **span), closer + 1


def _prefixed(prefix: Token, inner: Any) -> n.Expression:
    if prefix.type == T.MINUS and type(inner) in (n.IntegerLiteral, n.FloatLiteral) and inner.value >= 0:
        return type(inner)(-inner.value)  # type: ignore[no-any-return]
    if prefix.type != T.NOT and type(inner) is Prefixed:
        refuse(inner, f"{shown(inner.prefix)} cannot follow a sign.", "Put it in parentheses.")
    return Prefixed(prefix.text.upper(), inner)


@builds("expression", versions=(25,))
def expression(parts: Parts) -> Any:
    last = parts[0]
    if len(parts) == 1 and type(last) is not Prefixed:
        return last
    opened: list[_Open] = []
    tested = False  # whether `last` ends in a test, which no tighter operator may follow
    for part in parts:
        kind = type(part)
        if kind is Token:
            if part[0] == T.WITH:
                continue
            level, operator = _LEVELS[part[0]]
            last = _close(opened, last, level)
            joins = bool(opened) and opened[-1].level == level
            if (tested and level >= PREDICATE) or (joins and level == PREDICATE):
                refuse(part, f"{shown(part.text)} cannot follow a predicate.", "Put what is before it in parentheses.")
            if not joins:
                opened.append(_Open(level, last.start, [], []))
            opened[-1].operands.append(last)
            opened[-1].operators.append(operator)
            tested = False
        elif kind is Test:
            last = _close(opened, last, PREDICATE)
            if tested or (opened and opened[-1].level == PREDICATE):
                refuse(part, "This test cannot follow a predicate.", "Put what is before it in parentheses.")
            last = part.node.replace(subject=last, start=last.start, end=part.end)
            tested = True
        else:
            last = _unwrap(opened, part) if kind is Prefixed else part
    return _close(opened, last, -1)


@builds("expression", versions=(5,))
def expression_5(parts: Parts) -> Any:
    """In Cypher 5 a label test binds as tightly as a property."""
    bound: Parts = []
    for part in parts:
        if type(part) is Test and type(part.node) is n.HasLabels and type(bound[-1]) is not Test:
            bound[-1] = _labelled(bound[-1], part)
        else:
            bound.append(part)
    return expression(bound)


def _labelled(subject: n.Expression, test: Test) -> n.Expression:
    if type(subject) is Prefixed:
        return subject.replace(operand=_labelled(subject.operand, test), end=test.end)
    return test.node.replace(subject=subject, start=subject.start, end=test.end)


def _unwrap(opened: list[_Open], part: Any) -> Any:
    while type(part) is Prefixed:
        if part.prefix != "NOT":
            return n.Signed(part.prefix, part.operand, start=part.start, end=part.end)  # type: ignore[arg-type]
        if opened and opened[-1].level > NOT:
            refuse(part, "NOT cannot follow this operator.", "Put the negation in parentheses.")
        opened.append(_Open(NOT, part.start, [], []))
        part = part.operand
    return part


def _close(opened: list[_Open], last: n.Expression, above: int) -> n.Expression:
    """Finish the runs that bind more tightly than `above`."""
    while opened and opened[-1].level > above:
        run = opened.pop()
        level, operands, operators, start, end = run.level, run.operands, run.operators, run.start, last.end
        if level == NOT:
            last = n.Not(last, start=start, end=end)
        elif level < NOT:
            last = n.Logical(operators[0], (*operands, last), start=start, end=end)
        elif level == COMPARISON:
            last = n.Comparison((*operands, last), tuple(operators), start=start, end=end)
        elif level == PREDICATE:
            last = n.Predicate(operators[0], operands[0], last, start=start, end=end)
        else:
            last = n.Arithmetic((*operands, last), tuple(operators), start=start, end=end)
    return last


@builds("test", versions=(25,))
def test(parts: Parts) -> Test:
    last, subject = parts[-1], n.CaseSubject(start=parts[0].start, end=parts[0].start)
    negated = kind_of(parts[1]) == T.NOT
    if isinstance(last, n.LabelExpression):
        if parts[0].type == T.IS and type(last) is n.LabelAnd and last.colons:
            refuse(last, "IS cannot be used with colons between labels.", "Write `IS A&B`.")
        return Test(n.HasLabels(subject, last, negated))
    if type(last) is n.ValueType:
        return Test(n.IsTyped(subject, last, negated))
    if last.type == T.NULL:
        return Test(n.IsNull(subject, negated))
    form = parts[-2].text.upper()
    return Test(n.IsNormalized(subject, form if form.startswith("NF") else "NFC", negated))


@builds("test", versions=(5,))
def test_5(parts: Parts) -> Test:
    check_labels_after_is(parts)
    return test(parts)


@builds("caseCondition", versions=(5,))
def case_condition_5(parts: Parts) -> Any:
    if type(parts[0]) is Test and type(parts[0].node) is n.HasLabels:
        refuse(parts[0], "In Cypher 5, a label test after WHEN needs its subject.")
    return case_condition(parts)


@builds("caseCondition", versions=(25,))
def case_condition(parts: Parts) -> Any:
    if len(parts) == 1:
        return parts[0].node if type(parts[0]) is Test else parts[0]
    level, operator = _LEVELS[parts[0].type]
    right = parts[-1]
    if isinstance(right, (n.Logical, n.Comparison)) and right.start == right.operands[0].start:
        refuse(right, "Only one value can follow this operator.", "Put it in parentheses.")
    subject = n.CaseSubject(start=parts[0].start, end=parts[0].start)
    return _close([_Open(level, 0, [subject], [operator])], parts[-1], -1)
