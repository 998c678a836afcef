"""Every tool's query passes the default plan gate, and runs, on an indexed graph of 200,000 nodes."""

import pytest

from cypherguard import QueryRejected
from cypherguard.examples import survey
from cypherguard.tools import Toolbox
from tests.tools.calls import CALLS, TOOLS
from tests.tools.graphs import WRITING, loaded

# Each node is both a Person and an Entity, so that one graph is large for both tool sets.
GRAPH = (
    """UNWIND range(0, 199) AS batch CALL (batch) {
         UNWIND range(batch * 1000, batch * 1000 + 999) AS i
         CREATE (n:Entity:Person {
           id: 'e' + i, label: ['Al', 'Bo', 'Cy', 'Di', 'Ed'][i % 5] + i, name: coalesce(['Ada', 'Bob'][i], 'p' + i),
           entity_type: ['person', 'place', 'organization', 'event'][i % 4],
           born: date('1800-01-01') + duration({days: i % 70000})})
         WITH collect(n) AS nodes CREATE (c:Chunk {id: 'c' + batch, text: 'Text', document_id: 'd', index: batch})
         FOREACH (n IN nodes[..10] | CREATE (n)-[:MENTIONED_IN]->(c))
         WITH nodes UNWIND range(0, 999) AS at
         WITH nodes[at] AS a, nodes[(at + 1) % 1000] AS b, nodes[(at * 7 + 3) % 1000] AS d
         CREATE (a)-[:KNOWS {score: 0.7}]->(b), (a)-[:NEAR]->(d)
       } IN TRANSACTIONS OF 10 ROWS""",
    "CREATE CONSTRAINT FOR (n:Entity) REQUIRE n.id IS UNIQUE",
    *(f"CREATE INDEX FOR (n:Entity) ON (n.{key})" for key in ("label", "entity_type")),
    *(f"CREATE INDEX FOR (n:Person) ON (n.{key})" for key in ("name", "born")),
    "CALL db.awaitIndexes(300)",
    "CALL db.prepareForReplanning()",
)
PLAIN_CALLS = [
    ("search_nodes", {"label": "Person"}, 25),
    ("search_nodes", {"label": "Person", "filters": {"name": "Ada"}}, 1),
    ("search_nodes", {"label": "Person", "order_by": "born DESC"}, 25),
    ("find_neighbors", {"label": "Person", "match_properties": {"name": "Ada"}}, 5),
    ("find_path", CALLS["find_path"] | {"max_depth": 10}, 1),
    ("search_entity", {"label": "cY77"}, 1),
    ("list_entities", {}, 25),
    ("list_entities", {"entity_type": "Place"}, 25),
    ("get_entity_relations", {"entity_id": "e1"}, 4),
    ("get_neighbors", {"entity_id": "e1"}, 4),
    ("get_neighbors", {"entity_id": "e1", "max_hops": 5}, 100),
    ("get_subgraph", {"entity_ids": ["e1"]}, 5),
    ("get_subgraph", {"entity_ids": ["e1", "e5000", "e9000"], "max_hops": 3}, 100),
    ("get_chunks_for_entity", {"entity_id": "e1"}, 1),
    ("find_shortest_path", {"source_entity_id": "e1", "target_entity_id": "e11"}, 1),
    ("find_shortest_path", {"source_entity_id": "e1", "target_entity_id": "e5000", "max_depth": 10}, 0),
]


@pytest.fixture(scope="module")
def db(neo4j_latest):
    with loaded(neo4j_latest, *GRAPH, policy=WRITING) as db:
        survey.load(db)
        assert neo4j_latest.run("MATCH (n:Entity) RETURN count(n) AS n") == [{"n": 200_000}]
        yield db


@pytest.mark.parametrize(("name", "arguments", "count"), PLAIN_CALLS)
def test_usual_calls(db, name, arguments, count):
    assert len(Toolbox(TOOLS)[name].run(arguments, db)) == count


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_calls_with_every_argument(db, tool):
    result = Toolbox(TOOLS).answer(tool.name, CALLS[tool.name], db)
    assert not result.is_error, result.text


def test_the_plan_gate_is_on(db):
    with pytest.raises(QueryRejected, match="CartesianProduct"):
        db.execute("MATCH (a:Entity), (b:Entity) RETURN count(a.id + b.id)", {})
