"""Which clauses hand rows to the caller, and how many."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cypherguard.analysis.constants import Parameters, constant_integer
from cypherguard.analysis.facts import Facts
from cypherguard.syntax import nodes as n

_ROW_FOR_ROW = frozenset({n.Let, n.Filter, n.Use, n.Create, n.Set, n.Remove, n.Delete, n.Foreach, n.Finish})
_SAME_IN_EVERY_ROW = frozenset(
    {n.StringLiteral, n.IntegerLiteral, n.FloatLiteral, n.BooleanLiteral, n.NullLiteral, n.Parameter}
)


class Exit(NamedTuple):
    """The last clause of a branch. `repeated` means that it runs once for each of many rows, LIMIT and all."""

    clause: n.Clause
    one_row: bool
    repeated: bool = False


def column_name(item: n.ProjectionItem) -> str | None:
    """The variable that an item binds, if it binds one."""
    if item.alias is not None:
        return item.alias.name
    named = item.expression.subject if type(item.expression) is n.MapProjection else item.expression
    return named.name if type(named) is n.Variable else None


def returns_rows(query: n.Query) -> bool:
    while not isinstance(query, n.SingleQuery):
        if isinstance(query, n.Block):
            query = query.query
        elif isinstance(query, n.Conditional):
            query = query.branches[0].query
        else:
            query = query.steps[-1] if isinstance(query, n.Next) else query.branches[0]  # type: ignore[attr-defined]
    return type(query.clauses[-1]) is n.Return


class RowCounter:
    """Proves that a query returns at most one row. Whatever it does not know returns many."""

    def __init__(self, facts: Facts, parameters: Parameters | None) -> None:
        self.facts = facts
        self.parameters = parameters

    def exits(self, query: n.Query, one_row: bool = True, repeated: bool = False) -> Iterator[Exit]:
        """Every way out of `query`, given whether one row goes in."""
        if isinstance(query, n.SingleQuery):
            yield Exit(query.clauses[-1], self._ends_in_one(query, one_row) and not repeated, repeated)
        elif isinstance(query, n.Block):
            yield from self.exits(query.query, one_row, repeated)
        elif isinstance(query, n.Union):
            for branch in query.branches:
                yield from self.exits(branch, one_row, repeated)
        elif isinstance(query, n.Conditional):
            for body in (*(branch.query for branch in query.branches), query.default):
                yield from self.exits(body, True, repeated or not one_row) if body else ()
        elif isinstance(query, n.Next):
            for step in query.steps[:-1]:
                one_row = self._returns_one(step, one_row)
            yield from self.exits(query.steps[-1], one_row, repeated)

    def _returns_one(self, query: n.Query, one_row: bool) -> bool:
        """Branches of a WHEN exclude each other. Those of a UNION add up."""
        exits = list(self.exits(query, one_row))
        plain = isinstance(query, n.Conditional) and len(exits) == len(query.branches) + bool(query.default)
        return (plain or len(exits) == 1) and all(way.one_row for way in exits)

    def _ends_in_one(self, query: n.SingleQuery, one_row: bool) -> bool:
        constants: set[str | None] = set()  # variables that were bound while there was one row
        for clause in query.clauses:
            if type(clause) is n.Return or type(clause) is n.With:
                one_row = one_row or self._keeps_one(clause) or self._merges_all(clause, constants)
                if clause is not query.clauses[-1]:
                    constants = _constants_after(clause, constants, one_row)
            elif type(clause) is n.Paging:
                one_row = one_row or self._keeps_one(clause)
            elif type(clause) is n.Subquery:
                one_row = one_row and (not returns_rows(clause.query) or self._returns_one(clause.query, True))
            elif type(clause) is n.Unwind:
                one_row = one_row and isinstance(clause.source, n.ListLiteral) and len(clause.source.items) <= 1
            elif type(clause) not in _ROW_FOR_ROW:
                one_row = False
        return one_row

    def _keeps_one(self, clause: n.Projection | n.Paging) -> bool:
        return clause.limit is not None and constant_integer(clause.limit, self.parameters) in (0, 1)

    def _merges_all(self, clause: n.Projection, constants: set[str | None]) -> bool:
        keys = [item.expression for item in clause.items if id(item) not in self.facts.aggregating]
        if clause.star or not (clause.distinct or clause.group_by or len(keys) < len(clause.items)):
            return False
        stated = (clause.group_by and clause.group_by.keys) or ()
        # A name after GROUP BY could be a new column, so only literals count there.
        return all(_is_constant(key, constants) for key in keys) and all(_is_constant(key, set()) for key in stated)


def _constants_after(clause: n.Projection, constants: set[str | None], one_row: bool) -> set[str | None]:
    kept = {column_name(item) for item in clause.items if one_row or _is_constant(item.expression, constants)}
    if not clause.star:
        return kept
    constants.difference_update(map(column_name, clause.items))  # in place, or many clauses would take quadratic time
    constants |= kept
    return constants


def _is_constant(value: n.Expression, constants: set[str | None]) -> bool:
    while type(value) is n.Property:
        value = value.subject
    return type(value) in _SAME_IN_EVERY_ROW or (type(value) is n.Variable and value.name in constants)
