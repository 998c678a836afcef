"""The SQL that SQLite and PostgreSQL share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from cypherguard.tools.filters import COMPARISONS, Filter
from cypherguard.tools.stores.base import FIELDS, RelationalStore, Row


def columns(table: str) -> str:
    return ", ".join(f'{table}."{field}"' for field in (*FIELDS[table], "metadata"))


class SqlStore(RelationalStore):
    """Builds statements from allow-listed names and placeholders alone."""

    _PLACEHOLDER: ClassVar[str]
    # A function that finds a substring. Unlike LIKE it has no wildcards, and both engines heed letter case.
    _POSITION: ClassVar[str]

    def _select(
        self, table: str, filters: Sequence[Filter], sort_by: str, sort_order: str, limit: int, offset: int
    ) -> list[Row]:
        where = " AND ".join(map(self._condition, filters)) or "TRUE"
        order = f'"{sort_by}" {sort_order} NULLS LAST, id'
        statement = f"SELECT {columns(table)} FROM {table} WHERE {where} ORDER BY {order} LIMIT {limit} OFFSET {offset}"
        return self._rows(statement, [test.value for test in filters])

    def _condition(self, test: Filter) -> str:
        if test.operator in COMPARISONS:
            return f'"{test.property}" {COMPARISONS[test.operator]} {self._PLACEHOLDER}'
        position = f'{self._POSITION}("{test.property}", {self._PLACEHOLDER})'
        return f"{position} > 0" if test.operator == "contains" else f"{position} = 1"

    def _write(self, table: str, rows: Sequence[Row]) -> None:
        names = [f'"{name}"' for name in rows[0]]
        values = ", ".join([self._PLACEHOLDER] * len(names))
        updates = ", ".join(f"{name} = excluded.{name}" for name in names)
        statement = (
            f"INSERT INTO {table} ({', '.join(names)}) VALUES ({values}) ON CONFLICT (id) DO UPDATE SET {updates}"
        )
        self._repeat(statement, [list(row.values()) for row in rows])

    @abstractmethod
    def _rows(self, statement: str, values: Sequence[Any]) -> list[Row]: ...

    @abstractmethod
    def _repeat(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        """Run a statement for every row, in one transaction."""
