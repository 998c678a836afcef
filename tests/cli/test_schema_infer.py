"""`cypherguard schema infer`"""

import pytest

from cypherguard import GraphSchema
from tests.outside import ROOT

SEED = """
CREATE CONSTRAINT FOR (p:Person) REQUIRE p.email IS UNIQUE;
CREATE (a:Person:Actor {name: 'Ann', born: 1970, email: 'a@example.org'}), (m:Movie {title: 'M', rating: 4})
CREATE (m)<-[:ACTED_IN {roles: ['Lead']}]-(a), (a)-[:ACTED_IN {roles: []}]->(:Movie {title: 'N', rating: 4.5});
:param rows => [{name: 'Drama', more: {rank: 1}}, {name: 'Noir', more: {old: true}}]
UNWIND $rows AS row
MERGE (g:Genre {name: row.name}) ON CREATE SET g += row.more, g.seen = date('2020-01-01')
WITH g AS genre
MATCH (m:Movie)
CALL (m, genre) { MERGE (m)-[r:IN_GENRE]->(genre) SET r.weight = toFloat('1') };
MATCH (m:Movie) FOREACH (tag IN ['a'] | CREATE (m)-[:TAGGED]->(:Tag {text: toUpper(tag)}));
"""


def infer(project, script):
    status, out, err = project.run("schema", "infer", "-", stdin=script)
    return status, GraphSchema.from_json(out), err


def test_it_matches_what_the_server_then_holds(project, neo4j_latest):
    from cypherguard.lint.script import split_script

    neo4j_latest.reset()
    for statement in split_script(SEED):
        neo4j_latest.run(statement.text, **statement.parameters)
    status, schema, err = infer(project, SEED)
    assert (status, err) == (0, "")
    keys = neo4j_latest.run("MATCH (n) UNWIND labels(n) AS l UNWIND keys(n) AS k RETURN l, collect(DISTINCT k) AS keys")
    assert {row["l"]: set(row["keys"]) for row in keys} == {k: set(v) for k, v in schema.node_properties.items()}
    triples = neo4j_latest.run("MATCH (a)-[r]->(b) UNWIND labels(a) AS s UNWIND labels(b) AS e RETURN s, type(r), e")
    assert {tuple(row.values()) for row in triples} == schema.patterns


def test_types(project):
    schema = infer(project, SEED)[1]
    assert schema.node_properties["Movie"] == {"title": "STRING", "rating": "FLOAT | INTEGER"}
    assert schema.node_properties["Genre"] == {"name": "STRING", "rank": "INTEGER", "old": "BOOLEAN", "seen": "DATE"}
    assert schema.node_properties["Person"]["email"] == "STRING"
    assert schema.relationship_properties == {
        "ACTED_IN": {"roles": "LIST<STRING>"},
        "IN_GENRE": {"weight": "FLOAT"},
        "TAGGED": {},
    }
    assert schema.label_sets == {frozenset({"Person", "Actor"})}


def test_the_scripts_pass_against_their_own_schema(project):
    project.write({"seed/1.cypher": SEED})
    assert project.run("schema", "infer", "seed", "--output", "inferred.json") == (0, "", "")
    assert project.run("check", "--preset", "application", "--schema", "inferred.json").status == 0


def test_csv_fields_are_strings_until_converted(project):
    script = (
        "LOAD CSV WITH HEADERS FROM 'file:///x' AS r CREATE (:A {a: r.a, b: toInteger(r['b']), c: split(r.c, ';')})"
    )
    assert infer(project, script)[1].node_properties == {"A": {"a": "STRING", "b": "INTEGER", "c": "LIST<STRING>"}}


def test_a_name_out_of_scope_is_a_new_node(project):
    script = "CREATE (n:A) WITH 1 AS x CREATE (n:B)-[:R]->(:C) WITH n CALL { CREATE (n:D)-[:S]->(:C) }"
    assert infer(project, script)[1].patterns == {("B", "R", "C"), ("D", "S", "C")}


def test_a_node_that_gains_a_label_keeps_what_it_had(project):
    schema = infer(project, "CREATE (:A {x: 1})-[:R]->(:B); MATCH (a:A) SET a:New")[1]
    assert schema.node_properties["New"] == {"x": "INTEGER"} and ("New", "R", "B") in schema.patterns


def test_a_node_matched_without_a_label_is_known_by_its_keys(project):
    script = "CREATE (:A {x: 1}), (:B {y: 1}); MATCH (a {x: 1}), (b {y: 1}) CREATE (a)-[:R]->(b)"
    assert infer(project, script)[1].patterns == {("A", "R", "B")}


@pytest.mark.parametrize(
    ("statement", "status", "warning"),
    [
        ("CREATE (n:A) SET n = $unknown", 0, "the keys of a map"),
        ("CREATE (:$($label))", 0, "is computed"),
        ("MATCH (n) SET n.x = 1", 0, "has no label"),
        ("CALL apoc.create.node(['C'], {})", 0, "apoc.create.node"),
        ("CREATE (:C", 1, "left out"),
    ],
)
def test_what_it_cannot_see_is_said(project, statement, status, warning):
    found, schema, err = infer(project, f"CREATE (:A), (:B);\n{statement}")
    assert (found, schema.labels) == (status, {"A", "B"}) and err.startswith("-:2: ") and warning in err


def test_an_apoc_export_is_joined_by_its_import_ids(project):
    status, out, _ = project.run("schema", "infer", str(ROOT / "corpus/apoc-export.cypher"))
    schema = GraphSchema.from_json(out)
    assert (status, schema.labels, schema.patterns) == (0, {"Customer", "Order"}, {("Customer", "PLACED", "Order")})


def test_indexes_and_constraints_are_kept_unless_they_are_dropped(project):
    script = """CREATE CONSTRAINT one FOR (m:Movie) REQUIRE m.title IS UNIQUE;
    CREATE FULLTEXT INDEX plots FOR (m:Movie) ON EACH [m.title, m.plot];
    CREATE INDEX gone FOR (m:Movie) ON (m.plot); DROP INDEX gone; CREATE (:Movie {title: 'Heat', plot: 'A heist'})"""
    project.write({"a.cypher": script})
    schema = GraphSchema.from_json(project.run("schema", "infer", "a.cypher")[1])
    assert [(each.name, each.kind, each.properties) for each in (*schema.indexes, *schema.constraints)] == [
        ("plots", "FULLTEXT", ("title", "plot")),
        ("one", "UNIQUENESS", ("title",)),
    ]
