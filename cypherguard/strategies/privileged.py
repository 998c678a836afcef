"""Statements that are neither plain reads nor data writes: each needs an entry in `Policy.allow`."""

from __future__ import annotations

from cypherguard.strategies import projections, reads
from cypherguard.strategies.scope import INT, MAP, STR, Kind, Scope, list_of
from cypherguard.syntax import quote_name

# They name only a file, user, role, database or index called `fuzz`, and no network address.
_COMMANDS = (
    "SHOW INDEXES YIELD name RETURN name LIMIT 1",
    "SHOW PROCEDURES YIELD name, mode AS m ORDER BY name SKIP 1 WHERE m = 'READ' RETURN name LIMIT 5",
    "SHOW TRANSACTIONS YIELD * RETURN count(*) AS open",
    "SHOW SETTINGS 'db.format' YIELD value RETURN value LIMIT 1",
    "TERMINATE TRANSACTIONS 'fuzz-transaction-1' YIELD message RETURN message LIMIT 1",
    "DROP INDEX fuzz IF EXISTS",
    "DROP CONSTRAINT fuzz IF EXISTS",
    "CREATE USER fuzz IF NOT EXISTS SET PASSWORD 'not a secret' CHANGE REQUIRED",
    "ALTER USER fuzz IF EXISTS SET PASSWORD CHANGE NOT REQUIRED",
    "RENAME USER fuzz IF EXISTS TO fuzz2",
    "DROP USER fuzz IF EXISTS",
    "SHOW USERS YIELD user RETURN user LIMIT 1",
    "GRANT ROLE fuzz TO fuzz",
    "GRANT EXECUTE PROCEDURE fuzz.* ON DBMS TO fuzz",
    "DENY READ {*} ON GRAPH fuzz NODES * TO fuzz",
    "REVOKE TRAVERSE ON GRAPH fuzz FROM fuzz",
    "STOP DATABASE fuzz",
    "DROP DATABASE fuzz IF EXISTS",
)
_ON_A_PROPERTY = (
    "CREATE INDEX fuzz IF NOT EXISTS FOR (n:{0}) ON (n.{1})",
    "CREATE FULLTEXT INDEX fuzz FOR (n:{0}) ON EACH [n.{1}]",
    "CREATE CONSTRAINT fuzz FOR (n:{0}) REQUIRE n.{1} IS UNIQUE",
)
_BATCHES = (
    "IN TRANSACTIONS",
    "IN TRANSACTIONS OF 10 ROWS",
    "IN 2 CONCURRENT TRANSACTIONS ON ERROR CONTINUE",
    "IN TRANSACTIONS ON ERROR BREAK REPORT STATUS AS status",
)


def privileged(scope: Scope) -> str:
    return scope.choose.pick((_load, _command, _command, _command, _schema_command, _use, _batches))(scope)


def _command(scope: Scope) -> str:
    return scope.choose.pick(_COMMANDS)


def _schema_command(scope: Scope) -> str:
    keyed = [(label, key) for label in scope.graph.labels for key, _ in scope.properties(Kind("node", label))]
    if not keyed:
        return _command(scope)
    label, key = scope.choose.pick(keyed)
    return scope.choose.pick(_ON_A_PROPERTY).format(quote_name(label), key)


def _load(scope: Scope) -> str:
    choose = scope.choose
    nested, headers = choose.one_in(3), choose.maybe("WITH HEADERS ")
    row = scope.fresh("row")
    load = f"LOAD CSV {headers}FROM 'file:///fuzz.csv' AS {row}" + choose.maybe(" FIELDTERMINATOR ';'", 4)
    if nested:
        return f"RETURN [{scope.fresh()} IN [1] | COUNT {{ {load} RETURN {row} }}] AS {scope.fresh()} LIMIT 1"
    scope.variables[row] = MAP if headers else list_of(STR)
    return f"{load} {reads.single(scope, None, limit=True)}"


def _use(scope: Scope) -> str:
    return f"USE {scope.choose.pick(('fuzz', '`fuzz`'))} {reads.single(scope, None, limit=True)}"


def _batches(scope: Scope) -> str:
    before = reads.clauses(scope)
    call = f"CALL () {{ RETURN 1 AS {scope.bind(INT)} }} {scope.choose.pick(_BATCHES)}"
    ending = projections.return_clause(scope, reads.columns(scope), limit=True)
    return " ".join([*before, call, ending])
