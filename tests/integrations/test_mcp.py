import asyncio
import contextlib
import http.client
import json
import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from cypherguard import Policy
from tests.agents.shop import EVERYONE, ITEMS, NAMES, PRIVATE, PRIVATE_CONFIG, WIPE, WRITING, database
from tests.docs import fences, run_page
from tests.servers.neo4j import free_port
from tests.weights import needs

COMMAND = [sys.executable, "-m", "cypherguard", "mcp"]
TOOLS = ["get_neo4j_schema", "validate_cypher", "explain_cypher", "read_neo4j_cypher"]


@pytest.fixture(autouse=True)
def sdk(tmp_path, monkeypatch):
    needs("mcp")
    monkeypatch.chdir(tmp_path)


def subprocess_of(server, *flags, **variables):
    from mcp import StdioServerParameters

    return StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *flags], env=server.environment | variables)


def in_process(db, *toolsets, **options):
    from cypherguard.integrations.mcp import mcp_server

    return mcp_server(db, *toolsets, **options)


def talk(target, *calls, **options):
    """The tools by name, and then the result of each call."""
    from mcp import Client

    async def session():
        async with Client(target, **options) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            return [tools, *[await client.call_tool(*call) for call in calls]]

    return asyncio.run(session())


def read(query, **params):
    return "read_neo4j_cypher", {"query": query, **({"params": params} if params else {})}


def rows(result):
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_lists_reads_and_is_refused_a_write(server, mode):
    temporal = read(
        "MATCH (p:Person {name: $name}) RETURN p.born AS born, p.seen AS seen, p.waited AS waited", name="Ada"
    )
    calls = ("get_neo4j_schema", {"sample_size": 100}), temporal, read(WIPE), ("write_neo4j_cypher", {"query": WIPE})
    tools, schema, ada, wipe, write = talk(subprocess_of(server, NEO4J_READ_ONLY="false"), *calls, mode=mode)
    assert list(tools) == TOOLS
    assert all(tool.annotations.read_only_hint and not tool.annotations.destructive_hint for tool in tools.values())
    assert list(tools["read_neo4j_cypher"].input_schema["properties"]) == ["query", "params"]
    assert "(:Person)-[:KNOWS]->(:Person)" in schema.content[0].text
    seen = "2024-02-29T01:02:00.000000000+01:00[Europe/Paris]"
    assert rows(ada) == [{"born": "1815-12-10", "seen": seen, "waited": "P1DT2H"}]
    assert wipe.is_error and "DELETE writes to the graph, and the policy is read-only" in wipe.content[0].text
    assert write.is_error and "no tool named" in write.content[0].text


def test_a_missing_limit_is_added_and_a_cut_is_said(server):
    calls = read(NAMES), read(ITEMS), read(f"{ITEMS} LIMIT 5000"), read("MATCH (i:Item {id: 0}) RETURN i")
    _, few, many, high, none = talk(in_process(database(server)), *calls)
    assert rows(few) == EVERYONE and len(few.content) == 1
    assert rows(many) == rows(high) == [{"id": id} for id in range(1, 101)]
    assert "cut after 100 rows" in many.content[1].text
    assert rows(none) == []


def test_validate_and_explain_agree_with_the_read_tool(server):
    costly = "MATCH (a:Item), (b:Item), (c:Item) RETURN sum(a.id * b.id * c.id) AS n"
    queries = NAMES, "MATCH (p:Persn) RETURN p", WIPE, costly
    calls = [(tool, {"query": query}) for tool in TOOLS[1:] for query in queries]
    results = talk(in_process(database(server, WRITING)), *calls)[1:]
    assert [rows(result)["ok"] for result in results[:8]] == [True, False, False, True, True, False, False, False]
    assert [result.is_error for result in results[8:]] == [False, True, True, True]
    assert [found["code"] for found in rows(results[1])["findings"]] == ["unknown-label"]
    assert rows(results[7])["estimated_work"] > rows(results[7])["budget"] > rows(results[4])["estimated_work"]
    assert "NodeByLabelScan" in rows(results[4])["operators"]


def test_bad_calls_come_back_as_reasons(server):
    calls = (
        ("read_neo4j_cypher", {}),
        ("read_neo4j_cypher", {"query": 1}),
        read("RETURN 1 / $n", n=0),
        read("RETURN $x"),
    )
    results = talk(in_process(database(server)), *calls)[1:]
    for result, cause in zip(results, ["query: required", "valid string", "zero", "x"], strict=True):
        assert result.is_error and cause in result.content[0].text


def test_embeddings_are_left_out_and_writes_are_opt_in(server):
    create = "write_neo4j_cypher", {"query": "CREATE (:Item {id: -1, tenant: $v})", "params": {"v": [0.5] * 300}}
    remove = "write_neo4j_cypher", {"query": "MATCH (i:Item {id: -1}) DELETE i"}
    whole = read("MATCH (i:Item {id: -1}) RETURN i, i.tenant AS named")
    tools, made, found, refused, _ = talk(subprocess_of(server, "--allow-writes"), create, whole, read(WIPE), remove)
    assert tools["write_neo4j_cypher"].annotations.destructive_hint
    assert rows(made) == {"_contains_updates": True, "nodes_created": 1, "properties_set": 2, "labels_added": 1}
    assert rows(found)[0]["i"]["properties"]["tenant"] == "<300 numbers left out>"
    assert rows(found)[0]["named"] == "<300 numbers left out>" and refused.is_error
    with pytest.raises(ValueError, match="read_only=False"):
        in_process(database(server), allow_writes=True)


def test_the_variables_of_mcp_neo4j_cypher_and_the_tool_sets(server):
    variables = {"NEO4J_URI": "", "NEO4J_URL": server.uri, "NEO4J_DATABASE": "neo4j", "NEO4J_NAMESPACE": "shop"}
    variables |= {"NEO4J_RESPONSE_TOKEN_LIMIT": "100", "NEO4J_READ_TIMEOUT": "3", "NEO4J_SCHEMA_SAMPLE_SIZE": "5"}
    sets = ["--tools", "schema", "--tools", "entity", "--tools", "cypherguard.examples.survey:TOOLS"]
    sets += ["--tools", "cypherguard.examples.company:toolset"]
    target = subprocess_of(server, "--transport", "stdio", *sets, **variables)
    search = "shop-search_nodes", {"label": "Person", "filters": {"name": "Bob"}}
    tools, items, bob = talk(target, ("shop-read_neo4j_cypher", {"query": ITEMS}), search)
    assert {"shop-search_entity", "shop-get_answer_options", "shop-search_context"} < set(
        tools
    ) and "shop-create_node" not in tools
    assert "after 3 s" in tools["shop-read_neo4j_cypher"].description
    assert 5 < len(rows(items)) < 30 and "Cut for size" in items.content[1].text
    assert rows(bob)[0]["n"]["properties"]["name"] == "Bob"


def test_a_tenant_sees_its_own_rows_and_nothing_hidden(server, tmp_path):
    (tmp_path / "cypherguard.toml").write_text(PRIVATE_CONFIG)
    calls = [("get_neo4j_schema", {}), ("search_nodes", {"label": "Person"}), read("MATCH (p:Person) RETURN p")]
    calls += [("validate_cypher", {"query": NAMES}), ("explain_cypher", {"query": NAMES}), read(NAMES)]
    results = talk(subprocess_of(server, "--tenant", "a", "--tools", "schema"), *calls)
    assert [len(rows(result)) for result in results[2:4]] == [2, 2]
    assert rows(results[4])["ok"] and rows(results[5])["ok"] and rows(results[6]) == EVERYONE[:2]
    assert not any(word in str(results) for word in ("salary", "Secret", '"Cy"'))
    with pytest.raises(ValueError, match="no tenant"):
        in_process(database(server, PRIVATE))


def test_entity_tools_hop_over_the_types_that_are_not_hidden(server, tmp_path):
    (tmp_path / "cypherguard.toml").write_text('[policy]\nhidden_relationship_types = ["BOUGHT"]\n')
    server.run("CREATE (x:Entity {id: 'x'})-[:KNOWS]->(:Entity {id: 'y'}), (x)-[:BOUGHT]->(:Entity {id: 'z'})")
    try:
        tools, found = talk(subprocess_of(server, "--tools", "entity"), ("get_neighbors", {"entity_id": "x"}))
    finally:
        server.run("MATCH (e:Entity) DETACH DELETE e")
    assert [row["entity"]["id"] for row in rows(found)] == ["y"]
    assert "BOUGHT" not in str(tools)


def test_a_tool_with_access_rules_does_not_run_on_a_database_without_them(server):
    from cypherguard import ExtendedAgentTools

    db = database(server, Policy())
    tools = ExtendedAgentTools(db.load_schema(), PRIVATE)
    _, result = talk(in_process(db, tools), ("search_nodes", {"label": "Person"}))
    assert result.is_error and "access rules" in result.content[0].text


def test_it_starts_without_its_database_and_says_why_calls_fail(server):
    tools, result = talk(subprocess_of(server, NEO4J_URI=f"bolt://127.0.0.1:{free_port()}"), read(NAMES))
    assert list(tools) == TOOLS and result.is_error and "Neo4j is unavailable" in result.content[0].text


@contextlib.contextmanager
def over_http(server, **variables):
    environment = os.environ | server.environment | {"NEO4J_TRANSPORT": "http", "NEO4J_MCP_SERVER_PORT": "0"}
    with subprocess.Popen(COMMAND, env=environment | variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            announcement = process.stderr.readline()
            assert announcement.startswith("Serving MCP at http://127.0.0.1:"), announcement
            yield announcement.split()[-1]
        finally:
            process.kill()


def status(url, method="POST", **headers):
    address = urlsplit(url)
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with contextlib.closing(http.client.HTTPConnection(address.hostname, address.port, timeout=60)) as connection:
        connection.request(method, address.path, body, headers)
        return connection.getresponse().status


def test_http_binds_to_loopback_and_checks_host_and_origin(server):
    with over_http(server) as url:
        assert rows(talk(url, read(NAMES))[1]) == EVERYONE
        assert status(url) == status(url.rstrip("/")) == status(url, Host="localhost") == 200
        assert status(url, Host="other.example") == status(url, Host="localhost.other.example:80") == 421
        assert status(url, Origin="https://other.example") == status(url, Origin="http://localhost:3000") == 403


def test_http_accepts_the_hosts_and_origins_that_are_named(server):
    named = {"NEO4J_MCP_SERVER_ALLOWED_HOSTS": "graph.example", "NEO4J_MCP_SERVER_ALLOW_ORIGINS": "https://app.example"}
    with over_http(server, NEO4J_MCP_SERVER_PATH="/api/mcp", **named) as url:
        assert status(url, Host="graph.example:8000", Origin="https://app.example") == 200
        assert status(url, "OPTIONS", Origin="https://app.example", **{"Access-Control-Request-Method": "POST"}) == 200
        assert (status(url), status(url, Host="graph.example", Origin="https://other.example")) == (421, 403)


@pytest.mark.parametrize(
    ("flags", "variables", "cause"),
    [
        (["--allow-writes"], {"NEO4J_READ_ONLY": "True"}, "contradicts"),
        ([], {"NEO4J_READ_TIMEOUT": "soon"}, "--read-timeout"),
        ([], {"NEO4J_TRANSPORT": "sse"}, "http replaces sse"),
        (["--transport", "http", "--allow-origins", "*"], {}, "wildcard"),
        (["--namespace", "two words"], {}, "a tool's name"),
        (["--tools", "other"], {}, "--tools takes"),
        (["--tools", "cypherguard:nothing"], {}, "nothing"),
        (["--tools", "cypherguard:__version__"], {}, "must be a tool"),
        (["--tenant", "a"], {}, "no scope"),
        (["--config", "scoped.toml"], {}, "--tenant"),
    ],
)
def test_a_bad_setting_is_one_line(server, monkeypatch, capsys, tmp_path, flags, variables, cause):
    from cypherguard.cli.main import main

    (tmp_path / "scoped.toml").write_text(PRIVATE_CONFIG)
    for name, value in (server.environment | variables).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SystemExit, match="2"):
        sys.exit(main(["mcp", *flags]))
    out, err = capsys.readouterr()
    assert out == "" and cause in err and err.count("\n") == 1


def test_the_manual(server):
    (config,) = [json.loads(text) for _, text in fences("docs/mcp.md", "json")]
    entry = config["mcpServers"]["neo4j"]
    flags = entry["args"][entry["args"].index("mcp") + 1 :]
    assert rows(talk(subprocess_of(server, *flags, **entry["env"] | server.environment), read(NAMES))[1]) == EVERYONE
    assert "shop-get_answer_options" in talk(run_page("docs/mcp.md", db=database(server))["server"])[0]
