"""Bounded writes on a real server."""

import asyncio
import json

import pytest

from cypherguard import AsyncNeo4jDatabase, Neo4jDatabase, Policy, QueryRejected, Scope, Writes, guard
from cypherguard.cli.main import main
from cypherguard.database import Changes, TooManyChanges
from cypherguard.database.inspection import live_schemas
from tests.writes import crashes, differential

POLICY = Policy(writes=Writes(create={"Memory", "ABOUT"}, delete={"Memory"}, max_changes=10))
MAKE = "UNWIND range(1, $count) AS i CREATE (:Memory)"  # two changes each


def nodes(server):
    return server.run("MATCH (n) RETURN count(n) AS n")[0]["n"]


def test_a_write_past_the_cap_is_rolled_back_and_the_log_has_the_counters(empty, tmp_path):
    db = Neo4jDatabase(driver=empty.driver, policy=POLICY, log=tmp_path / "log")
    assert db.fetch(MAKE, {"count": 5}).changes == Changes(nodes_created=5, labels_added=5)
    with pytest.raises(TooManyChanges, match="12 changes"):
        db.execute(MAKE, {"count": 6})
    assert nodes(empty) == 5
    made, stopped = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert made["changes"] == {"nodes_created": 5, "labels_added": 5}
    assert (stopped["changes"], stopped["error"]) == ({}, "TooManyChanges")


def test_the_cap_holds_for_a_result_that_is_cut_off_and_counts_detached_relationships(empty):
    db = Neo4jDatabase(driver=empty.driver, policy=Policy(writes=POLICY.writes, max_rows=2))
    with pytest.raises(TooManyChanges):
        db.fetch(f"{MAKE} RETURN i", {"count": 2000}, truncate=True)
    empty.run("CREATE (m:Memory) FOREACH (i IN range(1, 10) | CREATE (m)-[:KNOWS]->(m))")
    with pytest.raises(TooManyChanges):
        db.execute("MATCH (m:Memory) DETACH DELETE m")
    assert nodes(empty) == 1


def test_through_guard_the_cap_covers_the_whole_transaction(empty):
    def twice(transaction):
        transaction.run(MAKE, count=3)
        with pytest.raises(TooManyChanges):
            transaction.run(MAKE, count=3)

    with guard(empty.driver, policy=POLICY).session() as session:
        with pytest.raises(TooManyChanges):
            session.execute_write(twice)
        with pytest.raises(TooManyChanges), session.begin_transaction() as transaction:
            twice(transaction)
        with pytest.raises(TooManyChanges):
            session.run(MAKE, count=6)
        assert nodes(empty) == 0
        session.run(MAKE, count=5)
    assert nodes(empty) == 5


@pytest.mark.parametrize("mode", ["enforce", "observe"])
def test_a_preview_changes_nothing(empty, mode):
    db = Neo4jDatabase(driver=empty.driver, policy=POLICY, mode=mode)
    small, large = db.preview(MAKE, {"count": 5}), db.preview(MAKE, {"count": 6})
    assert (small.changes.total, small.warnings) == (10, ())
    assert (large.changes.total, [found.code for found in large.warnings]) == (12, ["too-many-changes"])
    lax = db.with_options(policy=Policy(read_only=False, allow={"in-transactions"}))
    with pytest.raises(QueryRejected, match="cannot be previewed"):
        lax.preview("UNWIND [1] AS i CALL (i) { CREATE () } IN TRANSACTIONS")
    assert nodes(empty) == 0


def test_the_async_client(empty):
    async def work():
        async with AsyncNeo4jDatabase(empty.uri, empty.user, empty.password, policy=POLICY) as db:
            with pytest.raises(TooManyChanges):
                await db.execute(MAKE, {"count": 6})
            return await db.preview(MAKE, {"count": 1})

    assert (asyncio.run(work()).changes.nodes_created, nodes(empty)) == (1, 0)


def test_the_command(empty, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cypherguard.toml").write_text('[policy.writes]\ncreate = ["Memory"]\nmax_changes = 2\n')
    for name, value in empty.environment.items():
        monkeypatch.setenv(name, value)
    assert main(["run", "--dry-run", "CREATE (:Memory)"]) == 0
    assert "Rolled back: nodes created: 1, labels added: 1." in capsys.readouterr().err
    assert main(["run", "CREATE (:Memory {id: 1})"]) == 1
    assert nodes(empty) == 0


def test_a_live_schema_grows_with_the_graph_at_a_bounded_rate(empty, monkeypatch):
    scans, pull = [], live_schemas.pull_schema
    monkeypatch.setattr(live_schemas, "pull_schema", lambda *given: scans.append(1) or pull(*given))
    monkeypatch.setattr(live_schemas, "_RECHECK_SECONDS", 3600)
    db = Neo4jDatabase(driver=empty.driver, schema="live", policy=Policy(read_only=False))
    for _ in range(3):
        db.execute("CREATE (m:Memory {text: 'x'})-[:ABOUT]->(:Topic) RETURN m.text")
    assert (db.load_schema().labels, len(scans)) == ({"Memory", "Topic"}, 2)
    assert [found.code for found in db.preview("CREATE (:Memmory)").warnings] == ["unknown-label"]

    empty.run("CREATE (:Other)")
    assert db.execute("MATCH (o:Other) RETURN count(o) AS n") == [{"n": 1}]
    assert not any(db.explain(f"MATCH (o:Absent{at}) RETURN count(o)") for at in range(5))
    assert len(scans) == 3


def test_a_known_write_is_kept_within_its_tenant(empty):
    policy, query = Policy(writes=Writes(), scope=Scope("tenant")), "CREATE (:Audit {id: $id})"
    Neo4jDatabase(driver=empty.driver, policy=policy, known_queries=[query]).execute(query, {"id": 1}, tenant="a")
    assert empty.run("MATCH (n:Audit) RETURN n.tenant AS tenant") == [{"tenant": "a"}]


def test_the_hits_of_a_search_are_changed_only_within_the_tenant(empty):
    empty.run("CREATE FULLTEXT INDEX words FOR (n:Memory) ON EACH [n.text]")
    empty.run(
        "CREATE (:Memory {id: 1, tenant: 'a', text: 'tent'}), (:Memory {id: 2, tenant: 'b', text: 'tent'}), "
        "(:Memory:Country {id: 3, tenant: 'a', text: 'tent'})"
    )
    empty.run("CALL db.awaitIndexes()")
    policy = Policy(writes=Writes(update={"Memory"}), scope=Scope("tenant", {"Country"}))
    query = "CALL db.index.fulltext.queryNodes('words', 'tent') YIELD node WHERE node:Memory SET node.seen = true"
    Neo4jDatabase(driver=empty.driver, policy=policy).execute(query, tenant="a")
    assert empty.run("MATCH (n {seen: true}) RETURN n.id AS id") == [{"id": 1}]


def test_generated_writes_change_only_what_is_listed(neo4j_any):
    tally = differential.compare(neo4j_any, 160, batch=20)
    assert tally.wrong == []
    assert tally.counts["changed the graph"] > 20


@pytest.mark.parametrize("stage", crashes.STAGES)
def test_a_client_that_dies_leaves_all_of_a_write_or_none(empty, stage):
    assert crashes.written(empty, "client", stage, "fetch") in crashes.STAGES[stage]
