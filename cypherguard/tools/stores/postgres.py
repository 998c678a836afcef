"""The chunk store on PostgreSQL, through psycopg."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cypherguard.tools.errors import StoreError
from cypherguard.tools.extras import needs_extra
from cypherguard.tools.stores.base import FORMAT_VERSION, Row, check_version
from cypherguard.tools.stores.sql import SqlStore, columns

if TYPE_CHECKING:
    import psycopg

# `true` makes a setting last for one transaction.
_SETTINGS = "SELECT set_config('search_path', quote_ident(%s), true), set_config('statement_timeout', %s, true)"
# The C collation sorts by code point, as the other engines do.
_TABLES = f"""
CREATE TABLE documents (
    id text COLLATE "C" PRIMARY KEY, title text COLLATE "C", source text COLLATE "C", metadata text NOT NULL);
CREATE TABLE chunks (
    id text COLLATE "C" PRIMARY KEY, document_id text COLLATE "C", "index" bigint, text text COLLATE "C" NOT NULL,
    metadata text NOT NULL, words text NOT NULL,
    lexemes tsvector GENERATED ALWAYS AS (to_tsvector('simple', words)) STORED);
CREATE INDEX ON chunks (document_id, "index");
CREATE INDEX ON chunks USING gin (lexemes);
CREATE TABLE cypherguard_format (version integer NOT NULL);
INSERT INTO cypherguard_format VALUES ({FORMAT_VERSION});
"""
# ts_rank knows nothing of how rare a word is, so "the" would count as much as a name. The weight is BM25's.
_SEARCH = f"""
WITH terms AS MATERIALIZED (
    SELECT term, ln(1 + ((SELECT count(*) FROM chunks) - holders + 0.5) / (holders + 0.5))::float8 AS weight
    FROM unnest(%s::text[]) AS word, plainto_tsquery('simple', word) AS term,
         LATERAL (SELECT count(*) AS holders FROM chunks WHERE lexemes @@ term) AS counted)
SELECT {columns("chunks")}, sum(weight * ts_rank(lexemes, term, 1)) AS score
FROM terms JOIN chunks ON lexemes @@ term GROUP BY id ORDER BY score DESC, id LIMIT %s
"""


class PostgresRelationalStore(SqlStore):
    """A store in a schema of its own, which is created if need be. `dsn` is a libpq URI or connection string.

    It keeps no state in the session, since a pooler such as PgBouncer gives each transaction whichever one is free.
    """

    _PLACEHOLDER = "%s"
    _POSITION = "strpos"

    def __init__(self, dsn: str, *, schema: str = "cypherguard", timeout: float = 30) -> None:
        self._dsn, self._schema, self._timeout = dsn, schema, timeout
        self._lock = threading.Lock()
        self._connection: psycopg.Connection[Row] | None = None
        with needs_extra("postgres"):
            from psycopg.sql import SQL, Identifier
        try:
            with self._transaction() as connection:
                connection.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [schema])
                if not connection.execute("SELECT 1 WHERE to_regclass('cypherguard_format') IS NOT NULL").rowcount:
                    # IF NOT EXISTS would demand the right to create schemas even where this one exists.
                    if not connection.execute("SELECT 1 WHERE current_schema() IS NOT NULL").rowcount:
                        connection.execute(SQL("CREATE SCHEMA {}").format(Identifier(schema)))
                    connection.execute(_TABLES)
            check_version(self._rows("SELECT max(version) AS v FROM cypherguard_format", ())[0]["v"], schema)
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()

    @contextmanager
    def _transaction(self) -> Iterator[psycopg.Connection[Row]]:
        import psycopg

        with self._lock:
            try:
                if self._connection is None or self._connection.closed:
                    self._connection = self._connect()
                with self._connection.transaction():
                    self._connection.execute(_SETTINGS, [self._schema, str(math.ceil(self._timeout * 1000))])
                    yield self._connection
            except psycopg.Error as error:
                raise StoreError(f"PostgreSQL: {str(error).strip()}") from error

    def _connect(self) -> psycopg.Connection[Row]:
        import psycopg
        from psycopg.rows import dict_row

        try:
            psycopg.conninfo.conninfo_to_dict(self._dsn)
        except psycopg.Error:
            # libpq's own message quotes the string, password and all.
            raise StoreError("PostgreSQL: dsn is neither a postgresql:// URI nor key=value pairs") from None
        return psycopg.connect(
            self._dsn,
            autocommit=True,
            prepare_threshold=None,
            row_factory=dict_row,
            connect_timeout=math.ceil(self._timeout),
            client_encoding="utf8",
        )

    def _search(self, terms: Sequence[str], top_k: int) -> list[Row]:
        return self._rows(_SEARCH, [list(terms), top_k])

    def _rows(self, statement: str, values: Sequence[Any]) -> list[Row]:
        with self._transaction() as connection:
            return connection.execute(statement, values).fetchall()

    def _repeat(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        with self._transaction() as connection, connection.cursor() as cursor:
            cursor.executemany(statement, rows)
