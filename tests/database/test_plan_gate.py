"""The plan rule on the graph of corpus/plans.json, at a tenth of its size.

The full size takes over a minute to build, so `tox -e long` scores that, with tests/benchmarks/plan_gate.py.
"""

import json
import re
import time

import pytest

from cypherguard import Neo4jDatabase, Policy, QueryRejected
from cypherguard.database.plan.manual import PlanRule
from cypherguard.database.transport.sending import Transport
from tests.outside import ROOT

CORPUS = json.loads((ROOT / "corpus" / "plans.json").read_text(encoding="utf-8"))
TENTHS = {"49999": "4999", "149999": "14999", "150001": "15013", "150000": "15000", "49995": "4995", "100000": "10000"}
BUDGET = 100_000

PAIRS = "MATCH (a)-[:BOUGHT]->(:Product {%s})<-[:BOUGHT]-(b) RETURN a.age, b.age, count(*) AS n ORDER BY n LIMIT 9"
ALSO_BOUGHT = "MATCH (a)-[:BOUGHT]->(x:Product)<-[:BOUGHT]-(b) WHERE %s RETURN sum(a.age * b.age)"
SCAN_AGAIN = "MATCH (b:Product) WHERE b.title CONTAINS a.email"

CHEAP = [
    "MATCH (a:Person)-[:KNOWS]->(b:Person)-[:KNOWS]->(c:Person) RETURN a.name, c.name LIMIT 10",
    "MATCH (a:Person)-[:KNOWS]->()-[:KNOWS]->(c) WHERE a.email CONTAINS '7' RETURN c.name LIMIT 10",
    "MATCH (a:Person) WITH a LIMIT 5 MATCH (a)-[:KNOWS*1..3]-(b) WHERE b.age > 80 RETURN b.name LIMIT 10",
    "MATCH (a:Person) WITH a ORDER BY a.age LIMIT 5 MATCH (a)-[:KNOWS*1..3]-(b) WHERE b.age > 80 RETURN b LIMIT 10",
    "MATCH (:Person {id: 42})-[:KNOWS*]->(f:Person) RETURN f.name LIMIT 10",
    "MATCH (:Person {id: 42})-[:KNOWS*]->(f) RETURN count(DISTINCT f)",
    "MATCH (:Person {id: 42})-[:BOUGHT]->()<-[:BOUGHT]-(o)-[:BOUGHT]->(x) RETURN x.title, count(*) LIMIT 10",
    "MATCH (:Person {id: 42})-[*1..2]-(x) RETURN count(x)",
    PAIRS % "id: 777",
    PAIRS % "title: 'product777'",
    "MATCH (p:Person) WHERE NOT (p)-[:BOUGHT]->() RETURN p.name LIMIT 10",
    "MATCH (p:Person {id: 1}) WHERE exists((p)-[:KNOWS]->({age: 30})) RETURN p.name LIMIT 10",
    "MATCH (p:Person) RETURN p.name, [(p)-[:KNOWS]->(f) | f.name][0..2] AS friends LIMIT 10",
    "MATCH (p:Person) RETURN CASE WHEN p.age > 9 THEN COUNT { (p)-[:KNOWS]->(f) WHERE f.age > 9 } END AS n LIMIT 10",
    "MATCH (p:Person)-[:KNOWS]->(f) RETURN p.name, collect(f) LIMIT 1",
    "MATCH (p:Person) RETURN collect(p)[..10] AS some, size(collect(p)) AS n",
    "MATCH (c:City) WITH collect(c) AS cs UNWIND cs AS a UNWIND cs AS b RETURN count(*)",
    "MATCH (p:Person) RETURN p.name SKIP 1000 LIMIT 10",
    "UNWIND range(1, 1000000000) AS i RETURN i LIMIT 10",
    "UNWIND range(0, 1000000000, 100000000) AS i RETURN sum(i)",
    "RETURN reduce(s = '', i IN range(1, 100) | s + toString(i)) AS s",
    "MATCH p = (:Person {id: 1})-[:KNOWS*1..3]->() RETURN [n IN nodes(p) | n.name] AS names LIMIT 10",
    "MATCH (p:Person)-[:KNOWS*1..4]-(f) WHERE 10 <= p.id < 20 RETURN count(f)",
    "MATCH (p:Person)-[:KNOWS*1..4]-(f) WHERE p.name STARTS WITH 'person1234' RETURN count(f)",
    "UNWIND [777, 778] AS i " + PAIRS % "id: i",
    "MATCH (c:City)<-[:LIVES_IN]-(p) WITH c, count(p) AS n MATCH (c)<-[:LIVES_IN]-(q) RETURN sum(n * q.age)",
    ALSO_BOUGHT % "toLower(x.title) = toLower('Product777')",
    ALSO_BOUGHT % "x.title =~ '(?i)PRODUCT777'",
    ALSO_BOUGHT % "any(word IN ['uct777', 'uct778'] WHERE x.title ENDS WITH word)",
    "CALL db.index.fulltext.queryNodes('titles', 'product777') YIELD node AS x " + ALSO_BOUGHT % "true",
    "MATCH (p:Person) UNWIND labels(p) + keys(p) AS name RETURN name, count(*)",
    "MATCH (c:City) UNWIND c.rain AS day RETURN sum(day)",
    "MATCH (p:Person) WHERE p.email =~ '(?i).*7@example.*' RETURN count(p)",
    "MATCH (p:Person {id: 1})-[:BOUGHT]->()<-[:BOUGHT]-(o)-[:KNOWS]->()-[:KNOWS]->()-[:KNOWS]->()-[:BOUGHT]->(x) "
    "WHERE NOT (p)-[:BOUGHT]->(x) RETURN x.title LIMIT 10",
    "MATCH (:Person)-[:LIVES_IN]->(c) WITH DISTINCT c MATCH (c)<-[:LIVES_IN]-(q) RETURN sum(q.age)",
]
RUINOUS = [
    "MATCH (a:Person), (b:Product), (c:Person) WHERE c.id = -1 - a.age - b.price RETURN a LIMIT 1",
    "MATCH (a:Person), (b:Product) UNWIND [x IN [1] WHERE a.age > b.price + 999] AS y RETURN y LIMIT 1",
    "MATCH (:Person {id: 1}) ((a)-[:KNOWS]-(b) WHERE a.age <= b.age + 5){200,300} (c) RETURN c LIMIT 1",
    "MATCH (a:Person), (c:City) WHERE a.id >= 0 RETURN sum(a.age * c.id)",
    "UNWIND [0, 1] AS i " + PAIRS % "id: i",
    "MATCH (a:Person)-[:BOUGHT]->(x) WITH a, count(x) AS n MATCH (a)-[:KNOWS*1..3]-(f) RETURN count(f)",
    "MATCH (a:Person), (b:Product) WHERE a.email CONTAINS b.title WITH a LIMIT 1 RETURN count(a)",
    "CALL () { MATCH (a:Person), (b:Product) WHERE a.email CONTAINS b.title RETURN a LIMIT 1 } RETURN a LIMIT 1",
    "RETURN 1 AS x LIMIT 1 UNION MATCH (a:Person), (b:Person) WHERE a.age > b.age + 99 RETURN 2 AS x LIMIT 1",
    "MATCH (a:Person), (b:Person) WHERE a.age > b.age + 99 LIMIT 1 RETURN count(*)",
    "MATCH (a:Person), (b:Person) WHERE a.age > b.age + 99 RETURN a.name ORDER BY a.name LIMIT 1",
    "MATCH (a:Person), (b:Person) RETURN DISTINCT a.age > 200, b.age > 200 LIMIT 5",
    f"MATCH (a:Person) WITH a LIMIT 100 CALL (a) {{ {SCAN_AGAIN} RETURN b LIMIT 1 }} RETURN count(*)",
    f"MATCH (a:Person) WITH a LIMIT 100 WHERE EXISTS {{ {SCAN_AGAIN} }} RETURN count(*)",
    f"MATCH (a:Person) RETURN sum(CASE WHEN a.age > 9 THEN COUNT {{ {SCAN_AGAIN} }} END)",
    f"MATCH (a:Person {{id: 1}}) RETURN size([i IN range(1, 9000) WHERE EXISTS {{ {SCAN_AGAIN} + i }}]) LIMIT 1",
    "MATCH (:Person {id: 1})-[:KNOWS*]->(c:City) RETURN c LIMIT 1",
    "MATCH (:Person {id: 1})-[:KNOWS*]-(:Person {id: 2}) RETURN count(*)",
    "MATCH (:Person {id: 1}) ((a)-[:KNOWS]->(b)-[:KNOWS]->(c) WHERE a.age <> c.age){1,9} () RETURN count(*)",
    PAIRS % "title: 'product0'",
    "MATCH (:City {id: 0})<-[:LIVES_IN]-(p)-[:KNOWS*1..3]-(f) RETURN count(*)",
    "MATCH (p:Person) WITH collect(p.id) AS ids UNWIND ids AS a UNWIND ids AS b RETURN count(*)",
    "MATCH (p:Person) RETURN sum(size([i IN range(1, 9000) WHERE i % p.age = 0]))",
    "MATCH (p:Person) WITH count(*) AS n UNWIND range(1, n * n) AS i RETURN sum(i)",
    "UNWIND range(1, 1000) AS a UNWIND range(1, 1000) AS b UNWIND range(1, 1000) AS c RETURN count(*)",
    "UNWIND range(1, toInteger('1000000000')) AS i WITH i WHERE i < 0 RETURN i LIMIT 1",
    "WITH {n: 10 ^ 9} AS m UNWIND range(1, toInteger(m.n)) AS i RETURN sum(i)",
    "RETURN size(reduce(s = [1], i IN range(1, 40) | s + s)) AS n",
    "RETURN size(reduce(s = 'ab', i IN range(1, 40) | s + s)) AS n",
    "UNWIND range(1, 1000000000) AS i RETURN i SKIP 900000000 LIMIT 1",
    ALSO_BOUGHT % "toLower(x.title) = toLower('Product0')",
    ALSO_BOUGHT % "x.title CONTAINS 'pro' AND x.title CONTAINS 'duct' AND x.title CONTAINS 'od'",
    "CALL db.index.fulltext.queryNodes('titles', 'product*') YIELD node AS x MATCH (c:City) RETURN sum(x.id * c.id)",
    "MATCH (c:City) UNWIND c.rain AS a UNWIND c.rain AS b RETURN sum(a * b)",
    "MATCH (p:Person {id: 9000}) UNWIND range(1, p.id) AS a UNWIND range(1, p.id) AS b RETURN sum(a * b)",
    "MATCH (p:Person {id: 1}) RETURN size(reduce(s = p.email, i IN range(1, 27) | s + s)) LIMIT 1",
    "MATCH (p:Person) WITH collect(p.email + p.email) AS texts RETURN size(reduce(s = '', t IN texts | s + t + t + t))",
    "MATCH (p:Person) WHERE p.email =~ '(.*)(.*)(.*)(.*)(.*)!' RETURN count(p)",
    "MATCH (a)-[:BOUGHT]->(x:Product)<-[:BOUGHT]-(b) USING JOIN ON x WHERE x.title = 'product0' RETURN count(b)",
    "MATCH (a)-[:LIVES_IN]->(c:City)<-[:VISITED]-(b) WHERE toLower(c.name) = 'city0' RETURN sum(a.age * b.age)",
    "MATCH (:Person {id: 3})-[:LIVES_IN]->()<-[:VISITED]-()-[:KNOWS*1..4]-(f) RETURN sum(f.age)",
    "MATCH (x:Product) WITH x ORDER BY COUNT { (x)<-[:BOUGHT]-() } DESC LIMIT 1 " + ALSO_BOUGHT % "true",
]


@pytest.fixture(scope="module")
def graph(neo4j_latest):
    neo4j_latest.reset()
    for statement in CORPUS["setup"]:
        neo4j_latest.run(re.sub(r"\d+", lambda number: TENTHS.get(number[0], number[0]), statement))
    neo4j_latest.run("MATCH (c:City) SET c.rain = range(1, 365)")
    neo4j_latest.run("MATCH (p:Person)-[:LIVES_IN]->(c) WHERE p.id < 1500 CREATE (p)-[:VISITED]->(c)")
    neo4j_latest.run("CREATE FULLTEXT INDEX titles FOR (x:Product) ON EACH [x.title]")
    neo4j_latest.run("CALL db.awaitIndexes()")
    return neo4j_latest


@pytest.fixture(scope="module")
def db(graph):
    return Neo4jDatabase(driver=graph.driver, policy=Policy(max_estimated_rows=BUDGET, require_limit=False))


def codes(report):
    found = [finding.code for finding in report.errors]
    assert {finding.code for finding in report.errors if finding.rule == "plan"} <= set(PlanRule.codes)
    return found


@pytest.mark.parametrize("share", [1, 0.1], ids=["the default budget", "the default budget, scaled as the graph is"])
def test_the_corpus(graph, connect, share):
    db = connect(graph, max_estimated_rows=round(Policy().max_estimated_rows * share))
    verdicts = [(case, db.explain(case["query"]).ok) for case in CORPUS["cases"]]
    misjudged = [case["name"] for case, ok in verdicts if ok != (case["class"] == "cheap")]
    assert misjudged == ([] if share == 1 else ["count_store_rel"])


@pytest.mark.parametrize("query", CHEAP)
def test_cheap_queries_pass(db, query):
    assert db.explain(query).errors == ()


@pytest.mark.parametrize("query", RUINOUS)
def test_ruinous_queries_are_refused(db, query):
    assert codes(db.explain(query)) in (["over-budget"], ["forbidden-operator"])


def test_a_finding_names_the_operator_its_estimate_and_a_remedy(db):
    with pytest.raises(QueryRejected) as refusal:
        db.cost_gate("MATCH (a:Person), (b:Product) WHERE a.email CONTAINS b.title RETURN a.name LIMIT 1")
    [finding] = refusal.value.report.errors
    assert (finding.rule, finding.code) == ("plan", "forbidden-operator")
    assert "CartesianProduct accounts for 75,000,000" in finding.message
    assert "Join the patterns" in finding.hint


def test_what_cannot_be_estimated_is_refused(db):
    subqueries = ", ".join(f"COUNT {{ (p)-[:KNOWS]->({{age: {age}}}) }}" for age in range(41))
    query = f"MATCH (p:Person {{id: 1}}) RETURN [x IN [1] | [{subqueries}]] AS counts"
    assert codes(db.explain(query)) == ["unknown-cost"]
    assert codes(db.explain(" UNION ALL ".join(["RETURN 1 AS x"] * 400))) == ["unknown-cost"]


def test_plan_cost_is_the_planners_plain_sum(db):
    total, operators = db.plan_cost("MATCH (p:Person) RETURN p")
    assert (total, operators) == (30_000, {"ProduceResults", "NodeByLabelScan"})


@pytest.mark.parametrize("query", ["MATCH (n) RETURN n LIMIT 25", "MATCH (a:City), (b:City) RETURN a, b LIMIT 1"])
def test_a_strict_policy_has_no_exceptions(db, query):
    assert codes(db.with_options(policy=Policy(strict_plan=True)).explain(query)) == ["forbidden-operator"]
    assert db.with_options(policy=Policy(strict_plan=True, forbidden_operators={"Expand"})).explain(query).ok


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (p:Person) RETURN collect(p)",
        "MATCH (p:Person) WITH collect(p {.*}) AS people RETURN {people: people} AS everything",
        "RETURN COLLECT { MATCH (p:Person) RETURN p } AS people",
        "RETURN range(1, 10000000) AS numbers",
    ],
)
def test_a_huge_list_is_refused_before_it_is_built(db, sent, query):
    with pytest.raises(QueryRejected) as refusal:
        db.execute(query)
    assert codes(refusal.value.report) == ["huge-result"]
    assert query not in sent


@pytest.mark.parametrize(
    ("query", "cheap", "ruinous"),
    [
        ("UNWIND range(1, $x) AS i RETURN sum(i)", 10, 10**9),
        ("UNWIND range(1, $x.to) AS i RETURN sum(i)", {"to": 10}, {"to": 10**9}),
        ("UNWIND $x AS a UNWIND $x AS b RETURN count(*)", [1, 2], [*range(999)]),
        ("MATCH (a:Person), (b:Person) RETURN a.name SKIP $x LIMIT 1", 10, 10**8),
        ("MATCH (a:Person) WITH a LIMIT $x MATCH (b:City) RETURN count(*)", 10, 10_000),
        (PAIRS % "id: $x", 777, 0),
        (ALSO_BOUGHT % "toLower(x.title) = $x", "product7", "product0"),
        ("MATCH (p:Person) WHERE p.email =~ $x RETURN count(p)", "person.*@example.org!!", "(.*)(.*)(.*)(.*)(.*)!!"),
        ("MATCH (p:Person)-[:KNOWS*1..3]-(f) WHERE p.id < $x RETURN count(f)", 5, 9000),
    ],
)
def test_a_cached_verdict_is_not_used_for_a_costlier_parameter(db, query, cheap, ruinous):
    assert [db.explain(query, {"x": value}).ok for value in (cheap, ruinous) * 2] == [True, False] * 2


def test_a_verdict_is_cached_across_values_that_cost_the_same(db, sent):
    query = "MATCH (p:Person {id: $id})-[:KNOWS]->(f) RETURN f.name LIMIT 7"
    db.execute(query, {"id": 1})
    sent.clear()
    db.execute(query, {"id": 2})
    assert sent == [query]


def test_a_verdict_belongs_to_one_policy(db):
    query = "MATCH (p:Person) RETURN max(p.age)"
    assert db.explain(query).ok
    assert codes(db.with_options(policy=Policy(max_estimated_rows=10)).explain(query)) == ["over-budget"]


def test_a_verdict_expires(graph, connect, sent):
    db = connect(graph, {"plan_ttl": 0.01})
    db.explain("MATCH (c:City) RETURN c LIMIT 1")
    time.sleep(0.02)
    db.explain("MATCH (c:City) RETURN c LIMIT 1")
    assert sent == ["EXPLAIN MATCH (c:City) RETURN c LIMIT 1"] * 2


@pytest.mark.parametrize("prefix", ["EXPLAIN ", "PROFILE ", "CYPHER 25 ", "/* x */ profile CYPHER 5 planner=dp\n"])
def test_a_prefix_changes_nothing_and_runs_nothing(db, sent, prefix):
    with pytest.raises(QueryRejected):
        db.execute(prefix + "MATCH (a:Person), (b:Person) WHERE a.age > b.age + 99 RETURN a LIMIT 1")
    assert sent and all(text.startswith("EXPLAIN ") and "profile" not in text.lower() for text in sent)


def test_nothing_is_counted_for_a_query_that_fits_at_its_worst(db, sent):
    assert db.explain("MATCH (c:City) WHERE toLower(c.name) = 'city7' RETURN c.id ORDER BY c.id LIMIT 3").ok
    assert [text.split()[0] for text in sent] == ["EXPLAIN"]


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (p:Person) WHERE p.age = 30 RETURN p LIMIT 1",
        "MATCH (n) WHERE n.age = 30 RETURN n LIMIT 3",
        "MATCH (p:Person) RETURN DISTINCT p.age LIMIT 3",
        "MATCH ()-[r:BOUGHT]->() WHERE r.qty = 3 RETURN r LIMIT 3",
        "MATCH (:City {id: 5})<-[:LIVES_IN]-(p) WHERE p.age > 30 RETURN p LIMIT 3",
    ],
)
def test_one_plan_tells_as_much_as_two_of_a_simple_query_with_a_limit(db, sent, query):
    work = db.assess(query).work
    assert sum(text.startswith("EXPLAIN ") for text in sent) == 1
    assert work == pytest.approx(db.assess(query.partition(" LIMIT")[0]).work, rel=0.05)


def test_a_profile_saves_the_sample_of_stored_lists(graph, connect, sent):
    db = connect(graph, {"schema": "live", "check_values": True})
    assert codes(db.explain("MATCH (c:City) UNWIND c.rain AS a UNWIND c.rain AS b RETURN sum(a * b)")) == [
        "over-budget"
    ]
    assert not [text for text in sent if "AS characters" in text]


def test_a_costly_condition_is_not_run_to_be_counted(db, sent):
    for condition in "size(range(1, x.id * 99999)) = 1", "x.title =~ '(.*)(.*)(.*)(.*)(.*)(.*)(.*)!'":
        assert not db.explain(ALSO_BOUGHT % condition).ok
    assert not [text for text in sent if ("99999" in text or "=~" in text) and not text.startswith("EXPLAIN ")]


def test_counts_and_samples_go_to_the_graph_that_the_query_uses(graph, connect, sent):
    db = connect(graph, max_estimated_rows=BUDGET, allow={"use"})
    assert db.explain("USE neo4j " + ALSO_BOUGHT % "toLower(x.title) = 'product777'").ok
    own = [text for text in sent if not text.startswith("EXPLAIN ")]
    assert len(own) >= 3 and all(text.startswith("USE `neo4j` ") for text in own)


def test_advice_says_when_it_changes_the_answer(db):
    [finding] = db.explain(ALSO_BOUGHT % "true").errors
    assert "an earlier LIMIT also cost less, but change the answer" in finding.hint


def reshape(monkeypatch, change):
    """Stands in for the editions that cannot be run here: `change` edits each operator of the server's own plans."""
    send = Transport.send

    def edit(operator):
        change(operator)
        for child in operator.get("children", ()):
            edit(child)

    def edited(transport, request):
        reply = yield from send(transport, request)
        if reply.summary.plan:
            edit(reply.summary.plan)
        return reply

    monkeypatch.setattr(Transport, "send", edited)


def without_estimates(operator):
    del operator["args"]["EstimatedRows"]


def with_a_new_operator(operator):
    operator["operatorType"] = operator["operatorType"].replace("Filter", "SieveOnShards")


def with_joint_seeks(operator):
    if operator["operatorType"].startswith("CartesianProduct"):
        seeks = operator.pop("children")
        assert all("IndexSeek" in seek["operatorType"] for seek in seeks)
        operator["operatorType"] = "MultiNodeIndexSeek@neo4j"
        operator["args"]["Details"] = ", ".join(seek["args"]["Details"] for seek in seeks)


@pytest.mark.parametrize("change", [without_estimates, with_a_new_operator])
def test_a_plan_that_cannot_be_read_has_an_unknown_cost(graph, connect, monkeypatch, change):
    reshape(monkeypatch, change)
    query = "MATCH (c:City) WHERE c.name = 'city7' RETURN c.id AS id LIMIT 1"
    assessment = connect(graph).assess(query)
    assert (codes(assessment.report), assessment.work) == (["unknown-cost"], None)
    lenient = connect(graph, severity={"unknown-cost": "warning"})
    assert [found.code for found in lenient.explain(query).warnings] == ["unknown-cost"]
    assert lenient.execute(query) == [{"id": 7}]


def test_an_unknown_operator_hides_no_product_below_a_limit(graph, connect, monkeypatch):
    reshape(monkeypatch, with_a_new_operator)
    lenient = connect(graph, severity={"unknown-cost": "warning"})
    query = "MATCH (a:Person), (b:Product) WHERE a.email CONTAINS b.title RETURN a.name LIMIT 1"
    assert codes(lenient.explain(query)) == ["forbidden-operator"]


@pytest.mark.parametrize(("first", "is_cheap"), [(777, True), (0, False)])
def test_two_seeks_in_one_operator_are_each_checked_for_hubs(graph, connect, monkeypatch, first, is_cheap):
    reshape(monkeypatch, with_joint_seeks)
    query = (
        f"MATCH (x:Product {{id: {first}}}), (y:Product {{id: {first + 1}}}) WITH x, y SKIP 0 "
        "MATCH (x)<-[:BOUGHT]-(a) OPTIONAL MATCH (y)<-[:BOUGHT]-(b) RETURN sum(a.age * b.age)"
    )
    assessment = connect(graph).assess(query)
    assert "MultiNodeIndexSeek" in assessment.plan.cost.operators
    assert assessment.report.ok == is_cheap
