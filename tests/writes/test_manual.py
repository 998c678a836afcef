import json
from pathlib import Path

from tests.docs import fences, run_page
from tests.integrations.test_mcp import subprocess_of, talk
from tests.weights import needs


def test_the_example_in_python(empty, monkeypatch):
    for name, value in empty.environment.items():
        monkeypatch.setenv(name, value)
    run_page("docs/writes.md")["db"].close()


def test_the_example_over_mcp(empty, tmp_path, monkeypatch):
    needs("mcp")
    monkeypatch.chdir(tmp_path)
    Path("cypherguard.toml").write_text(fences("docs/writes.md", "toml")[0][1])
    recall = "read_neo4j_cypher", {"query": "MATCH (m:Memory) RETURN m.text AS text"}
    writes = "CREATE (:Memory {text: 'x'})", "MATCH (m:Memory {text: 'y'}) DELETE m", "MATCH (n) DETACH DELETE n"
    calls = [("write_neo4j_cypher", {"query": query}) for query in writes]
    server = subprocess_of(empty, *fences("docs/writes.md", "sh")[0][1].split()[2:])
    tools, *answers, wiped, schema = talk(server, recall, *calls[:2], recall, calls[2], ("get_neo4j_schema", {}))
    assert [json.loads(answer.content[0].text) for answer in answers] == [
        [],
        {"_contains_updates": True, "nodes_created": 1, "labels_added": 1, "properties_set": 2},
        {},
        [{"text": "x"}],
    ]
    assert wiped.is_error and "could delete any node" in wiped.content[0].text
    assert "Memory" in schema.content[0].text
    assert "You may create ABOUT, Memory" in tools["write_neo4j_cypher"].description
    assert empty.run("MATCH (m) RETURN m.user AS user") == [{"user": "ann"}]
