import pytest

from cypherguard import Policy, QueryRejected
from cypherguard.tools import (
    GRAPH_TOOLS,
    RELATIONAL_TOOLS,
    EntityGraph,
    ToolError,
    build_graph_schema_prompt,
    entity_tools,
    register_tool_translator,
    tool_call_to_cypher,
)
from tests.docs import run_page
from tests.tools.graphs import ENTITIES, loaded

RENAMED = """
CREATE (a:`A Thing` {key: 1, name: 'One', kind: 'n', vector: [0.1]})-[:NEXT {weight: 2}]->(:`A Thing` {key: 2}),
       (a)-[:IN]->(:Passage {pk: 'p', body: 'One.', doc: 'd', at: 0})
"""
GREEK = "CREATE (:Entity {id: 'os', label: 'ΟΣ'}), (:Entity {id: 'x', label: 'X'})"


@pytest.fixture(scope="module")
def db(neo4j_any):
    with loaded(neo4j_any, ENTITIES, RENAMED, GREEK) as db:
        yield db


def call(db, name, **arguments):
    return db.execute(*tool_call_to_cypher(name, arguments))


def ids(rows):
    return sorted(row["entity"]["id"] for row in rows)


def arrows(relations):
    return [f"{relation['source']} {relation['type']} {relation['target']}" for relation in relations]


def test_search_entity(db):
    ada = {"id": "ada", "label": "Ada Lovelace", "entity_type": "person", "born": 1815}
    assert call(db, "search_entity", label="aDA LOVELACE", entity_type="PERSON") == [{"entity": ada}]
    assert call(db, "search_entity", label="Ada Lovelace", entity_type="machine") == []
    assert call(db, "search_entity", label="Ada") == []
    assert [ids(call(db, "search_entity", label=label)) for label in ("éMILE", "ος", "x")] == [["emile"], ["os"], ["x"]]


@pytest.mark.parametrize(
    ("key", "operator", "value", "expected"),
    [
        ("born", "eq", 1815, ["ada"]),
        ("born", "neq", 1815, ["charles", "emile"]),
        ("born", "gt", 1815, ["emile"]),
        ("born", "gte", 1815, ["ada", "emile"]),
        ("born", "lt", 1815, ["charles"]),
        ("born", "lte", 1815, ["ada", "charles"]),
        ("id", "contains", "mil", ["emile"]),
        ("id", "starts_with", "c", ["charles"]),
        ("label", "contains", "BABBAGE", ["charles"]),
        ("label", "starts_with", "a", ["ada"]),
    ],
)
def test_list_entities_with_each_operator(db, key, operator, value, expected):
    filters = [{"property": key, "operator": operator, "value": value}]
    assert ids(call(db, "list_entities", entity_type="person", filters=filters)) == expected


def test_list_entities_limit(db):
    assert [len(call(db, "list_entities", **limit)) for limit in ({}, {"limit": 2})] == [7, 2]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"entity_id": "ada"}, ["ada WROTE_ABOUT engine", "charles WROTE TO ada"]),
        ({"relation_type": "WROTE TO"}, ["charles WROTE TO ada"]),
        ({"target_entity_type": "Machine"}, ["charles DESIGNED engine"]),
        ({"min_score": 0}, ["charles DESIGNED engine", "charles MEMBER_OF society"]),
        ({"min_score": 0.5}, ["charles DESIGNED engine"]),
        ({"filters": [{"property": "founded_year", "operator": "lt", "value": 1700}]}, ["charles MEMBER_OF society"]),
    ],
)
def test_get_entity_relations(db, arguments, expected):
    rows = call(db, "get_entity_relations", **{"entity_id": "charles"} | arguments)
    assert sorted(arrows(row["relation"] for row in rows)) == expected


def test_get_neighbors_does_not_cross_chunks(db):
    rows = call(db, "get_neighbors", entity_id="ada", max_hops=3)
    assert {row["entity"]["id"]: row["hops"] for row in rows} == {"engine": 1, "charles": 1, "society": 2}
    assert ids(call(db, "get_neighbors", entity_id="ada")) == ["charles", "engine"]
    assert ids(call(db, "get_neighbors", entity_id="ada", max_hops=2, entity_type="organization")) == ["society"]
    assert ids(call(db, "get_neighbors", entity_id="ada", max_hops=2, relation_type="WROTE_ABOUT")) == ["engine"]
    assert ids(call(db, "get_neighbors", entity_id="ada", filters=[{"property": "born", "value": 1791}])) == ["charles"]


def test_get_subgraph(db):
    rows = call(db, "get_subgraph", entity_ids=["ada", "emile"])
    assert {row["entity"]["id"]: sorted(arrows(row["relations"])) for row in rows} == {
        "ada": ["ada WROTE_ABOUT engine"],
        "charles": ["charles DESIGNED engine", "charles WROTE TO ada"],
        "engine": [],
        "emile": [],
    }
    assert ids(call(db, "get_subgraph", entity_ids=["ada", "nobody"], max_hops=0)) == ["ada"]


def test_get_chunks_for_entity(db):
    rows = call(db, "get_chunks_for_entity", entity_id="ada")
    assert [row["chunk"]["id"] for row in rows] == ["c1", "c2"]
    assert rows[1]["chunk"] == {"id": "c2", "text": "Émile never met Ada.", "document_id": "d1", "index": 1}


def test_find_shortest_path(db):
    def path(target, **arguments):
        rows = call(db, "find_shortest_path", source_entity_id="ada", target_entity_id=target, **arguments)
        return [([entity["id"] for entity in row["entities"]], arrows(row["relations"])) for row in rows]

    assert path("society") == [(["ada", "charles", "society"], ["charles WROTE TO ada", "charles MEMBER_OF society"])]
    assert path("ada") == [(["ada"], [])]
    assert path("society", max_depth=1) == path("society", relation_type="MEMBER_OF") == path("emile") == []


def test_a_graph_with_other_names(db):
    graph = EntityGraph(
        entity_label="A Thing",
        id_property="key",
        label_property="name",
        type_property="kind",
        score_property="weight",
        embedding_property="vector",
        mention_type="IN",
        chunk_label="Passage",
        chunk_id_property="pk",
        text_property="body",
        document_property="doc",
        index_property="at",
    )
    tools = entity_tools(graph, entity_types=["N"], schema=db.load_schema())
    assert tools["search_entity"].run({"label": "one", "entity_type": "n"}, db) == [
        {"entity": {"key": 1, "name": "One", "kind": "n", "vector": None}}
    ]
    (row,) = tools["get_entity_relations"].run({"entity_id": 1, "min_score": 2}, db)
    assert row["relation"] == {"source": 1, "type": "NEXT", "target": 2, "properties": {"weight": 2}}
    chunks = tools["get_chunks_for_entity"].run({"entity_id": 1}, db)
    assert chunks == [{"chunk": {"id": "p", "text": "One.", "document_id": "d", "index": 0}}]
    assert len(tools["get_subgraph"].run({"entity_ids": [1]}, db)) == 2
    assert tools["get_neighbors"].run({"entity_id": 1}, db)[0]["entity"]["key"] == 2
    assert tools["find_shortest_path"].run({"source_entity_id": 2, "target_entity_id": 1}, db)[0]["hops"] == 1
    with pytest.raises(ToolError, match="relation_type: Input should be"):
        tools["get_neighbors"].run({"entity_id": 1, "relation_type": "INVENTED"}, db)


def test_a_registered_translator_is_limited_and_gated(db):
    cypher = "MATCH (e:Entity) WHERE e.born > $year RETURN toLower(e.entity_type) AS type, count(*) AS n"
    register_tool_translator("count_by_type", lambda args: (cypher, {"year": args["year"]}))
    assert tool_call_to_cypher("count_by_type", {"year": 0})[0].split() == [*cypher.split(), "LIMIT", "100"]
    assert call(db, "count_by_type", year=0) == [{"type": "person", "n": 3}]
    with pytest.raises(ToolError, match="'year' is missing"):
        call(db, "count_by_type")
    assert "count_by_type" not in entity_tools() and len(GRAPH_TOOLS) == 7

    register_tool_translator("careless", lambda args: (f"MATCH (n:{args['label']}) RETURN n", {}))
    with pytest.raises(QueryRejected):
        tool_call_to_cypher("careless", {"label": "A) DETACH DELETE (n"})


def test_the_manual(db):
    run_page("docs/entity-tools.md", db=db)


def test_limits_follow_the_policy():
    tools = entity_tools(policy=Policy(max_rows=7))
    assert tools["search_entity"].to_cypher({"label": "A"})[0].endswith("LIMIT 7")
    assert tools["list_entities"].to_cypher({})[0].endswith("LIMIT 7")


def test_specs_are_plain_lists_and_an_unknown_tool_lists_the_known():
    assert [spec["function"]["name"] for spec in GRAPH_TOOLS + RELATIONAL_TOOLS][6:8] == [
        "find_shortest_path",
        "search_chunks",
    ]
    with pytest.raises(ToolError, match="The tools are: search_entity, "):
        tool_call_to_cypher("drop_all", {})


def test_the_schema_prompt_keeps_names_as_text():
    prompt = build_graph_schema_prompt(["person", "a\nb"], ["KNOWS"], {"organization": ["founded_year"]})
    assert prompt.splitlines()[2:] == [
        r'Entity types: "a\nb", "person"',
        'Relation types: "KNOWS"',
        'Properties of "organization" to filter on: "founded_year"',
    ]
    with pytest.raises(ValueError, match="entity_types must be a collection"):
        build_graph_schema_prompt("person")
