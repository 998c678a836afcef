"""The queries of one conversation, as context for a model."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cypherguard.database.clients.synchronous import Neo4jDatabase
    from cypherguard.schema import GraphSchema

_LONGEST_FIELD = 1000


@dataclass(frozen=True)
class HistoryEntry:
    cypher: str
    params: dict[str, Any]
    result_count: int | None = None
    error: str | None = None


class QueryHistory:
    """The last `max_entries` queries with their outcomes, oldest first."""

    def __init__(self, max_entries: int = 50) -> None:
        self._entries: deque[HistoryEntry] = deque(maxlen=max_entries)

    def add(
        self,
        cypher: str,
        params: Mapping[str, Any] | None = None,
        result_count: int | None = None,
        error: str | BaseException | None = None,
    ) -> None:
        message = None if error is None else str(error)
        self._entries.append(HistoryEntry(cypher, dict(params or {}), result_count, message))

    def to_context(self) -> str:
        """Text for a prompt. Each query is one line of JSON, so nothing in it can pose as another entry."""
        if not self._entries:
            return "No queries have been run yet."
        lines = (f"{number}. {_line(entry)}" for number, entry in enumerate(self, start=1))
        return "\n".join(["Queries so far, oldest first:", *lines])

    def clear(self) -> None:
        self._entries.clear()

    def __iter__(self) -> Iterator[HistoryEntry]:
        return iter(tuple(self._entries))

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: int) -> HistoryEntry:
        return self._entries[index]


def _line(entry: HistoryEntry) -> str:
    fields = {
        "cypher": _brief(entry.cypher),
        "params": {name: _brief(value) for name, value in entry.params.items()} or None,
        "rows": entry.result_count,
        "error": _brief(entry.error),
    }
    return json.dumps(
        {key: value for key, value in fields.items() if value is not None}, ensure_ascii=False, default=str
    )


def _brief(value: object) -> object:
    """An embedding or a document in a parameter would crowd out the rest of the prompt."""
    return value if len(text := str(value)) <= _LONGEST_FIELD else text[:_LONGEST_FIELD] + "…"


class GraphSession:
    """Runs queries on `db` and remembers them. `schema`, if given, replaces the database's for these queries.

    Leaving the `with` block does not close `db`, and `history` stays readable.
    """

    def __init__(self, db: Neo4jDatabase, schema: GraphSchema | None = None) -> None:
        self.db = db if schema is None else db.with_options(schema=schema)
        self.history = QueryHistory()

    def execute(self, cypher: str, params: Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
        """As `Neo4jDatabase.execute`. Refusals and errors enter the history, and are raised too."""
        try:
            rows = self.db.execute(cypher, params)
        except Exception as error:
            self.history.add(cypher, params, error=error)
            raise
        self.history.add(cypher, params, result_count=len(rows))
        return rows

    def __enter__(self) -> GraphSession:
        return self

    def __exit__(self, *exception: object) -> None:
        return None
