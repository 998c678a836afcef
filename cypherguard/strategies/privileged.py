"""Statements that are neither plain reads nor data writes: each needs an entry in `Policy.allow`."""

from __future__ import annotations

from cypherguard.strategies import projections, reads
from cypherguard.strategies.state import INT, MAP, STR, Kind, State, list_of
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


def privileged(state: State) -> str:
    return state.choose.pick((_load, _command, _command, _command, _schema_command, _use, _batches))(state)


def _command(state: State) -> str:
    return state.choose.pick(_COMMANDS)


def _schema_command(state: State) -> str:
    keyed = [(label, key) for label in state.graph.labels for key, _ in state.properties(Kind("node", label))]
    if not keyed:
        return _command(state)
    label, key = state.choose.pick(keyed)
    return state.choose.pick(_ON_A_PROPERTY).format(quote_name(label), key)


def _load(state: State) -> str:
    choose = state.choose
    nested, headers = choose.one_in(3), choose.maybe("WITH HEADERS ")
    row = state.fresh("row")
    load = f"LOAD CSV {headers}FROM 'file:///fuzz.csv' AS {row}" + choose.maybe(" FIELDTERMINATOR ';'", 4)
    if nested:
        return f"RETURN [{state.fresh()} IN [1] | COUNT {{ {load} RETURN {row} }}] AS {state.fresh()} LIMIT 1"
    state.variables[row] = MAP if headers else list_of(STR)
    return f"{load} {reads.single(state, None, limit=True)}"


def _use(state: State) -> str:
    return f"USE {state.choose.pick(('fuzz', '`fuzz`'))} {reads.single(state, None, limit=True)}"


def _batches(state: State) -> str:
    before = reads.clauses(state)
    call = f"CALL () {{ RETURN 1 AS {state.bind(INT)} }} {state.choose.pick(_BATCHES)}"
    ending = projections.return_clause(state, reads.columns(state), limit=True)
    return " ".join([*before, call, ending])
