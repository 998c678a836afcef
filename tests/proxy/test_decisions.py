"""The proxy decides as `guard()` does, seen through the Python driver."""

import importlib

import neo4j
import pytest

from tests.cases import rows
from tests.proxy.adoption import LIBRARIES, REFUSED, corpus_verdicts, roll_out
from tests.weights import needs

ONE = "MATCH (p:Person {id: 7}) RETURN p.name AS name LIMIT 1"


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_the_python_driver_reads_and_cannot_write(proxy, people, scheme):
    tries = []

    def write(tx):
        tries.append(tx.run(ONE).single()["name"])
        tx.run("CREATE (:Note)")

    with proxy.driver(scheme) as driver, driver.session() as session:
        records, summary, _ = driver.execute_query(ONE)
        assert (records[0]["name"], summary.server.address[1]) == ("person7", proxy.port)
        with pytest.raises(neo4j.exceptions.ClientError, match="The query was refused") as refusal:
            session.execute_write(write)
        assert (refusal.value.code, tries) == (REFUSED, ["person7"])
        assert session.run(ONE).value() == ["person7"]
    assert not people.run("MATCH (n:Note) RETURN n")


def test_a_sample_of_the_gate_corpus_gets_the_verdicts_of_guard(people, tmp_path):
    verdicts = corpus_verdicts(list(rows("gate"))[::8], people, tmp_path)
    assert {name: pair for name, pair in verdicts.items() if pair[0] != pair[1]} == {}
    assert 10 < sum(isinstance(pair[0], int) for pair in verdicts.values()) < len(verdicts) - 10


def test_the_plan_rule_applies_within_a_transaction(proxy):
    ruinous = "MATCH (a:Person), (b:Person), (c:Person) WHERE a.age > b.age + c.age RETURN a LIMIT 1"
    with proxy.driver() as driver, pytest.raises(neo4j.exceptions.ClientError, match="CartesianProduct"):
        driver.execute_query(ruinous)


def test_warnings_arrive_as_notifications_unless_they_are_switched_off(proxy):
    query = "MATCH (a:Person {id: 1})-[:KNOWS*]->(b) RETURN b.id LIMIT 1"
    for severity, expected in [("WARNING", 1), ("OFF", 0)]:
        with proxy.driver(notifications_min_severity=severity) as driver:
            statuses = driver.execute_query(query).summary.gql_status_objects
        ours = [each for each in statuses if each.is_notification and "upper bound" in each.status_description]
        assert [(each.raw_severity, each.position.line) for each in ours] == [("WARNING", 1)] * expected


def test_hidden_properties_are_redacted_wherever_they_stand(proxy):
    query = "MATCH p = (a:Person {id: 1})-[r:KNOWS]->(:Person) RETURN a, r, {in: [p]} AS nested LIMIT 1"
    with proxy.driver(auth=("limited", "x")) as driver:
        node, relationship, nested = driver.execute_query(query).records[0]
        elements = [node, relationship, *nested["in"][0].nodes, *nested["in"][0].relationships]
        assert [sorted(each) for each in elements] == [["id", "name"], [], ["id", "name"], ["id", "name"], []]


def test_a_tenant_sees_its_own_nodes_and_nothing_of_the_rewrite(proxy):
    with proxy.driver(auth=("seven", "x")) as driver:
        records, summary, _ = driver.execute_query("MATCH (p:Person) RETURN p.id, p.nope ORDER BY p.id LIMIT 9")
        assert [record[0] for record in records] == [7, 57, 107, 157, 207, 257]
        explained = driver.execute_query("EXPLAIN MATCH (p:Person) RETURN p.id LIMIT 1").summary
        assert explained.plan is None and "tenant" not in f"{summary.metadata} {explained.metadata}"
        with pytest.raises(neo4j.exceptions.ClientError, match="withhold") as failure:
            driver.execute_query("MATCH (p:Person) RETURN date(p.name) LIMIT 1")
        assert "person" not in f"{vars(failure.value)} {failure.value.__cause__}"
    assert (proxy.logged()[-1]["tenant"], proxy.logged()[-1]["verdict"]) == (27, "failed")


def test_observe_mode_runs_everything_and_logs_the_refusal(proxy, people):
    with proxy.driver(auth=("watched", "x"), fetch_size=7) as driver:
        assert len(driver.execute_query("MATCH (p:Person) CREATE (:Note) RETURN p").records) == 300
        with pytest.raises(neo4j.exceptions.CypherSyntaxError):
            driver.execute_query("RETRUN 1")
    written, broken = proxy.logged()[-2:]
    assert (written["mode"], written["verdict"], written["rows"], written["error"]) == ("observe", "refused", 300, None)
    assert (broken["verdict"], broken["error_code"]) == ("refused", "Neo.ClientError.Statement.SyntaxError")
    assert len(people.run("MATCH (n:Note) RETURN n")) == 300


@pytest.mark.parametrize("library", ["vector_store", "hybrid_retriever"])
def test_a_library_is_observed_learned_and_enforced(neo4j_5, tmp_path, library):
    """`python -m tests.proxy.adoption` does the same for LlamaIndex, which is no extra of ours."""
    needs("langchain_neo4j", "neo4j_graphrag")
    application = importlib.import_module(f"tests.proxy.clients.{library}")
    script = roll_out(lambda name, *given: getattr(application, name)(*given), LIBRARIES[library][1], neo4j_5, tmp_path)
    assert "// Not admitted" in script
