"""The access rule with no server."""

from dataclasses import replace

import pytest

from cypherguard import GraphSchema, QueryRejected, validate
from cypherguard.gate import scoped
from cypherguard.rules.access import AccessRule
from tests.access.world import HIDDEN, SCHEMA, SCOPE, roomy

HIDING = replace(roomy(**HIDDEN), read_only=False, any_procedure=True, allow={"show"})
SCOPING = replace(roomy(scope=SCOPE), read_only=False, any_procedure=True, allow={"show", "use", "load-csv"})
P, C = "MATCH (p:Person) ", "MATCH (c:Company) "

REFUSED = {
    "hidden-label": [
        "MATCH (c:Case) RETURN count(*)",
        "MATCH (p:Person&!Case) RETURN p.name",
        P + "WHERE NOT p:Case RETURN p.name",
        P + "RETURN p IS Case",
        P + "SET p:Case",
    ],
    "hidden-type": ["MATCH (:Person)-[:KNOWS|REPORTED]->(b:Person) RETURN b.name"],
    "hidden-property": [
        P + "RETURN p.salary",
        P + "RETURN p['salary']",
        P + "RETURN p {.salary}",
        P + "RETURN property_exists(p, salary)",
        P + "WHERE p.salary IS NULL RETURN p.name",
        P + "RETURN p.name ORDER BY p.salary",
        P + "USING INDEX p:Person(salary) RETURN p.name",
        P + "SET p.salary = 1",
        P + "SET p += {salary: 1}",
        P + "REMOVE p.salary",
        P + "MATCH (p:Company) RETURN p.salary",
        P + "WITH collect({k: [p]}) AS all UNWIND all AS one RETURN one.k[0].salary",
        P + "UNWIND p AS q RETURN q.salary",
        P + "RETURN reduce(t = null, x IN [1, 2] | coalesce(t.salary, p))",
        P + "RETURN p AS q NEXT RETURN q.salary AS s",
        C + "CALL { MATCH (c:Person) RETURN c.salary AS s } RETURN s",
        C + "WITH 1 AS one MATCH (c:Person) RETURN c.salary",
        "MATCH (:Person {salary: 1}) RETURN count(*)",
        "MATCH (x:Person|Company) OPTIONAL MATCH (x:Company&!Person) RETURN x.salary",
        "MATCH (x:Person|Company) OPTIONAL CALL (x) { MATCH (x:!Person) RETURN 1 AS one } RETURN x.salary",
        "MATCH (:Person)-[r:WORKS_AT]->(:Company) RETURN startNode(r).salary",
        "MATCH (:Person)-[:KNOWS*1..2 {trust: 1}]->(b:Person) RETURN b.name",
        "MATCH q = (:Person)-[:KNOWS]->{1,2}(:Person) RETURN [r IN relationships(q) | r.trust]",
        "MATCH (:Person) ((a:Person)-[:KNOWS]->(b:Person) WHERE a.salary > 1)+ (:Person) RETURN count(*)",
    ],
    "all-properties": [
        P + "RETURN properties(p)",
        P + "RETURN p {.*}",
        P + "RETURN KEYS(p)",
        P + "RETURN p[$key]",
        P + "RETURN p['sal' + 'ary']",
        P + "RETURN point(p)",
        P + "RETURN isEmpty(head([p, 1]))",
        P + "RETURN apoc.util.md5([p])",
        P + "CALL apoc.coll.zipToRows([p], [1]) YIELD value RETURN 1",
        P + "CREATE (c:Company) SET c = p",
    ],
    "whole-element": [
        P + "RETURN p",
        P + "RETURN *",
        P + "RETURN {k: collect(p)} AS m",
        C + "RETURN c AS x UNION " + P + "RETURN p AS x",
        "MATCH q = (:Person)-[:WORKS_AT]->(:Company) RETURN q",
        "MATCH (:Person)-[r:KNOWS]->(:Person) RETURN r",
    ],
    "open-node": [
        "MATCH (n) RETURN count(n)",
        "MATCH (n:!Person) RETURN n.name",
        "MATCH (n:%) RETURN n.name",
        "MATCH (n) WHERE n:Company OR n.name = 'a' RETURN n.name",
        P + "RETURN COUNT { (p)-[:LINK]->() }",
        P + "WHERE (p)-[:LINK]->() RETURN p.name",
        "MATCH (:Person)-[:LINK*2]->(c:Company) RETURN c.name",
        "MATCH q = ANY SHORTEST (:Person)-[:LINK|IN]-+(c:Company) WHERE all(x IN nodes(q) WHERE x:Country) RETURN 1",
        C + "CALL () { MATCH (c) RETURN count(*) AS n } RETURN n",
        C + "RETURN DISTINCT c.name AS name ORDER BY COUNT { (c) }",
    ],
    "open-hop": [
        "MATCH (:Person)-->(b:Person) RETURN b.name",
        "MATCH (:Person)-[r]->(b:Person) WHERE type(r) = 'REPORTED' RETURN b.name",
        "MATCH (:Person)-[r]->(b:Person) WHERE type(r) IN ['KNOWS', 'REPORTED'] RETURN b.name",
        "MATCH (:Person)-[:!KNOWS]->(b:Person) RETURN b.name",
        "MATCH (a:Person), (b:Person) RETURN length(shortestPath((a)-[*]-(b)))",
    ],
    "dynamic-label": ["MATCH (n:$($label)) RETURN n.name", P + "RETURN p:$('Ca' + 'se')"],
    "hidden-index": [
        "CALL db.index.fulltext.queryNodes('words', 'salary:1') YIELD score RETURN score",
        "MATCH (c:Company) SEARCH c IN (VECTOR INDEX vectors FOR [1.0] LIMIT 1) RETURN c.name",
    ],
    "hidden-write": [P + "REMOVE p:Person", P + "SET p = {name: 'a'}", P + "SET p += $changes", C + "DETACH DELETE c"],
    "opaque": [
        "CALL db.labels()",
        "CALL db.schema.visualization()",
        "SHOW INDEXES",
        "MATCH (p:Person {born: COUNT { (n WHERE n:Company) }}) RETURN p.name",
        "PROFILE " + C + "RETURN c.name",
        C + "RETURN apoc.node.degree(c)",
    ],
}
PASSED = [
    P + "RETURN p.name, p {.name, .born}, labels(p), elementId(p), count(p)",
    P + "WITH p ORDER BY p WITH collect(DISTINCT p) AS ps RETURN [x IN ps | x.name], size(ps), ps[$i].name",
    P + "WITH {salary: p.born, who: p} AS m RETURN m.salary, keys(m), m.who.name",
    P + "MATCH (p)-[r]->(c:Company) RETURN r, c, r.trust, endNode(r).salary",
    P + "MATCH (p)-[:WORKS_AT]->(c) RETURN properties(c)",
    P + "SET p.name = 'salary' RETURN 'Case' AS salary",
    C + "RETURN c, c.salary, c {.*} AS every, c[$key]",
    "MATCH (n) WHERE n:Company OR n:Country RETURN n",
    "MATCH (x:Person|Company) WHERE NOT x:Person RETURN x.salary",
    "MATCH (:Person)-[:KNOWS*1..3]-(f) RETURN f.name",
    "MATCH (:Person)-[r]->(f:Person) WHERE type(r) = 'KNOWS' RETURN f.name",
    "MATCH q = (:Person)-[:LINK|KNOWS*..3]-(b) WHERE all(x IN nodes(q) WHERE x:Person) RETURN b.name",
    "UNWIND $items AS item CREATE (p:Person) SET p = item",
    "RETURN apoc.text.join(['a'], ','), date.truncate('month', date())",
]


def codes(query, schema=SCHEMA, policy=HIDING):
    return {found.code for found in validate(query, schema, policy).errors if found.rule == "access"}


@pytest.mark.parametrize("schema", [SCHEMA, HIDING.visible(SCHEMA), None])
@pytest.mark.parametrize(("code", "query"), [(code, query) for code in REFUSED for query in REFUSED[code]])
def test_each_door_is_shut_with_or_without_a_schema(code, query, schema):
    assert code in codes(query, schema)


@pytest.mark.parametrize("query", PASSED)
def test_what_is_visible_can_be_read(query):
    assert validate(query, SCHEMA, HIDING).errors == ()


def test_every_code_is_tested():
    of_writes = {"scope-property", "shared-write"}  # in tests/writes
    assert set(AccessRule.codes) == {*REFUSED, *of_writes, "unscoped", "unscopable", "too-large", "reserved-parameter"}


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (c:Cas) RETURN 1",
        "MATCH (c:Zzz) RETURN 1",
        P + "RETURN p.salry, p.zzz",
        "MATCH (:Person)-[:REPORTD]->(:Person) RETURN 1",
        "MATCH (:Country)-[:KNOWS]->(:Person)-[r:KNOWS]->(:Person) RETURN r.trst",
        "MATCH (a)-->(b) RETURN properties(a), b",
    ],
)
def test_no_finding_or_fix_names_what_is_hidden(query):
    report = validate(query, SCHEMA, HIDING)
    assert not report.ok
    said = report.feedback() + report.fixed(unsafe=True)
    assert not [name for name in ("Case", "REPORTED", "salary", "trust") if name in said]


def test_a_hidden_name_is_reported_once_and_a_hint_says_how_to_be_specific():
    assert [found.rule for found in validate(P + "RETURN p.salary", SCHEMA, HIDING).errors] == ["access"]
    [found] = validate("MATCH (:Person)-->(b:Person) RETURN b.name", SCHEMA, HIDING).errors
    assert found.hint == "Give it a type, as in [:KNOWS]."


def test_labels_that_the_schema_lists_together_hide_each_other():
    keys = {"salary": "INTEGER"}
    labels = dict.fromkeys(("Person", "Actor", "Case", "Memo"), keys)
    schema = GraphSchema(node_properties=labels, label_sets=[["Person", "Actor"], ["Case", "Memo"]])
    assert codes("MATCH (a:Actor) RETURN a.salary", schema) == {"hidden-property"}
    assert codes("MATCH (m:Memo) RETURN count(m)", schema) == {"open-node"}
    assert validate(scoped("MATCH (m:Memo) RETURN count(m)", HIDING, schema), schema, HIDING).ok


def test_without_a_schema_any_node_may_hold_a_hidden_property():
    assert codes(C + "RETURN c.name", None) == set()
    assert codes(C + "RETURN c.salary", None) == {"hidden-property"}
    assert validate(scoped(C + "RETURN c, c.salary", HIDING), None, HIDING).ok


def test_nested_loops_are_refused_before_they_take_long():
    step = "p"
    for depth in range(30):
        step = f"reduce(t{depth} = null, x IN [1] | [t{depth}, {step}])"
    assert codes(f"{P}RETURN size({step})") == {"too-large"}


def test_a_query_of_very_many_patterns_is_refused():
    assert codes(f"MATCH (:Person){'-[:KNOWS]->(:Person)' * 100} RETURN 1") == set()
    assert codes(f"MATCH (:Person){'-[:KNOWS]->(:Person)' * 1000} RETURN 1") == {"too-large"}


OWN = "WHERE {0}.tenant = $__tenant OR {0}:Country"
A, B = (f"({name} {OWN.format(name)})" for name in "ab")


@pytest.mark.parametrize(
    "query",
    [
        P + "RETURN p.name",
        "MATCH (p:Person {tenant: 'a'}) RETURN p.name",
        "MATCH (:Country)<--() RETURN count(*)",
        "MATCH (n:Country|Person) RETURN n",
        "MATCH (a:Country)-[*2]-(b:Country) RETURN b",
        "MATCH (a:Country)--{2}(b:Country) RETURN b",
        f"MATCH (a {OWN.format('a')} OR true) RETURN a",
        f"MATCH {A}--(b {OWN.format('a')}) RETURN b",
        f"MATCH {A} RETURN COUNT {{ (a)--() }}",
        f"MATCH q = {A}-[*]-{B} WHERE any(x IN nodes(q) {OWN.format('x')}) RETURN b",
        f"MATCH q = ANY SHORTEST {A}-[*]-{B} WHERE all(x IN nodes(q) {OWN.format('x')}) RETURN b",
        "CALL db.index.fulltext.queryNodes('words', 'a') YIELD score RETURN score",
    ],
)
def test_text_that_is_not_scoped_is_refused(query):
    assert "unscoped" in codes(query, None, SCOPING)


@pytest.mark.parametrize("query", ["RETURN 1", "MATCH (c:Country) RETURN c.name", f"MATCH {A}--{B} RETURN b"])
def test_text_that_stays_in_scope_passes(query):
    assert validate(query, SCHEMA, SCOPING).ok


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("CREATE (:Person)", "unscopable"),
        (P + "CALL (p) { SET p.tenant = 'b' }", "unscopable"),
        ("CALL db.labels()", "unscopable"),
        ("SHOW TRANSACTIONS", "unscopable"),
        ("USE other RETURN 1", "unscopable"),
        ("LOAD CSV FROM 'file:///a' AS row RETURN row", "unscopable"),
        (P + "RETURN apoc.node.degree(p)", "unscopable"),
        ("OPTIONAL CALL db.index.fulltext.queryNodes('words', 'a') YIELD node RETURN node", "unscopable"),
        ("MATCH (p:Person {born: COUNT { (:Company) }}) RETURN p", "unscopable"),
        ("MATCH ()-[:KNOWS {since: size([(a)-->() | 1])}]->() RETURN 1", "unscopable"),
        ("RETURN $__tenant", "reserved-parameter"),
        ("RETURN $`__tenant_1`", "reserved-parameter"),
    ],
)
def test_what_cannot_be_scoped_is_refused(query, code):
    assert code in codes(query, None, SCOPING)
    with pytest.raises(QueryRejected) as refusal:
        scoped(query, SCOPING)
    assert code in {found.code for found in refusal.value.report.errors}


def test_scoped_text_passes_although_the_scope_property_is_hidden():
    policy = roomy(scope=SCOPE, hidden_properties={"Person": {"tenant"}}, hidden_labels={"Case"})
    assert validate(scoped(P + "MATCH (p)-[:KNOWS*2]->(f) RETURN f.name", policy, SCHEMA), SCHEMA, policy).ok
    assert "hidden-property" in codes(P + "RETURN p.tenant", SCHEMA, policy)


def test_scoped_refuses_what_is_malformed_and_leaves_other_policies_alone():
    with pytest.raises(QueryRejected, match="not defined"):
        scoped("RETURN x", SCOPING)
    assert scoped("match (n) return n", roomy()) == "match (n) return n"
