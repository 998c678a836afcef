"""Statements, queries and their clauses."""

from __future__ import annotations

from typing import ClassVar, Literal

from cypherguard.syntax.nodes.base import Clause, Effect, Expression, Node, Query
from cypherguard.syntax.nodes.patterns import Label, LabelExpression, Pattern, Variable


class Option(Node):
    """`runtime=slotted` after `CYPHER`"""

    key: str
    value: str


class Statement(Node):
    """The root. `mode`, `version` and `options` come from its prefix; `query.start` is where the prefix ends."""

    query: Query
    mode: Literal["EXPLAIN", "PROFILE"] | None = None
    version: int | None = None
    options: tuple[Option, ...] = ()


class SingleQuery(Query):
    clauses: tuple[Clause, ...]


class Union(Query):
    branches: tuple[Query, ...]
    distinct: bool = True


class Next(Query):
    """Each step reads the rows that the one before it returned."""

    steps: tuple[Query, ...]


class When(Node):
    condition: Expression
    query: Query


class Conditional(Query):
    """`WHEN ... THEN ... ELSE ...`"""

    branches: tuple[When, ...]
    default: Query | None = None


class Use(Clause):
    """`graph` is a dotted name, or a call such as `graph.byName(...)`."""

    effect = "use"
    graph: tuple[str, ...] | Expression


class Block(Query):
    """`{ ... }` around a query."""

    query: Query
    use: Use | None = None


class Hint(Node):
    """`USING ...`. `kind` is its words, such as `TEXT INDEX SEEK`, `SCAN` or `JOIN ON`."""

    kind: str
    variables: tuple[Variable, ...]
    label: Label | None = None
    properties: tuple[str, ...] = ()


class Search(Node):
    """`SEARCH n IN (VECTOR INDEX name FOR value LIMIT k) SCORE AS s`"""

    variable: Variable
    kind: Literal["VECTOR", "FULLTEXT"]
    index: str | Expression
    value: Expression
    analyzer: Expression | None
    where: Expression | None
    skip: Expression | None
    limit: Expression
    score: Variable | None = None


class Match(Clause):
    effect = "read"
    patterns: tuple[Pattern, ...]
    where: Expression | None = None
    optional: bool = False
    mode: Literal["REPEATABLE ELEMENTS", "DIFFERENT RELATIONSHIPS"] | None = None
    hints: tuple[Hint, ...] = ()
    search: Search | None = None


class ProjectionItem(Node):
    expression: Expression
    alias: Variable | None = None


class GroupBy(Node):
    """`keys` is empty for `GROUP BY ()` and None for `GROUP BY ALL`."""

    keys: tuple[Expression, ...] | None


class SortItem(Node):
    expression: Expression
    descending: bool = False


class Projection(Clause):
    """What WITH and RETURN share."""

    items: tuple[ProjectionItem, ...] = ()
    star: bool = False
    distinct: bool = False
    group_by: GroupBy | None = None
    order_by: tuple[SortItem, ...] = ()
    skip: Expression | None = None
    limit: Expression | None = None


class With(Projection):
    effect = "read"
    where: Expression | None = None


class Return(Projection):
    effect = "read"


class Paging(Clause):
    """ORDER BY, SKIP and LIMIT as a clause of their own."""

    effect = "read"
    order_by: tuple[SortItem, ...] = ()
    skip: Expression | None = None
    limit: Expression | None = None


class Unwind(Clause):
    """`UNWIND source AS x`, and `FOR x IN source`, which means the same."""

    effect = "read"
    source: Expression
    variable: Variable
    keyword: Literal["UNWIND", "FOR"] = "UNWIND"


class Let(Clause):
    effect = "read"
    items: tuple[ProjectionItem, ...]


class Filter(Clause):
    effect = "read"
    condition: Expression


class Finish(Clause):
    effect = "read"


class YieldItem(Node):
    column: str
    alias: Variable | None = None


class Yield(Node):
    """`items` is empty for `YIELD *`. Only SHOW and TERMINATE can sort and page here."""

    items: tuple[YieldItem, ...] = ()
    order_by: tuple[SortItem, ...] = ()
    skip: Expression | None = None
    limit: Expression | None = None
    where: Expression | None = None


class ProcedureCall(Clause):
    """`arguments` is None without parentheses. What the procedure itself does is the procedure rule's business."""

    effect = "read"
    name: tuple[str, ...]
    arguments: tuple[Expression, ...] | None = None
    yields: Yield | None = None
    optional: bool = False


class InTransactions(Node):
    """`parts` is the whole subclause: its words, its expressions and the variable that receives the status."""

    effect: ClassVar[Effect] = "in-transactions"
    parts: tuple[str | Expression, ...]
    status: Variable | None = None


class Subquery(Clause):
    """`CALL (a, b) { ... }`. `imports` is None without parentheses; `star` is `CALL (*)`."""

    effect = "read"
    query: Query
    imports: tuple[Variable, ...] | None = None
    star: bool = False
    optional: bool = False
    transactions: InTransactions | None = None


class LoadCsv(Clause):
    effect = "load-csv"
    source: Expression
    variable: Variable
    headers: bool = False
    separator: str | None = None


class Create(Clause):
    """CREATE, and INSERT, which means the same."""

    effect = "write"
    patterns: tuple[Pattern, ...]
    keyword: Literal["CREATE", "INSERT"] = "CREATE"


class Assignment(Node):
    """`n.key = value`, `n[key] = value`, `n = map` or, with `merge`, `n += map`"""

    target: Expression
    value: Expression
    merge: bool = False


class LabelUpdate(Node):
    """`n:A:B` in SET or REMOVE"""

    variable: Variable
    labels: tuple[LabelExpression, ...]


class Set(Clause):
    effect = "write"
    items: tuple[Assignment | LabelUpdate, ...]


class Remove(Clause):
    effect = "write"
    items: tuple[Expression | LabelUpdate, ...]


class MergeAction(Node):
    event: Literal["CREATE", "MATCH"]
    update: Set


class Merge(Clause):
    effect = "write"
    pattern: Pattern
    actions: tuple[MergeAction, ...] = ()


class Delete(Clause):
    effect = "write"
    targets: tuple[Expression, ...]
    detach: bool = False


class Foreach(Clause):
    effect = "write"
    variable: Variable
    source: Expression
    clauses: tuple[Clause, ...]
