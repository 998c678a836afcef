"""The queries of one conversation, as context for a model."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cypherguard.database.clients.synchronous import Neo4jDatabase
    from cypherguard.database.results import QueryResult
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
        self._from_session: deque[HistoryEntry] = deque(maxlen=max_entries)  # those that add() has not yet repeated

    def add(
        self,
        cypher: str,
        params: Mapping[str, Any] | None = None,
        result_count: int | None = None,
        error: str | BaseException | None = None,
    ) -> None:
        """Record a query. If a session has recorded the same call already, that entry is updated instead."""
        entry = HistoryEntry(cypher, dict(params or {}), result_count, None if error is None else str(error))
        for earlier in reversed(self._from_session):
            if earlier.cypher == cypher and (not params or earlier.params == entry.params):
                self._from_session.remove(earlier)
                if earlier in self._entries:
                    given: dict[str, Any] = {"result_count": result_count, "error": entry.error}
                    updated = replace(earlier, **{key: value for key, value in given.items() if value is not None})
                    self._entries[-1 - list(reversed(self._entries)).index(earlier)] = updated
                    return
                break
        self._entries.append(entry)

    def record(self, entry: HistoryEntry) -> None:
        """Record a query that a session has run."""
        self._entries.append(entry)
        self._from_session.append(entry)

    def to_context(self) -> str:
        """Text for a prompt. Each query is one line of JSON, so nothing in it can pose as another entry."""
        if not self._entries:
            return "No queries have been run yet."
        lines = (f"{number}. {_line(entry)}" for number, entry in enumerate(self, start=1))
        return "\n".join(["Queries so far, oldest first:", *lines])

    def clear(self) -> None:
        self._entries.clear()
        self._from_session.clear()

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
        return self.fetch(cypher, params).rows

    def fetch(self, cypher: str, params: Mapping[str, Any] | None = None) -> QueryResult:
        """As `execute`, with the warnings and all else that `Neo4jDatabase.fetch` gives."""
        try:
            result = self.db.fetch(cypher, params)
        except Exception as error:
            self.history.record(HistoryEntry(cypher, dict(params or {}), error=str(error)))
            raise
        self.history.record(HistoryEntry(cypher, dict(params or {}), len(result.rows)))
        return result

    def __enter__(self) -> GraphSession:
        return self

    def __exit__(self, *exception: object) -> None:
        return None
