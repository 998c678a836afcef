"""Graph patterns and label expressions."""

from __future__ import annotations

from typing import Literal

from cypherguard.syntax.nodes.base import Expression, Node


class Variable(Expression):
    name: str


class LabelExpression(Node):
    """A test of a node's labels or a relationship's type."""


class Label(LabelExpression):
    """A label, or in a relationship pattern a type."""

    name: str


class AnyLabel(LabelExpression):
    """`%`"""


class DynamicLabel(LabelExpression):
    """`$(x)`, `$all(x)` or, with `any_of`, `$any(x)`"""

    expression: Expression
    any_of: bool = False


class LabelNot(LabelExpression):
    operand: LabelExpression


class LabelAnd(LabelExpression):
    """`A&B` or, with `colons`, `A:B`"""

    operands: tuple[LabelExpression, ...]
    colons: bool = False


class LabelOr(LabelExpression):
    """`A|B` or, with `colons`, `A|:B`"""

    operands: tuple[LabelExpression, ...]
    colons: bool = False


class Repetition(Node):
    """The bounds of `*1..3` or `{1,3}`. `upper` is None where there is none."""

    lower: int
    upper: int | None


class NodePattern(Node):
    variable: Variable | None = None
    labels: LabelExpression | None = None
    properties: Expression | None = None
    where: Expression | None = None


class RelationshipPattern(Node):
    """`length` is the `*` inside the brackets; `quantifier` follows the arrow. `out` points to the right."""

    direction: Literal["out", "in", "both"]
    variable: Variable | None = None
    labels: LabelExpression | None = None
    length: Repetition | None = None
    properties: Expression | None = None
    where: Expression | None = None
    quantifier: Repetition | None = None


class Selector(Node):
    """`ANY 2`, `ALL SHORTEST`, `SHORTEST 3 GROUPS` and the like."""

    kind: Literal["ANY", "ALL", "ANY SHORTEST", "ALL SHORTEST", "SHORTEST", "SHORTEST GROUPS"]
    count: Expression | None = None


class Pattern(Node):
    """One path. A relationship always stands between two nodes; other elements may stand side by side."""

    elements: tuple[NodePattern | RelationshipPattern | ParenthesizedPath, ...]
    variable: Variable | None = None
    selector: Selector | None = None
    mode: Literal["WALK", "TRAIL", "ACYCLIC"] | None = None
    shortest: Literal["shortestPath", "allShortestPaths"] | None = None


class ParenthesizedPath(Node):
    """`((a)-->(b) WHERE ...){1,3}`"""

    pattern: Pattern
    where: Expression | None = None
    quantifier: Repetition | None = None
