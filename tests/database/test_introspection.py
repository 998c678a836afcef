import pytest

from cypherguard import GraphSchema, Policy
from cypherguard.schema import Constraint, Index

GRAPH = """
CREATE (ada:Person:Admin {name: 'Ada', born: date('1815-12-10')}), (bob:Person {name: 7, tags: ['a']}),
       (odd:`Odd ``name`` é` {`a key`: 1.5}), (bare:Bare), (city:City {at: point({x: 1, y: 2})}), (none {lost: 1}),
       (ada)-[:LIKES {since: 1}]->(city), (odd)-[:LIKES]->(bare), (bob)-[:`HAS ``PART```]->(odd),
       (none)-[:LOOSE]->(bob),
       (gone:Gone {deleted: true})
DELETE gone
"""
ODD = "Odd `name` é"
TRUTH = GraphSchema(
    node_properties={
        "Person": {"name": "INTEGER | STRING", "born": "DATE", "tags": "LIST<STRING>"},
        "Admin": {"name": "STRING", "born": "DATE"},
        ODD: {"a key": "FLOAT"},
        "Bare": {},
        "City": {"at": "POINT"},
    },
    relationship_properties={"LIKES": {"since": "INTEGER"}, "HAS `PART`": {}, "LOOSE": {}},
    patterns=[
        ("Person", "LIKES", "City"),
        ("Admin", "LIKES", "City"),
        (ODD, "LIKES", "Bare"),
        ("Person", "HAS `PART`", ODD),
    ],
    label_sets=[{"Person", "Admin"}],
    indexes=[],
    constraints=[],
)


@pytest.fixture
def server(neo4j_any):
    neo4j_any.reset()
    return neo4j_any


def test_the_pulled_schema_is_the_truth(server, connect):
    server.run(GRAPH)
    assert connect(server).load_schema().to_dict() == TRUTH.to_dict()


def test_indexes_and_constraints_are_pulled_and_those_on_hidden_things_stay_out(server, connect):
    server.run("CREATE CONSTRAINT one FOR (p:Person) REQUIRE p.name IS UNIQUE")
    server.run("CREATE FULLTEXT INDEX words FOR (n:Person|City) ON EACH [n.name, n.bio]")
    server.run(
        "CREATE VECTOR INDEX near FOR ()-[r:LIKES]-() ON r.vector OPTIONS {indexConfig: {`vector.dimensions`: 2}}"
    )
    db = connect(server)
    schema = db.load_schema()
    assert schema.constraints == {Constraint("one", "UNIQUENESS", ("Person",), ("name",))}
    assert schema.indexes == {
        Index("one", "RANGE", ("Person",), ("name",)),
        Index("words", "FULLTEXT", ("Person", "City"), ("name", "bio")),
        Index("near", "VECTOR", ("LIKES",), ("vector",), "RELATIONSHIP"),
    }
    assert GraphSchema.from_json(schema.to_json()) == schema
    policy = Policy(hidden_properties={"Person": {"bio"}}, hidden_relationship_types={"LIKES"})
    assert [index.name for index in db.with_options(policy=policy).load_schema().indexes] == ["one"]


def test_a_live_schema_is_cached_until_it_is_due(server, connect):
    cached, fresh = connect(server, {"schema": "live"}), connect(server, {"schema": "live", "schema_ttl": 0})
    query = "MATCH (n:New) RETURN n.id AS id LIMIT 1"
    assert cached.schema is None
    assert cached.load_schema().labels == fresh.load_schema().labels == set()
    server.run("CREATE (:New {id: 1})")
    assert fresh.execute(query) == [{"id": 1}]
    assert cached.load_schema().labels == set() and not cached.check(query)
    assert cached.load_schema(refresh=True) is cached.schema
    assert cached.execute(query) == [{"id": 1}]
