"""The embedded chunk store: SQLite with FTS5."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any

from cypherguard.tools.errors import StoreError
from cypherguard.tools.stores.base import FORMAT_VERSION, Row, check_version
from cypherguard.tools.stores.sql import SqlStore, columns

_FORGET = "INSERT INTO chunk_words (chunk_words, rowid, words) VALUES ('delete', old.number, old.words);"
_LEARN = "INSERT INTO chunk_words (rowid, words) VALUES (new.number, new.words);"
_TABLES = (
    "CREATE TABLE documents (id TEXT PRIMARY KEY, title TEXT, source TEXT, metadata TEXT NOT NULL)",
    # The full-text index refers to rows by number, and VACUUM keeps only numbers that have a column.
    """CREATE TABLE chunks (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, document_id TEXT, "index" INTEGER,
       text TEXT NOT NULL, metadata TEXT NOT NULL, words TEXT NOT NULL)""",
    'CREATE INDEX chunks_by_document ON chunks (document_id, "index")',
    "CREATE VIRTUAL TABLE chunk_words USING fts5 (words, content=chunks, content_rowid=number, tokenize=ascii)",
    f"CREATE TRIGGER chunk_added AFTER INSERT ON chunks BEGIN {_LEARN} END",
    f"CREATE TRIGGER chunk_changed AFTER UPDATE ON chunks BEGIN {_FORGET} {_LEARN} END",
    f"CREATE TRIGGER chunk_removed AFTER DELETE ON chunks BEGIN {_FORGET} END",
    "CREATE TABLE cypherguard_format (version INTEGER NOT NULL)",
    f"INSERT INTO cypherguard_format VALUES ({FORMAT_VERSION})",
)
_IS_SET_UP = "SELECT 1 FROM sqlite_master WHERE name = 'cypherguard_format'"
_SEARCH = f"""
SELECT {columns("chunks")}, -bm25(chunk_words) AS score
FROM chunk_words JOIN chunks ON chunks.number = chunk_words.rowid
WHERE chunk_words MATCH ? ORDER BY score DESC, id LIMIT ?
"""


class SqliteRelationalStore(SqlStore):
    """A store in one file, which is created if need be, or in memory."""

    _PLACEHOLDER = "?"
    _POSITION = "instr"

    def __init__(self, path: str | PathLike[str] = ":memory:") -> None:
        self._path, self._lock = path, threading.Lock()
        with self._guarded():
            self._connection = sqlite3.connect(path, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        try:
            self._set_up()
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _set_up(self) -> None:
        if not self._rows(_IS_SET_UP, ()):
            with self._guarded(), self._connection as connection:
                connection.execute("BEGIN IMMEDIATE")
                if not connection.execute(_IS_SET_UP).fetchone():  # another process may have been quicker
                    for statement in _TABLES:
                        connection.execute(statement)
        check_version(self._rows("SELECT max(version) AS v FROM cypherguard_format", ())[0]["v"], str(self._path))

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise StoreError(f"SQLite ({self._path}): {error}") from error

    def _search(self, terms: Sequence[str], top_k: int) -> list[Row]:
        return self._rows(_SEARCH, [" OR ".join(f'"{term}"' for term in terms), top_k])

    def _rows(self, statement: str, values: Sequence[Any]) -> list[Row]:
        with self._guarded():
            return [dict(row) for row in self._connection.execute(statement, values)]

    def _repeat(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        with self._guarded(), self._connection as connection:
            connection.executemany(statement, rows)
