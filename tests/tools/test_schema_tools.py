import datetime
import json

import pytest

from cypherguard import AgentTools, BulkOps, ExtendedAgentTools, GraphSchema, Policy, Query, QueryRejected, Traversal
from cypherguard.tools import Filter, ToolError
from tests.docs import run_page
from tests.tools.graphs import PEOPLE, PEOPLE_SCHEMA, WRITING, Knows, Person, connect, loaded

TOOLS = ExtendedAgentTools(PEOPLE_SCHEMA)
WRITES = {"create_node", "create_relationship", "bulk_create_nodes"}


def names(rows, column="n"):
    return [row[column]["properties"]["name"] for row in rows]


class TestReads:
    @pytest.fixture(scope="class")
    @staticmethod
    def db(neo4j_any):
        with loaded(neo4j_any, PEOPLE, schema=PEOPLE_SCHEMA) as db:
            yield db

    @pytest.mark.parametrize(
        ("arguments", "expected"),
        [
            ({"filters": {"name": "Ada"}}, ["Ada"]),
            ({"filters": {"age": "36", "born": "1815-12-10"}}, ["Ada"]),
            ({"filters": '{"name": "Bob"}', "order_by": None, "limit": None}, ["Bob"]),
            ({"filters": {}, "order_by": "name", "limit": 3}, ["Ada", "Bob", "Cy"]),
            ({"filters": [{"property": "age", "operator": "gt", "value": 30}], "order_by": "age"}, ["Ada", "Cy"]),
            ({"filters": [{"property": "age", "operator": "lt", "value": 25.5}]}, ["Bob"]),
            ({"filters": [{"property": "born", "operator": "gte", "value": "1900-01-01"}]}, ["Cy"]),
            ({"filters": [{"property": "skills", "operator": "contains", "value": "maths"}]}, ["Ada"]),
            ({"order_by": "age desc"}, ["Cy", "Ada", "Bob"]),
            ({"label": "City", "filters": {"post `code`": "W1"}, "order_by": "post `code` DESC"}, ["London"]),
        ],
    )
    def test_search_nodes(self, db, arguments, expected):
        assert names(db.execute(*TOOLS.handle_tool_call("search_nodes", {"label": "Person"} | arguments))) == expected

    @pytest.mark.parametrize(
        ("arguments", "expected"),
        [
            ({}, {("Ada", "in"), ("London", "out")}),
            ({"direction": "out"}, {("London", "out")}),
            ({"direction": "in"}, {("Ada", "in")}),
            ({"relationship_type": "KNOWS"}, {("Ada", "in")}),
        ],
    )
    def test_find_neighbors(self, db, arguments, expected):
        start = {"label": "Person", "match_properties": {"name": "Bob"}}
        rows = db.execute(*TOOLS.handle_tool_call("find_neighbors", start | arguments))
        assert {(row["neighbor"]["properties"]["name"], row["direction"]) for row in rows} == expected

    @pytest.mark.parametrize(
        ("label", "name", "depth", "expected"),
        [
            ("City", "London", 5, [["Cy", "Ada", "Bob", "London"]]),
            ("City", "London", 2, []),
            ("Person", "Cy", 5, [["Cy"]]),
        ],
    )
    def test_find_path(self, db, label, name, depth, expected):
        ends = {"source_label": "Person", "source_properties": {"name": "Cy"}, "target_properties": {"name": name}}
        rows = db.execute(*TOOLS.handle_tool_call("find_path", ends | {"target_label": label, "max_depth": depth}))
        assert [[node["properties"]["name"] for node in row["path"]["nodes"]] for row in rows] == expected

    def test_execute_cypher_runs_the_text_itself(self, db):
        cypher = "MATCH (p:Person {name: $name})  RETURN p.age AS age LIMIT 1"
        call = TOOLS.handle_tool_call("execute_cypher", {"cypher": cypher, "parameters": {"name": "Ada"}})
        assert call == (cypher, {"name": "Ada"})
        assert db.execute(*call) == [{"age": 36}]

    def test_get_graph_schema_comes_back_as_one_row(self, db):
        (row,) = db.execute(*TOOLS.handle_tool_call("get_graph_schema", {"format": "json"}))
        assert [GraphSchema.from_json(text) for text in row.values()] == [PEOPLE_SCHEMA]
        assert TOOLS.handle_tool_call("get_graph_schema", {}) == (PEOPLE_SCHEMA.to_prompt(), {})

    def test_the_builders(self, db):
        query = Query().match(Person, "p").where(Filter(property="age", operator="gte", value=25))
        query.where("p.age < $top OR p.name = 'Cy'", top=30).return_("p.name AS name").order_by("name DESC")
        assert db.execute(*query.skip(1).limit(5).build()) == [{"name": "Bob"}]
        walk = Traversal.neighbors(Person, match_props={"name": "Ada"}, rel_type=Knows, direction="out")
        assert [row["r"]["properties"] for row in db.execute(*walk)] == [{"since": 1833}]

    def test_a_read_only_database_says_why_it_refuses_a_write_tool(self, db):
        call = TOOLS.handle_tool_call("create_node", {"label": "Person", "properties": {"name": "Eve"}})
        with pytest.raises(QueryRejected, match=r"read.only"):
            db.execute(*call)


class TestWrites:
    @pytest.fixture
    def db(self, neo4j_latest):
        with loaded(neo4j_latest, PEOPLE, schema=PEOPLE_SCHEMA, policy=WRITING) as db:
            yield db

    def test_nodes(self, db, neo4j_latest):
        eve = {"name": "Eve", "born": "2001-02-03"}
        assert names(db.execute(*TOOLS.handle_tool_call("create_node", {"label": "Person", "properties": eve}))) == [
            "Eve"
        ]
        items = [{"name": "Oslo", "post `code`": "0001"}, {"name": "Rome"}]
        assert db.execute(*TOOLS.handle_tool_call("bulk_create_nodes", {"label": "City", "items": items})) == [
            {"created": 2}
        ]
        assert db.execute(*BulkOps.bulk_create_nodes(Person, [Person(name="Fay")])) == [{"created": 1}]
        assert neo4j_latest.run("MATCH (n) WHERE n.name IN ['Eve', 'Oslo', 'Rome'] RETURN n ORDER BY n.name") == [
            {"n": {"name": "Eve", "age": 0, "born": datetime.date(2001, 2, 3)}},
            *({"n": item} for item in items),
        ]

    def test_a_relationship_needs_exactly_one_node_at_each_end(self, db, neo4j_latest):
        neo4j_latest.run("CREATE (:Person {name: 'Bob'})")
        for source, target, created in [("Dee", "Cy", 1), ("Dee", "Bob", 0), ("Bob", "Dee", 0), ("Nobody", "Dee", 0)]:
            ends = {"source_match": {"name": source}, "target_match": {"name": target}}
            call = TOOLS.handle_tool_call(
                "create_relationship", {"rel_type": "KNOWS", "properties": {"since": 7}} | ends
            )
            assert len(db.execute(*call)) == created
        made = neo4j_latest.run("MATCH (a)-[:KNOWS {since: 7}]->(b) RETURN a.name AS a, b.name AS b")
        assert made == [{"a": "Dee", "b": "Cy"}]


def test_json_values_become_the_types_that_the_schema_declares(neo4j_latest):
    values = {
        "ZONED DATETIME": "2020-01-31T09:30:00+02:00",
        "LOCAL DATETIME": "2020-01-31T09:30:00",
        "ZONED TIME": "09:30:00Z",
        "LOCAL TIME": "09:30:00",
        "DURATION": "P1DT2H",
        "LIST<DATE>": ["2020-01-31"],
        "FLOAT": 2,
        "BOOLEAN": True,
    }
    schema = GraphSchema(node_properties={"T": {kind: kind for kind in values}})
    tools = ExtendedAgentTools(schema)
    with loaded(neo4j_latest, policy=WRITING) as db:
        db.execute(*tools.handle_tool_call("create_node", {"label": "T", "properties": values}))
        assert db.load_schema().node_properties == schema.node_properties
        assert len(db.execute(*tools.handle_tool_call("search_nodes", {"label": "T", "filters": values}))) == 1
    with pytest.raises(ToolError, match="in days and smaller units"):
        tools.handle_tool_call("create_node", {"label": "T", "properties": {"DURATION": "P1M"}})


def test_the_manual(neo4j_latest):
    with loaded(neo4j_latest, PEOPLE) as db, connect(neo4j_latest, policy=WRITING) as writable:
        run_page("docs/schema-tools.md", db=db, writable=writable)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("execute_cypher", {"cypher": "MATCH (n) DETACH DELETE n", "query_type": "write"}, "DELETE"),
        ("execute_cypher", {"cypher": "MATCH (n:Person) RETURN n"}, "LIMIT"),
        ("execute_cypher", {"cypher": "MATCH (n:Persn) RETURN n LIMIT 1"}, "Persn"),
        ("execute_cypher", {"cypher": "RETURN $x LIMIT 1"}, "x"),
        ("search_nodes", {}, "label: required"),
        ("search_nodes", {"label": "Persn"}, "Input should be 'City' or 'Person'"),
        ("search_nodes", {"label": "City", "filters": {"age": 1}}, "City has no property 'age'. It has: name"),
        ("search_nodes", {"label": "City", "order_by": "age"}, "City has no property 'age'"),
        ("search_nodes", {"label": "Person", "filters": {"born": 1815}}, "born takes DATE, written like '2020-01-31'"),
        ("search_nodes", {"label": "Person", "filters": {"name": None}}, "name takes STRING"),
        ("search_nodes", {"label": "Person", "limit": 101}, "limit: Input should be less than or equal to 100"),
        ("search_nodes", {"label": "Person", "filter": {}}, "filter: not known; the names are label, filters"),
        ("create_node", {"label": "Person", "properties": {"age": 3}}, "properties.name: required"),
        ("create_node", {"label": "Person", "properties": {"name": "A", "age": -1}}, "properties.age: Input should"),
        ("create_node", {"label": "Person", "properties": {"name": "A", "admin": True}}, "admin: not known"),
        ("bulk_create_nodes", {"label": "Person", "items": [{"name": "A"}, {}]}, r"items\[1\].name: required"),
        ("create_relationship", {"rel_type": "KNOWS", "source_match": {}, "target_match": {"age": 1}}, "source_match"),
    ],
)
def test_a_bad_call_says_what_to_change(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        TOOLS.handle_tool_call(name, arguments)


@pytest.mark.parametrize("name", ["drop_all", "", None, ["search_nodes"]])
def test_an_unknown_tool_is_none(name):
    assert TOOLS.handle_tool_call(name, "{") is None


def test_the_sets_and_their_spec_methods():
    assert [tool.name for tool in AgentTools(PEOPLE_SCHEMA)] == ["execute_cypher", "create_node", "create_relationship"]
    methods = "query create_node create_relationship search_nodes find_neighbors find_path get_schema bulk_create"
    specs = [getattr(TOOLS, f"{method}_tool_spec")(format="anthropic") for method in methods.split()]
    assert specs == TOOLS.all_tool_specs(format="anthropic")
    assert {tool.name for tool in TOOLS if tool.writes} == WRITES
    assert all(text in TOOLS.schema_context_for_prompt() for text in ("(:Person)-[:KNOWS]->(:Person)", "- find_path"))


def test_allow_writes_false_removes_every_way_to_write():
    write = {"cypher": "CREATE (:City {name: 'Oslo'})"}
    assert AgentTools(PEOPLE_SCHEMA, WRITING).handle_tool_call("execute_cypher", write) == (write["cypher"], {})
    tools = ExtendedAgentTools(PEOPLE_SCHEMA, Policy(read_only=False, allow={"admin"}), allow_writes=False)
    assert not any(tool.writes for tool in tools)
    for name in WRITES:
        assert tools.handle_tool_call(name, {}) is None
        assert name not in json.dumps(tools.all_tool_specs()) + tools.schema_context_for_prompt()
    for cypher in (write["cypher"], "DROP USER ada"):
        with pytest.raises(QueryRejected):
            tools.handle_tool_call("execute_cypher", {"cypher": cypher})


def test_writes_under_a_schema_from_a_file():
    tools = ExtendedAgentTools(GraphSchema.from_json(PEOPLE_SCHEMA.to_json()))
    call = tools.handle_tool_call("create_node", {"label": "Person", "properties": {"born": "2001-02-03"}})
    assert call == ("CREATE (n:Person {born: $p0}) RETURN n LIMIT 1", {"p0": datetime.date(2001, 2, 3)})
    with pytest.raises(ToolError, match="property_0: not known"):
        tools.handle_tool_call("create_node", {"label": "Person", "properties": {"property_0": 1}})


def test_a_removed_property_is_not_offered_read_or_written():
    tools = ExtendedAgentTools(PEOPLE_SCHEMA.without(properties={"Person": ["age"]}))
    assert '"age' not in json.dumps(tools.all_tool_specs())
    assert tools.handle_tool_call("create_node", {"label": "Person", "properties": {"name": "A"}})[1] == {"p0": "A"}
    with pytest.raises(ToolError, match="name: required"):
        tools.handle_tool_call("create_node", {"label": "Person", "properties": {}})


def test_a_type_between_several_labels_needs_them_named():
    tools = AgentTools(GraphSchema.from_dict([("A", "R", "B"), ("A", "R", "C")]))
    arguments = {"rel_type": "R", "source_match": {"id": 1}, "target_match": {"id": 2}, "properties": {"w": 3}}
    with pytest.raises(ToolError, match="Give source_label and target_label"):
        tools.handle_tool_call("create_relationship", arguments)
    cypher, params = tools.handle_tool_call("create_relationship", arguments | {"target_label": "C"})
    assert "(b:C {id: $p1})" in cypher and params == {"p0": 1, "p1": 2, "p2": 3}
    with pytest.raises(ToolError, match="w takes a string"):
        tools.handle_tool_call("create_relationship", arguments | {"target_label": "C", "properties": {"w": {"a": 1}}})


def test_a_query_is_always_a_read():
    with pytest.raises(QueryRejected):
        Query().match("Person").where("true) DETACH DELETE n WITH n WHERE (true").return_("n").build()
    with pytest.raises(ToolError, match="whole number"):
        Query().limit("1 UNION RETURN 1")
