"""Expressions. Parentheses leave no node, and a run of operators of one precedence is one flat node."""

from __future__ import annotations

from typing import Literal

from cypherguard.syntax.nodes.base import Expression, Node, Query
from cypherguard.syntax.nodes.patterns import LabelExpression, Pattern, Variable


class Parameter(Expression):
    name: str


class IntegerLiteral(Expression):
    value: int


class FloatLiteral(Expression):
    value: float


class StringLiteral(Expression):
    value: str


class BooleanLiteral(Expression):
    value: bool


class NullLiteral(Expression):
    pass


class InterpolatedString(Expression):
    """`s"text {expression}"`"""

    parts: tuple[str | Expression, ...]


class ListLiteral(Expression):
    items: tuple[Expression, ...]


class MapEntry(Node):
    key: str
    value: Expression


class MapLiteral(Expression):
    entries: tuple[MapEntry, ...]


class PropertySelector(Node):
    """`.key` in a map projection, or `.*` when `key` is None."""

    key: str | None


class MapProjection(Expression):
    subject: Variable
    items: tuple[PropertySelector | MapEntry | Variable, ...]


class Property(Expression):
    subject: Expression
    key: str


class Subscript(Expression):
    subject: Expression
    index: Expression


class Slice(Expression):
    subject: Expression
    lower: Expression | None
    upper: Expression | None


class FunctionCall(Expression):
    """`name` holds the parts between the dots."""

    name: tuple[str, ...]
    arguments: tuple[Expression, ...] = ()
    distinct: bool = False


class Keyword(Expression):
    """An argument that is a word and not a variable: the `NFC` of `normalize(s, NFC)`, a metric, a vector's type."""

    word: str


class CountStar(Expression):
    pass


class PropertyExists(Expression):
    """`property_exists(n, key)`"""

    subject: Variable
    key: str


class Trim(Expression):
    """`trim(LEADING 'x' FROM source)`"""

    side: Literal["BOTH", "LEADING", "TRAILING"]
    characters: Expression | None
    source: Expression


class Logical(Expression):
    operator: Literal["AND", "OR", "XOR"]
    operands: tuple[Expression, ...]


class Not(Expression):
    operand: Expression


class Comparison(Expression):
    """`a < b <= c`. There is one operator fewer than there are operands."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


class Arithmetic(Expression):
    """Left to right, with operators of one precedence: `+ - ||`, `* / %` or `^`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


class Signed(Expression):
    """`-x` or `+x`. A minus before a number is part of the literal."""

    sign: Literal["+", "-"]
    operand: Expression


class Predicate(Expression):
    operator: Literal["IN", "STARTS WITH", "ENDS WITH", "CONTAINS", "=~"]
    left: Expression
    right: Expression


class IsNull(Expression):
    subject: Expression
    negated: bool = False


class ValueType(Node):
    """A type by its usual name. `items` holds the element of a `LIST`, or the alternatives of an `ANY`."""

    name: str
    items: tuple[ValueType, ...] = ()
    not_null: bool = False


class IsTyped(Expression):
    subject: Expression
    type: ValueType
    negated: bool = False


class IsNormalized(Expression):
    subject: Expression
    form: str = "NFC"
    negated: bool = False


class HasLabels(Expression):
    """`n:Label`, `n IS Label` or `n IS NOT LABELED Label`"""

    subject: Expression
    labels: LabelExpression
    negated: bool = False


class CaseSubject(Expression):
    """The left side that `CASE x WHEN > 3` leaves out."""


class CaseBranch(Node):
    conditions: tuple[Expression, ...]
    result: Expression


class Case(Expression):
    subject: Expression | None
    branches: tuple[CaseBranch, ...]
    default: Expression | None = None


class ListComprehension(Expression):
    variable: Variable
    source: Expression
    where: Expression | None = None
    projection: Expression | None = None


class ListPredicate(Expression):
    kind: Literal["all", "any", "none", "single"]
    variable: Variable
    source: Expression
    where: Expression | None = None


class Reduce(Expression):
    """`reduce(...)` or, with a `condition`, `allReduce(...)`"""

    accumulator: Variable
    initial: Expression
    variable: Variable
    source: Expression
    step: Expression
    condition: Expression | None = None


class PatternExpression(Expression):
    """A pattern as a predicate, or `shortestPath(...)` as a value."""

    pattern: Pattern


class PatternComprehension(Expression):
    pattern: Pattern
    where: Expression | None
    projection: Expression


class SubqueryExpression(Expression):
    """`EXISTS { ... }` and its kin. A bare pattern between the braces becomes a MATCH."""

    kind: Literal["EXISTS", "COUNT", "COLLECT"]
    query: Query
