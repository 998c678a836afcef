import asyncio
import json
import tracemalloc

import pytest

from cypherguard import (
    AsyncNeo4jDatabase,
    GraphSchema,
    GraphSession,
    Neo4jDatabase,
    Policy,
    QueryRejected,
    ResultTooLarge,
)
from cypherguard.database import DatabaseUnavailable, QueryFailed, QueryTimeout
from cypherguard.database.pipeline import decisions
from cypherguard.gate import validate
from cypherguard.schema import SchemaText
from tests.database.conftest import load_people
from tests.servers.neo4j import free_port

UNBOUNDED = {"require_limit": False, "max_estimated_rows": 10**15}
SLOW = "MATCH (a:Person), (b:Person), (c:Person), (d:Person) RETURN sum(a.id + b.id + c.id + d.id)"
NAME = "MATCH (p:Person {id: $id}) RETURN p.name AS name LIMIT 1"


@pytest.fixture(scope="module")
def server(neo4j_any):
    return load_people(neo4j_any)


def count(server, label):
    return server.run(f"MATCH (n:{label}) RETURN count(n) AS n")[0]["n"]


def test_the_text_that_was_checked_is_the_text_that_runs(server, connect, sent):
    db = connect(server)
    assert db.execute(NAME, {"id": 7}) == db.run_safely(NAME, {"id": 7}) == [{"name": "person7"}]
    assert sent == [f"EXPLAIN {NAME}", NAME, NAME]


def test_a_refused_query_never_reaches_the_server(server, connect, sent):
    with pytest.raises(QueryRejected):
        connect(server).execute("MATCH (n) DETACH DELETE n")
    assert sent == []


@pytest.mark.parametrize(
    "write", ["CREATE (:Slipped)", "MATCH (p:Person) SET p:Slipped", "CREATE INDEX FOR (s:S) ON s.x"]
)
def test_the_plan_refuses_a_write_that_the_rules_missed(server, connect, monkeypatch, write):
    lax = Policy(read_only=False, allow={"schema"})
    monkeypatch.setattr(decisions, "_validated", lambda _, query, *__: validate(query, policy=lax))
    with pytest.raises(QueryRejected) as refusal:
        connect(server).execute(write)
    assert [finding.code for finding in refusal.value.report.errors] == ["plan-not-permitted"]


def test_the_transaction_refuses_a_write_that_the_plan_missed_too(server, connect, monkeypatch):
    lax = Policy(read_only=False)
    monkeypatch.setattr(decisions, "_validated", lambda _, query, *__: validate(query, policy=lax))
    monkeypatch.setattr("cypherguard.database.plan.findings.unpermitted", lambda *_: ())
    with pytest.raises(QueryFailed) as failure:
        connect(server).execute("CREATE (:Slipped)")
    assert failure.value.code == "Neo.ClientError.Statement.AccessMode"


def test_writes_run_under_a_policy_that_allows_them(server, connect):
    db = connect(server, read_only=False, allow={"in-transactions", "schema", "show"}, require_limit=False)
    db.execute("CREATE (:Note {text: $text})", {"text": "x"})
    db.execute("UNWIND [1, 2] AS i CALL (i) { CREATE (:Note) } IN TRANSACTIONS OF 1 ROWS")
    db.execute("CREATE INDEX notes FOR (n:Note) ON n.text")
    assert count(server, "Note") == 3
    assert {"name": "notes"} in db.execute("SHOW INDEXES YIELD name")


def test_a_write_whose_result_is_too_large_is_undone(server, connect):
    with pytest.raises(ResultTooLarge):
        connect(server, read_only=False, **UNBOUNDED).execute("UNWIND range(1, 200) AS i CREATE (:Undone) RETURN i")
    assert count(server, "Undone") == 0


def test_a_prefix_keeps_its_meaning(server, connect):
    db = connect(server, read_only=False)
    assert db.execute("EXPLAIN CREATE (:Prefixed)") == []
    assert db.explain("PROFILE CREATE (:Prefixed)").ok
    assert count(server, "Prefixed") == 0
    db.execute("PROFILE CREATE (:Prefixed)")
    assert count(server, "Prefixed") == 1


def test_the_server_is_told_the_version_that_was_checked(server, connect):
    assert connect(server, cypher_version=5).fetch(NAME, {"id": 1}).cypher == f"CYPHER 5 {NAME}"


def test_ten_million_rows_are_stopped_with_memory_flat(server, connect):
    db = connect(server, **UNBOUNDED)
    query = "UNWIND range(1, 10000000) AS i RETURN i"
    assert db.explain(query).ok
    tracemalloc.start()
    try:
        with pytest.raises(ResultTooLarge, match="more than 100 rows"):
            db.execute(query)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
    assert len(db.execute("UNWIND range(1, 100) AS i RETURN i")) == 100


def test_the_byte_cap(server, connect):
    db, query = connect(server, max_bytes=100), "MATCH (p:Person) RETURN p.name AS name ORDER BY p.id LIMIT 50"
    with pytest.raises(ResultTooLarge, match="100 bytes"):
        db.execute(query)
    cut = db.fetch(query, truncate=True)
    assert (len(cut.rows), cut.truncated) == (5, True)


@pytest.mark.parametrize(
    ("tail", "rows", "truncated"),
    [
        ("RETURN p.id", 100, True),
        ("RETURN p.id LIMIT 5000", 100, True),
        ("RETURN p.id LIMIT 7", 7, False),
        ("WHERE p.id < 100 RETURN p.id", 100, False),
    ],
)
def test_truncating_adds_a_limit_and_says_when_it_cut(server, connect, tail, rows, truncated):
    result = connect(server).fetch(f"MATCH (p:Person) {tail}", truncate=True)
    assert (result.columns, len(result.rows), result.truncated) == (("p.id",), rows, truncated)


def test_a_timeout_has_its_own_error(server, connect):
    db = connect(server, **UNBOUNDED)
    with pytest.raises(QueryTimeout, match=r"timed out after 0\.5 s") as failure:
        db.with_options(policy=Policy(timeout=0.5, **UNBOUNDED)).execute(SLOW)
    assert "retry" not in str(failure.value).lower()
    assert db.execute(NAME, {"id": 1})


def test_errors_of_the_query_itself(server, connect):
    db = connect(server)
    with pytest.raises(QueryFailed, match="by zero"):
        db.execute("MATCH (p:Person {id: 0}) RETURN 1 / p.id LIMIT 1")
    with pytest.raises(QueryFailed, match="toString"):
        db.execute("RETURN date({year: 20000}) LIMIT 1")
    with pytest.raises(QueryRejected, match="server rejects"):
        db.execute("MATCH (p:Person) USING INDEX p:Person(age) RETURN p LIMIT 1")
    for value in (2**70, object()):
        with pytest.raises(ValueError, match=r"sent|not supported"):
            db.execute(NAME, {"id": value})
    with pytest.raises(DatabaseUnavailable, match="absent"):
        connect(server, {"database": "absent"}).execute(NAME, {"id": 1})


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("date('2024-02-29')", "2024-02-29"),
        ("localtime('01:02:03.000000004')", "01:02:03.000000004"),
        ("time('01:02:03+02:00')", "01:02:03.000000000+02:00"),
        ("localdatetime('2024-02-29T01:02')", "2024-02-29T01:02:00.000000000"),
        ("datetime('2024-02-29T01:02[Europe/Paris]')", "2024-02-29T01:02:00.000000000+01:00[Europe/Paris]"),
        ("duration('P1M2DT3.5S')", "P1M2DT3.5S"),
        ("point({latitude: 1, longitude: 2})", {"srid": 4326, "x": 2.0, "y": 1.0}),
        ("point({x: 1, y: 2, z: 3})", {"srid": 9157, "x": 1.0, "y": 2.0, "z": 3.0}),
        ("{all: [0.0 / 0, 1.0 / 0, -1.0 / 0, null, true]}", {"all": ["NaN", "Infinity", "-Infinity", None, True]}),
        ("$bytes", {"base64": "AP8="}),
    ],
)
def test_values_become_json(server, connect, expression, expected):
    rows = connect(server).execute(f"RETURN {expression} AS value LIMIT 1", {"bytes": b"\0\xff"})
    assert json.loads(json.dumps(rows, allow_nan=False)) == rows == [{"value": expected}]


def test_graph_values_keep_labels_types_and_directions(server, connect):
    [row] = connect(server).execute("MATCH p = (b:Person {id: 1})<-[r:KNOWS]-(a) RETURN a, r, b, p LIMIT 1")
    assert (row["a"]["labels"], row["a"]["properties"]) == (["Person"], {"id": 0, "name": "person0", "age": 20})
    assert (row["r"]["type"], row["r"]["properties"]) == ("KNOWS", {"since": 2000})
    assert (row["r"]["startNodeElementId"], row["r"]["endNodeElementId"]) == (
        row["a"]["elementId"],
        row["b"]["elementId"],
    )
    assert row["p"] == {"nodes": [row["b"], row["a"]], "relationships": [row["r"]]}


def test_a_vector_keeps_its_type(neo4j_latest, connect):
    rows = connect(neo4j_latest).execute("CYPHER 25 RETURN vector([1, 2], 2, INTEGER8) AS v LIMIT 1")
    assert rows == [{"v": {"dtype": "i8", "vector": [1, 2]}}]


def test_the_async_client_decides_alike(server):
    async def use():
        async with AsyncNeo4jDatabase(server.uri, server.user, server.password, schema="live") as db:
            found = await asyncio.gather(*(db.execute(NAME, {"id": number}) for number in range(5)))
            assert found == [[{"name": f"person{number}"}] for number in range(5)]
            assert (await db.fetch("MATCH (p:Person) RETURN p", truncate=True)).truncated
            assert "Person" in (await db.load_schema()).labels
            assert "CartesianProduct" in (await db.plan_cost(SLOW)).operators
            assert not (await db.explain("MATCH (p:Persn) RETURN p LIMIT 1")).ok
            with pytest.raises(QueryRejected):
                await db.cost_gate(SLOW)
            writer = db.with_options(policy=Policy(read_only=False, **UNBOUNDED))
            with pytest.raises(ResultTooLarge):
                await writer.run_safely("MATCH (p:Person) SET p.age = -1 RETURN p")
            assert await db.execute("MATCH (p:Person {age: -1}) RETURN p LIMIT 1") == []

    asyncio.run(use())


def test_a_driver_that_was_given_stays_open(server):
    with Neo4jDatabase(driver=server.driver) as db:
        assert db.execute(NAME, {"id": 1})
    assert server.run("RETURN 1 AS one") == [{"one": 1}]


def test_a_session_remembers_results_and_refusals(server, connect):
    schema = GraphSchema(node_properties={"Person": {"id": "INTEGER", "name": "STRING"}})
    with GraphSession(connect(server), schema) as session:
        session.execute(NAME, {"id": 1})
        with pytest.raises(QueryRejected):
            session.execute("MATCH (p:Persn)\nRETURN p LIMIT 1")
    _, first, second = session.history.to_context().splitlines()
    assert json.loads(first.removeprefix("1. ")) == {"cypher": NAME, "params": {"id": 1}, "rows": 1}
    assert "Persn" in json.loads(second.removeprefix("2. "))["error"]


def test_schema_text_needs_no_server():
    with Neo4jDatabase(f"bolt://127.0.0.1:{free_port()}", schema="live") as db:
        assert db.execute(SchemaText("(:Person)"), {}) == [{"schema": "(:Person)"}]


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"uri": "bolt://neo4j:hunter2@127.0.0.1"},
        {"uri": "hunter2"},
        {"driver": "hunter2"},
        {"uri": "bolt://127.0.0.1", "schema": "schema.json"},
        {"uri": "bolt://127.0.0.1", "plan_ttl": -1},
    ],
)
def test_bad_arguments_are_refused_without_being_repeated(arguments):
    with pytest.raises(ValueError) as failure:
        Neo4jDatabase(**arguments)
    assert "hunter2" not in str(failure.value)
