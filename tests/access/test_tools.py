"""The tool sets under a scope and with hidden data."""

import json
from dataclasses import replace

import pytest

from cypherguard import Neo4jDatabase, Policy
from cypherguard.agents import ToolRetriever
from cypherguard.policy import Scope
from cypherguard.tools import ExtendedAgentTools, Toolbox, entity_tools
from tests.access.conftest import OFFICE
from tests.access.world import HIDDEN, SCHEMA, SCOPE

SECRETS = ("Case", "REPORTED", "Spy", "File", "Eve", "7001", "7004", "7005")
ENTITIES = """
CREATE (x:Entity {id: 'x', label: 'X', org: 1, risk: 7001}), (y:Entity {id: 'y', label: 'Y', org: 1, risk: 7001}),
  (z:Entity {id: 'z', label: 'Eve', org: 2}), (s:Entity:Case {id: 's', label: 'Spy', org: 1}),
  (w:Entity {id: 'w', label: 'File', org: 1}), (c:Chunk {id: 'c', text: 'T', document_id: '7004', org: 1}),
  (x)-[:NEAR {score: 1, source: 7005}]->(y), (x)-[:NEAR]->(z), (x)-[:NEAR]->(s), (x)-[:REPORTED]->(w),
  (x)-[:MENTIONED_IN]->(c)
"""
ENTITY_POLICY = Policy(
    scope=Scope("org"),
    hidden_labels={"Case"},
    hidden_relationship_types={"REPORTED"},
    hidden_properties={"Entity": {"risk"}, "NEAR": {"source"}, "Chunk": {"document_id"}},
)


@pytest.fixture(scope="module")
def server(neo4j_latest):
    neo4j_latest.reset()
    neo4j_latest.run(OFFICE)
    neo4j_latest.run(ENTITIES)
    return neo4j_latest


def told(value):
    text = json.dumps(value)
    assert not [secret for secret in SECRETS if secret in text]
    return text


def test_schema_tools_know_nothing_hidden():
    tools = ExtendedAgentTools(SCHEMA, Policy(**HIDDEN | {"hidden_properties": {"Person": {"born"}}}))
    schema_text, _ = tools.handle_tool_call("get_graph_schema", {"format": "json"})
    assert "born" not in told([tools.all_tool_specs(), tools.schema_context_for_prompt(), schema_text])
    assert tools.handle_tool_call("bulk_create_nodes", {"label": "Person", "items": [{"name": "A"}]})
    assert not [tool for tool in ExtendedAgentTools(SCHEMA, Policy(scope=SCOPE)) if tool.writes]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("execute_cypher", {"cypher": "MATCH (p:Person) RETURN p LIMIT 9"}, "Bob"),
        ("search_nodes", {"label": "Person"}, "Bob"),
        ("find_neighbors", {"label": "Person", "match_properties": {"name": "Ann"}}, "Norway"),
        (
            "find_path",
            {"source_label": "Person", "source_properties": {"name": "Bob"}}
            | {"target_label": "Company", "target_properties": {"name": "Acme"}},
            "WORKS_AT",
        ),
    ],
)
def test_schema_tools_work_within_bounds(server, name, arguments, expected):
    policy = Policy(scope=SCOPE, **HIDDEN)
    db = Neo4jDatabase(driver=server.driver, schema=SCHEMA, policy=policy).for_tenant("a")
    assert expected in told(Toolbox(ExtendedAgentTools(SCHEMA, policy))[name].run(arguments, db))


X, Y = ({"id": name, "label": name.upper(), "org": 1} for name in "xy")
NEAR = {"source": "x", "type": "NEAR", "target": "y", "properties": {"score": 1}}


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("search_entity", {"label": "x"}, [{"entity": X}]),
        ("list_entities", {"filters": [{"property": "id", "operator": "gt", "value": "x"}]}, [{"entity": Y}]),
        ("get_entity_relations", {"entity_id": "x"}, [{"relation": NEAR, "entity": Y}]),
        ("get_neighbors", {"entity_id": "x", "max_hops": 3}, [{"entity": Y, "hops": 1}]),
        ("get_subgraph", {"entity_ids": ["x"]}, [{"entity": X, "relations": [NEAR]}, {"entity": Y, "relations": []}]),
        ("get_chunks_for_entity", {"entity_id": "x"}, [{"chunk": {"id": "c", "text": "T", "index": None}}]),
        (
            "find_shortest_path",
            {"source_entity_id": "x", "target_entity_id": "y"},
            [{"entities": [X, Y], "relations": [NEAR], "hops": 1}],
        ),
    ],
)
def test_entity_tools_work_within_bounds(server, name, arguments, expected):
    db = Neo4jDatabase(driver=server.driver, policy=ENTITY_POLICY).for_tenant(1)
    tools = entity_tools(relation_types={"NEAR", "REPORTED"}, policy=ENTITY_POLICY)
    told(tools.specs())
    assert tools[name].run(arguments, db) == expected


def test_entity_tools_leave_out_what_they_cannot_do():
    assert "get_chunks_for_entity" not in entity_tools(policy=Policy(hidden_labels={"Chunk"}))
    with pytest.raises(ValueError, match="cannot do without"):
        entity_tools(policy=Policy(hidden_properties={"Entity": {"id"}}))
    with pytest.raises(ValueError, match="give relation_type"):
        entity_tools(policy=ENTITY_POLICY)["get_neighbors"].to_cypher({"entity_id": "x"})


def test_the_retriever_takes_the_databases_access_rules(server):
    db = Neo4jDatabase(driver=server.driver, policy=ENTITY_POLICY)
    retriever = ToolRetriever(
        None, db.for_tenant(1), property_keys={"firm": ["risk", "org"]}, policy=Policy(max_rows=5)
    )
    prompt = told([retriever._grounding, retriever._toolbox(retriever._schema()).specs()])
    assert ("NEAR" in prompt, "risk" in prompt) == (True, False)
    with pytest.raises(ValueError, match="no tenant"):
        ToolRetriever(None, db.with_options(policy=replace(ENTITY_POLICY, hidden_relationship_types=())))
