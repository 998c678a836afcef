"""What scoping does to plans and to the plan rule."""

import pytest

from cypherguard import Neo4jDatabase, Policy, scoped
from cypherguard.policy import Scope

# 20 tenants of 200 people. Each knows ten others of the same tenant, and all of t1 know person 1.
PEOPLE = """
UNWIND range(0, 19) AS t CALL (t) {
  UNWIND range(0, 199) AS id CREATE (p:Person {tenant: 't' + t, id: id, name: 't' + t + '-' + id})
  WITH collect(p) AS people UNWIND range(0, 199) AS i UNWIND range(1, 10) AS step
  WITH people[i] AS a, people[(i + step * 7) % 200] AS b CREATE (a)-[:KNOWS]->(b)
}
"""


@pytest.fixture(scope="module")
def tenants(neo4j_any):
    neo4j_any.reset()
    neo4j_any.run(PEOPLE)
    neo4j_any.run("MATCH (a:Person {name: 't1-1'}), (b:Person {tenant: 't1'}) CREATE (a)-[:KNOWS]->(b)")
    neo4j_any.run("UNWIND range(1, 20) AS id CREATE (:Country {id: id}), (:Item {tenant: 't' + id, id: id})")
    neo4j_any.run("UNWIND range(1, 2000) AS id CREATE (:Item {tenant: 't' + id % 20, id: id})")
    neo4j_any.run("CREATE INDEX FOR (p:Person) ON (p.tenant)")
    neo4j_any.run("CREATE INDEX FOR (p:Person) ON (p.name)")
    neo4j_any.run("CREATE INDEX FOR (i:Item) ON (i.tenant, i.id)")
    neo4j_any.run("CALL db.awaitIndexes()")
    neo4j_any.run("CALL db.prepareForReplanning()")
    return neo4j_any


def database(server, shared=(), **fields):
    return Neo4jDatabase(driver=server.driver, policy=Policy(scope=Scope("tenant", shared), **fields))


@pytest.mark.parametrize("hidden", [(), {"Case"}])
@pytest.mark.parametrize("shared", [(), {"Country"}])
@pytest.mark.parametrize(
    ("query", "index"),
    [
        ("MATCH (p:Person) RETURN p.name LIMIT 10", "Person(tenant)"),
        ("MATCH (p:Person) RETURN count(p)", "Person(tenant)"),
        ("MATCH (p:Person {id: 5}) RETURN p.name LIMIT 10", "Person(tenant)"),
        ("MATCH (p:Person)-[:KNOWS]->(f:Person) WHERE p.id = 5 RETURN f.name LIMIT 10", "Person(tenant)"),
        ("MATCH (i:Item {id: 5}) RETURN i LIMIT 10", "Item(tenant, id)"),
    ],
)
def test_a_scoped_lookup_uses_the_index_on_the_scope_property(tenants, query, index, shared, hidden):
    # A scoped database withholds the details of a plan, so the rewritten text is planned without the scope.
    text = scoped(query, Policy(scope=Scope("tenant", shared), hidden_labels=hidden))
    plan = Neo4jDatabase(driver=tenants.driver).assess(text, {Scope.parameter: "t5"}).plan
    assert [each for each in plan.walk() if "IndexSeek" in each.operator and index in each.details], str(plan)


def test_scoping_does_not_make_a_ruinous_query_look_cheap(tenants):
    hops = "MATCH (a:Person)-[:KNOWS]->(b)-[:KNOWS]->(c)-[:KNOWS]->(d)-[:KNOWS]->(e) RETURN sum(e.id)"
    db = database(tenants).for_tenant("t5")
    assert [found.code for found in db.explain(hops).errors] == ["over-budget"]  # two million paths
    assert db.explain("MATCH (a:Person)-[:KNOWS]->(b) RETURN sum(b.id)").ok


def test_an_estimate_does_not_tell_whether_another_tenant_has_a_value(tenants):
    query = "MATCH (:Person {name: $name})-[:KNOWS]->(b)-[:KNOWS]->(c) RETURN count(c)"
    # So small a budget that the start is looked up, whether or not the random sample of degrees met the hub.
    db = database(tenants, max_estimated_rows=2)

    def work(tenant, name):
        return db.assess(query, {"name": name}, tenant=tenant).work

    assert work("t1", "t1-1") > work("t1", "t1-2") > work("t1", "t1-X")
    assert work("t2", "t1-1") == work("t2", "t1-X")


def test_nor_does_the_count_of_a_filter_or_of_a_hidden_label(tenants):
    query = "MATCH (a:Person)-[:KNOWS]->(:Person)-[:KNOWS]->(c:Person) WHERE toLower(a.name) = $name RETURN count(c)"
    scoped_db = database(tenants, max_estimated_rows=2)
    tenants.run("MATCH (a:Person {name: 't1-1'}) SET a:Secret")
    policy = Policy(hidden_labels={"Secret"}, max_estimated_rows=2)
    hiding = Neo4jDatabase(driver=tenants.driver, policy=policy)

    def work(db, name):
        return db.assess(query, {"name": name}).work

    for db in scoped_db.for_tenant("t2"), hiding:
        assert work(db, "t2-1") > work(db, "t1-1") == work(db, "t1-x")
