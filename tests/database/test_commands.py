import json
import re

import pytest

from cypherguard import GraphSchema, Policy
from cypherguard.cli.main import main
from cypherguard.database import Plan
from tests.docs import run_page
from tests.servers.neo4j import free_port

PRODUCT = "MATCH (a:Person), (b:Person), (c:Person) WHERE a.age > b.age + c.age + 99 RETURN a LIMIT 1"


@pytest.fixture
def cli(people, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    for name, value in people.environment.items():
        monkeypatch.setenv(name, value)
    return lambda *words: (main(words), *capsys.readouterr())


def test_run_prints_a_table_or_json(cli):
    query = "MATCH (p:Person {id: $id}) RETURN p.name AS name, [p.age] AS ages, $text AS text LIMIT 1"
    words = "run", query, "--param", "id=7", "--param", "text=a\x1bb"
    assert cli(*words) == (0, "name     ages  text\n-------  ----  ------\nperson7  [27]  a\\x1bb\n", "1 row.\n")
    assert json.loads(cli(*words, "--format", "json")[1]) == [{"name": "person7", "ages": [27], "text": "a\x1bb"}]


def test_run_refuses_or_cuts(cli):
    status, out, err = cli("run", "MATCH (p:Person) RETURN p.id")
    assert (status, out, "missing-limit" in err) == (1, "", True)
    status, _, err = cli("run", "MATCH (p:Person) RETURN p.id", "--truncate")
    assert (status, err) == (0, "100 rows; the result was cut, and there are more.\n")
    assert "unknown-label" in cli("run", "MATCH (p:Persn) RETURN p LIMIT 1", "--live-schema")[2]


def test_explain_shows_the_plan_and_the_verdict(cli):
    status, out, _ = cli("explain", PRODUCT)
    assert (status, "└─ NodeByLabelScan" in out, "error[forbidden-operator]" in out) == (1, True, True)
    status, out, _ = cli("explain", "MATCH (p:Person) RETURN p LIMIT $n", "--param", "n=5", "--format", "json")
    assert (status, json.loads(out)["work"], Plan.from_dict(json.loads(out)["plan"]).query_type) == (0, 5, "r")
    assert cli("explain", "MATCH (")[0] == 1


def test_doctor_warns_of_an_open_server_and_writes_nothing(cli, people):
    status, out, _ = cli("doctor", "--strict", "--format", "json")
    statuses = {check["name"]: check["status"] for check in json.loads(out)}
    assert (status, statuses["write access"], statuses["db.transaction.timeout"]) == (1, "warning", "warning")
    assert people.run("MATCH (n) RETURN count(n) AS n") == [{"n": 300}]


def test_calibrate_proposes_a_budget_that_passes_the_queries(cli, tmp_path):
    pairs = "MATCH (a:Person), (b:Person) RETURN max(a.age - b.age)"
    (tmp_path / "usual.cypher").write_text(f"MATCH (p:Person) RETURN p LIMIT $n;\n{pairs};\nMATCH (;\n")
    status, out, err = cli("calibrate", "usual.cypher")
    assert (status, "usual.cypher:3: not planned" in err) == (1, True)
    assert re.search(r"^180,300 +usual\.cypher:2 ", out, re.MULTILINE)
    (tmp_path / "cypherguard.toml").write_text(out.rpartition("\n\n")[2])
    assert Policy.load().max_estimated_rows == 500_000
    assert cli("run", pairs, "--log", "ran.jsonl")[0] == 0
    assert json.loads(cli("calibrate", "ran.jsonl", "--format", "json")[1])["max_estimated_rows"] == 500_000


def test_a_pulled_schema_is_shown_offline(cli, monkeypatch, tmp_path):
    assert cli("schema", "pull", "-o", "schema.json")[0] == 0
    assert cli("schema", "pull")[1] == (tmp_path / "schema.json").read_text()
    schema = GraphSchema.load("schema.json")
    assert schema.patterns == {("Person", "KNOWS", "Person")}
    assert cli("schema", "show")[1].strip() == schema.to_prompt().strip()
    monkeypatch.delenv("NEO4J_URI")
    assert cli("schema", "show", "schema.json", "--format", "mermaid")[1].strip() == schema.to_mermaid().strip()
    assert cli("schema", "show", "schema.json", "--format", "markdown")[1].strip() == schema.to_markdown().strip()


@pytest.mark.parametrize("words", [["doctor"], ["run", PRODUCT], ["explain", PRODUCT], ["schema", "pull"]])
def test_a_missing_server_is_one_line(cli, monkeypatch, words):
    for uri, cause in (("", "NEO4J_URI is not set"), (f"bolt://127.0.0.1:{free_port()}", "Neo4j is unavailable")):
        monkeypatch.setenv("NEO4J_URI", uri)
        status, out, err = cli(*words)
        assert (status, out, err.count("\n"), cause in err) == (2, "", 1, True)


@pytest.mark.parametrize("page", ["docs/database.md", "docs/plans.md"])
def test_the_examples_in_the_manual(cli, page):
    assert "db" in run_page(page)
