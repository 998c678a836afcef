"""Deprecated, removed and misspelt forms, held to what the servers say."""

import pytest
from neo4j.exceptions import ClientError

from cypherguard import Policy, validate
from cypherguard.analysis.catalog import lifecycle
from cypherguard.diagnostics.codes import CODES
from cypherguard.policy.config import PRESETS

GRAPH = "CREATE (a:A {k: 1})-[:R {w: 1}]->(b:A {k: 2})-[:S]->(:B {k: 3}), (a)-[:S]->(b)"

# Each is deprecated in Cypher 5, and has a safe fix.
FIXED = [
    "MATCH (n:A) CALL { WITH n MATCH (n)-->(m) RETURN count(m) AS c } RETURN n.k, c",
    "MATCH (n) CALL { WITH n MATCH (n)-[:R]->(m) WITH n, count(m) AS c RETURN c } RETURN n.k, c",
    "MATCH (n) CALL { WITH n MATCH (n)-[:R]->(m) RETURN n.k AS k, count(m) AS c } RETURN k, c",
    "MATCH (n) CALL{WITH n WITH n WHERE n.k > 1 RETURN n.k AS k}RETURN k",
    "MATCH (a)-[:R]->(`b c`) CALL { WITH a RETURN a.k AS k UNION WITH `b c` RETURN `b c`.k AS k } RETURN k",
    "CALL { WITH 1 AS x RETURN x } RETURN x",
    "MATCH (n) OPTIONAL CALL /* { */ { WITH n CALL { WITH n MATCH (n)-->(m) RETURN m } RETURN m } RETURN n.k, m.k",
    "MATCH (a:B), (b {k: 1}) SET a = b RETURN a.k",
    "MATCH (a)-[r:R]->() SET a += r RETURN a.w",
    "MATCH (a)-[:R|:S]->() RETURN a.k",
    "MATCH (a {k: 1}), (b {k: 2}), p = shortestPath((a)-[:R]->(b)) RETURN length(p)",
    "MATCH (a {k: 1}), (b {k: 2}), p = allShortestPaths((b)<--(a)) RETURN length(p)",
    "MATCH (a {k: 1}), (b {k: 2}) RETURN length(shortestPath((a)-[]-(b))) AS hops",
    "WITH 1 AS a$b RETURN a$b AS c",
    "MATCH (n:B) RETURN [1] + n:B AS l",
    "WITH 1 AS contains RETURN CASE 2 WHEN contains + 1 THEN 1 END AS c",
    "WITH [1] AS in RETURN CASE 1 WHEN in[0] THEN 1 END AS c",
    "MATCH (where {k: 1}) RETURN count(*)",
    "MATCH (n:B) CALL db.create.setVectorProperty(n, 'e', [0.5]) YIELD node AS m WHERE m.k = 3 RETURN m.e",
]
# Each is deprecated in at least one version. No fix can be sure to keep the result.
UNFIXED = [
    "MATCH (n) RETURN ID(n)",
    "MATCH (n) CALL { WITH n WITH n.k AS k MATCH (n) RETURN count(n) AS c } RETURN c",
    "MATCH (n) CALL { WITH n WITH n.k AS n RETURN n AS k } RETURN k",
    "MATCH (n) CALL { WITH n RETURN n.k AS k UNION MATCH (n) RETURN n.k AS k } RETURN k",
    "MATCH (n) CALL { WITH * RETURN n.k AS k } RETURN k",
    "MATCH (a), (b), p = shortestPath((a)-[r]->(b)) RETURN r",
    "MATCH (a) RETURN COUNT { (a)-[:R|:S]->() }",
    "CREATE (a {k: 1}), (b {k: a.k})",
    "MERGE (a:A {k: 1})-[:R]->(b:A {k: a.k})",
    "CALL db.index.vector.createNodeIndex('p', 'P', 'e', 256, 'cosine')",
    "CALL db.index.vector.queryNodes('p', 1, [1.0])",
    "CREATE TEXT INDEX t FOR (n:A) ON (n.a) OPTIONS {indexProvider: 'text-1.0'}",
    "SHOW DATABASE `a`.b",
    "CYPHER connectComponentsPlanner=idp RETURN 1",
    "MATCH (n) RETURN n.k + 1 AS x, count(*) ORDER BY (n.k + 1) * 2",
    "MATCH (n) RETURN n.k AS n, count(n) ORDER BY count(n)",
]
CURRENT = [
    "MATCH (n) CALL (n) { RETURN n.k AS k } RETURN elementId(n), n.id, k",
    "MATCH (a), (b) SET a = properties(b), a += {k: 1}, a.k = b.k",
    "MATCH (a) CREATE (a)-[:R]->(b {k: a.k, l: [x IN [1] | x]})",
    "MERGE (a:A {k: 1}) ON CREATE SET a.j = a.k",
    "MATCH (n) RETURN [1] + (n:B), $a, '$', 1 AS `a$b`, 2 AS é",
    "MATCH (n) RETURN DISTINCT n, n.k + 1 AS x ORDER BY (n.k + 1) * 2, n.k + 1",
    "MATCH (n) RETURN n.k AS k, count(*) AS c ORDER BY n.k * count(*)",
]


def application(version=None, **more):
    return Policy(**PRESETS["application"] | {"cypher_version": version} | more)


def deprecations(query, version=None):
    return [found for found in validate(query, policy=application(version)).diagnostics if found.rule == "deprecated"]


@pytest.mark.parametrize("query", [*FIXED, *UNFIXED, *CURRENT, "CYPHER runtime=interpreted RETURN 1"])
def test_warnings_are_those_of_the_server(neo4j_latest, query):
    warned = []
    for version in (5, 25):
        if validate(query, policy=application(version)).ok:
            with neo4j_latest.driver.session(notifications_min_severity="WARNING") as session:
                summary = session.run(f"CYPHER {version} EXPLAIN {query}").consume()
            warned.append(any(each.raw_classification == "DEPRECATION" for each in summary.gql_status_objects))
            assert bool(deprecations(query, version)) == warned[-1], version
    assert any(warned) == (query not in CURRENT)


def test_a_safe_fix_keeps_the_result_in_both_versions(neo4j_any):
    def rows(query):
        with neo4j_any.driver.session() as session, session.begin_transaction() as transaction:
            transaction.run(GRAPH)
            found = sorted(map(repr, transaction.run(query).data()))
            transaction.rollback()
        return found

    neo4j_any.reset()
    has_25 = not neo4j_any.driver.get_server_info().agent.startswith("Neo4j/5.")
    for query in FIXED:
        fixed = validate(query, policy=application(5)).fixed(codes=CODES["deprecated"])
        assert not deprecations(fixed, 5), fixed
        expected = rows(f"CYPHER 5 {query}")
        assert expected and rows(f"CYPHER 5 {fixed}") == expected, fixed
        assert not has_25 or rows(f"CYPHER 25 {fixed}") == expected, fixed


@pytest.mark.parametrize("query", UNFIXED)
def test_no_safe_fix_where_the_result_could_change(query):
    assert validate(query, policy=application(5)).fixed(codes=CODES["deprecated"]) == query


def test_deprecated_names_are_those_that_the_servers_list(neo4j_latest, neo4j_5):
    for server, version in ((neo4j_5, 5), (neo4j_latest, 25)):
        for kind in ("function", "procedure"):
            listed = server.run(f"CYPHER {version} SHOW {kind}S YIELD name, isDeprecated")
            ours = {row["name"] for row in listed if lifecycle.deprecation(kind, row["name"], version)}
            assert ours == {row["name"] for row in listed if row["isDeprecated"]}
            assert not [row for row in listed if lifecycle.replacement(kind, row["name"])]


def test_without_a_version_only_what_every_server_deprecates_is_reported():
    query = "CALL db.index.vector.queryNodes('p', 1, [1.0]) YIELD node RETURN id(node) LIMIT 1"
    assert [found.code for found in deprecations(query)] == ["deprecated-function"]
    assert [found.code for found in deprecations(query, 25)] == ["deprecated-procedure", "deprecated-function"]


def test_a_model_hears_of_a_deprecation_only_if_it_is_an_error():
    query = "MATCH (n) RETURN id(n) LIMIT 1"
    assert validate(query).warnings and validate(query).feedback() == ""
    assert "elementId" in validate(query, policy=Policy(severity={"deprecated-function": "error"})).feedback()


@pytest.mark.parametrize(
    ("query", "version", "code", "hint"),
    [
        ("CALL db.labells()", None, "unknown-procedure", "db.labels()"),
        ("CALL db.indexes() YIELD name RETURN name", None, "unknown-procedure", "SHOW INDEXES"),
        ("CALL db.create.setVectorProperty(null, 'e', [1.0])", 25, "unknown-procedure", "setNodeVectorProperty"),
        ("RETURN coll.srot([1])", None, "unknown-function", "coll.sort()"),
        ("RETURN coll.sort([1])", 5, "unknown-function", "CYPHER 25"),
        ("RETURN apoc.cypher.runFirstColumn('RETURN 1', {})", None, "unknown-function", "runFirstColumnSingle"),
        ("CREATE INDEX FOR (n:A) ON n.a OPTIONS {dimensions: 1}", None, "bad-option", "indexConfig"),
        ("CREATE DATABASE a DEFAULT LANGUAGE CYPHER 7", None, "bad-option", "5 and 25"),
        ("CREATE BTREE INDEX a FOR (n:A) ON (n.a)", None, "removed-syntax", "RANGE"),
        ("CREATE ALIAS `a`.`b` FOR DATABASE c", 25, "removed-syntax", "`a.b`"),
        ("USE a.`b` RETURN 1", 25, "removed-syntax", "`a.b`"),
        ("RETURN vector([1.0], 1, 'FLOAT32')", None, "invalid-syntax", "quotes"),
        ("RETURN vector([1.0], 1, 'FLOAT32')", 25, "invalid-syntax", "quotes"),
    ],
)
def test_what_does_not_exist_is_an_error_that_says_what_does(query, version, code, hint):
    (error,) = validate(query, policy=application(version)).errors
    assert error.code == code and hint in error.hint


def test_other_editions_and_plug_ins_pass():
    for query in ("CALL db.cdc.current()", "CALL dbms.showCurrentUser()", "CALL gds.list()", "RETURN my.own(1)"):
        assert validate(query, policy=application()).ok
    assert validate("CALL db.own(string.own(1))", policy=application(procedures={"db.own"}, functions={"string.own"}))


def test_search_takes_what_the_server_takes(neo4j_latest):
    neo4j_latest.reset()
    neo4j_latest.run("CYPHER 25 CREATE VECTOR INDEX v FOR (n:A) ON n.e WITH [n.a, n.b]")
    neo4j_latest.run("CALL db.awaitIndexes()")
    conditions = ["n.a = 1 AND n.b > 2", "n.a IN [1]", "n.a = 1 OR n.a = 2", "n.b = 1 AND n.a <> 1", "n.a CONTAINS 'x'"]
    endings = ["'a' LIMIT 1", "['a'] LIMIT 1", "[1, 2.0] LIMIT 0", "$v LIMIT -1", "$v LIMIT 1.5", "$v LIMIT $k"]
    for ending in (*endings, *(f"$v WHERE {condition} LIMIT 1" for condition in conditions)):
        query = f"CYPHER 25 EXPLAIN MATCH (n:A) SEARCH n IN (VECTOR INDEX v FOR {ending}) RETURN n"
        try:
            neo4j_latest.run(query)
        except ClientError:
            assert not validate(query, policy=application()), query
        else:
            assert validate(query, policy=application()), query
