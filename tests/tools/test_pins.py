"""A tool's own query, in any form, gives on the whole graph what it gives on the part that the pins allow."""

import pytest

from cypherguard.tools import ContextGraph, RetrievalToolset, Tool
from cypherguard.tools.arguments import arguments_model
from tests.tools.graphs import loaded

ALLOWED = """
CREATE (a:N {name: 'a'}), (b:N {name: 'b'}), (c:N {name: 'c'}), (d:N {name: 'd'}),
  (a)-[:R {level: 1, fact: 'word'}]->(b), (b)-[:R {level: 1, graph_id: 'g'}]->(c), (c)-[:S {level: 1}]->(a)
WITH count(*) AS one MATCH (n) SET n.graph_id = 'g', n.level = 1
"""
FORBIDDEN = """
MATCH (a {name: 'a'}), (c {name: 'c'}), (d {name: 'd'})
CREATE (a)-[:R {level: 2, fact: 'word'}]->(c), (a)-[:R {level: 1, graph_id: 'h', fact: 'word'}]->(d), (d)-[:R]->(c)
"""
A_AND_C = "MATCH (a:N {name: 'a'}), (c:N {name: 'c'})"
QUERIES = [
    "MATCH (a:N)-->(b) RETURN a.name, b.name",
    "MATCH (a:N) OPTIONAL MATCH (a)-[r:R]->(b) WHERE b.name = 'c' OR b.name = 'd' RETURN a.name, type(r)",
    "MATCH (a:N)-[:R*1..3]->(b) RETURN a.name, count(*)",
    "MATCH (a:N)-[rs:R*0..2]->(b) RETURN a.name, size(rs)",
    "MATCH (a:N)-[:R]->{1,3}(b) RETURN a.name, b.name",
    "MATCH (a:N) ((x)-[:R]->(y)){1,2} (b) RETURN a.name, b.name",
    f"{A_AND_C} MATCH p = shortestPath((a)-[:R*..4]->(c)) RETURN length(p)",
    f"{A_AND_C} MATCH p = ANY SHORTEST (a)-[:R]->{{1,4}}(c) RETURN length(p)",
    f"{A_AND_C} RETURN length(shortestPath((a)-[:R*..4]->(c))) AS hops",
    "MATCH (a:N) WHERE NOT (a)-[:R]-() RETURN a.name",
    "MATCH (a:N) RETURN a.name, exists((a)<--()), COUNT { (a)--() }, size([(a)-[:R]->(b) | b.name])",
    "MATCH (a:N) RETURN a {.name, out: COUNT { MATCH (a)-->() }}",
    "MATCH (a:N) CALL (a) { MATCH (a)-->(b) RETURN count(b) AS n } RETURN a.name, n",
    "MATCH (a:N)-->(_pin0) WITH *, toUpper(a.name) AS up RETURN up, _pin0.name",
    "MATCH (a:N)-[:R]->(b) RETURN a.name AS name UNION ALL MATCH (a:N)<-[:R]-() RETURN a.name AS name",
]


def rows(db, query):
    own = Tool(
        name="own",
        description="Run.",
        arguments=arguments_model(),
        function=lambda _, db: found.extend(db.fetch(query, truncate=True).rows),
    )
    found, graph = [], ContextGraph(node_labels=["N"], edge_types=["R"])
    result = (
        RetrievalToolset(db, graph, graph_id="g", security_filters={"level": 1}, tools=[own]).start().answer("own", {})
    )
    assert not result.is_error, (query, result.text)
    return found


def unordered(found):
    return sorted(
        str(sorted((k, sorted(v.items()) if isinstance(v, dict) else v) for k, v in row.items())) for row in found
    )


@pytest.fixture(scope="module")
def graph(neo4j_latest):
    with loaded(neo4j_latest, ALLOWED, schema="live") as db:
        expected = {query: neo4j_latest.run(query) for query in QUERIES}
        neo4j_latest.run(FORBIDDEN)
        yield db, expected


@pytest.mark.parametrize("query", QUERIES)
def test_no_relationship_outside_the_pins_is_followed(graph, query):
    db, expected = graph
    assert unordered(rows(db, query)) == unordered(expected[query])


def test_return_star_shows_only_the_variables_of_the_query(graph):
    assert [set(row) for row in rows(graph[0], "MATCH (a:N)-[:R]->(b) RETURN *")] == [{"a", "b"}] * 2
