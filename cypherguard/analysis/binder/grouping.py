"""What can still be named once DISTINCT or an aggregate has merged rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cypherguard.analysis.binder.state import Binder
from cypherguard.analysis.scopes import Definition, VariableScope
from cypherguard.syntax import children, shown, transform, walk
from cypherguard.syntax import nodes as n
from cypherguard.syntax.errors import quoted

Uses = list[tuple[n.Variable, VariableScope]]


class Known:
    """Expressions whose value is the same throughout a group."""

    def __init__(self, binder: Binder, expressions: Iterable[n.Expression]) -> None:
        self.budget, self.text = binder.budget, binder.facts.text
        self.expressions = list(expressions)
        self.classes = {type(expression) for expression in self.expressions}
        self.spellings = {self.text[expression.start : expression.end] for expression in self.expressions}
        self.trees: set[n.Node] | None = None

    def __call__(self, node: n.Node) -> bool:
        if type(node) not in self.classes:
            return False
        self.budget.spend(5 * (node.end - node.start))
        if self.text[node.start : node.end] in self.spellings:
            return True
        if self.trees is None:
            self.trees = {transform(expression, _lowered) for expression in self.expressions}
        return transform(node, _lowered) in self.trees


def _lowered(node: n.Node) -> n.Node:
    return node.replace(name=tuple(part.lower() for part in node.name)) if isinstance(node, n.FunctionCall) else node


def _uncovered(root: n.Node, suspects: Iterable[n.Node], exempt: Iterable[n.Node], covers: Known) -> Iterator[n.Node]:
    """The suspects that are not in an exempt or a known expression."""
    wanted = {id(suspect) for suspect in suspects}
    skipped = {id(node) for node in exempt}
    pending = [root]
    while pending:
        node = pending.pop()
        if id(node) in skipped or covers(node):
            continue
        if id(node) in wanted:
            yield node
            continue
        inside = children(node)
        if isinstance(node, n.Arithmetic):  # the server sees `a + b` in `a + b + c`
            for count in range(min(len(inside) - 1, 8), 1, -1):
                start = n.Arithmetic(node.operands[:count], node.operators[: count - 1])
                if covers(start):
                    inside = inside[count:]
                    break
        pending += inside[::-1]


def check_grouping(
    binder: Binder,
    clause: n.Projection,
    scope: VariableScope,
    columns: dict[str, Definition],
    items: list[tuple[n.ProjectionItem, list[n.Expression], Uses]],
) -> None:
    """Beside an aggregate, an item may use only the variables and properties that are grouping keys."""
    mixed = [entry for entry in items if entry[1]]
    stated = clause.group_by.keys if clause.group_by else None
    if stated is None and (clause.star or all(item.expression is aggregates[0] for item, aggregates, _ in mixed)):
        return
    plain = [item for item in clause.items if id(item) not in binder.facts.aggregating]
    keys: list[n.Expression] = [item.expression for item in plain]
    if stated is not None:
        # A key may name a new column, though not from inside a pattern on every server.
        both = VariableScope(VariableScope(scope, columns), doubts=columns.__contains__)
        for key in stated:
            binder.expression(key, both)
        aliases = {key.name for key in stated if isinstance(key, n.Variable)}
        keys = [*stated, *(item.expression for item in plain if item.alias and item.alias.name in aliases)]
        whole = Known(binder, keys)
        mixed = [entry for entry in items if not whole(entry[0].expression)]
    simple = Known(binder, (key for key in keys if type(key.subject if type(key) is n.Property else key) is n.Variable))
    for item, aggregates, uses in mixed:
        suspects = [variable for variable, owner in uses if owner is scope and not scope.is_outer(variable.name)]
        for variable in _uncovered(item.expression, suspects, aggregates, simple):
            message = f"{quoted(binder.facts.text, variable)} is used beside an aggregate, but is not a grouping key."
            binder.report(
                variable, "implicit-grouping", message, "Aggregate in a WITH first, then combine the columns."
            )
            break


def projected_by(binder: Binder, clause: n.Projection) -> Known:
    keys = (clause.group_by and clause.group_by.keys) or ()
    return Known(binder, (*(item.expression for item in clause.items), *keys))


def check_after_grouping(
    binder: Binder,
    projected: Known,
    value: n.Expression,
    scope: VariableScope,
    old: list[n.Variable],
    aggregates: list[n.Expression],
    anew: bool,
) -> None:
    """ORDER BY and WHERE may repeat what was projected. With `anew`, they may also hold other aggregates."""
    suspects = [*(variable for variable in old if not scope.is_outer(variable.name)), *aggregates]
    binder.budget.spend(value.end - value.start)
    # In the pattern of a subquery or comprehension, a name that is gone is simply a new variable.
    elements = (
        part for part in walk(value, n.PatternExpression) if isinstance(part, (n.NodePattern, n.RelationshipPattern))
    )
    exempt = [*(element.variable for element in elements if element.variable), *(aggregates if anew else ())]
    for node in _uncovered(value, suspects, exempt, projected):
        if isinstance(node, n.Variable):
            message = f"After DISTINCT or an aggregate, {shown(node.name)} is no longer there."
            binder.report(node, "undefined-variable", message, "Project the value, and use its column.")
        else:
            message = f"The aggregate {quoted(binder.facts.text, node)} is not one of the projected items."
            binder.report(node, "misplaced-aggregate", message, "Project it, and use its column.")
