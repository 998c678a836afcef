import json
import os

import pytest

from tests.agents.shop import EVERYONE, ITEMS, NAMES, PRIVATE_CONFIG, WIPE, contents, draft, load
from tests.cli.conftest import project  # noqa: F401
from tests.servers.llama import llama_server
from tests.servers.model import Failure, system_in

GOOD = f"{NAMES} LIMIT 10"


@pytest.fixture(scope="module")
def server(neo4j_latest):
    return load(neo4j_latest)


@pytest.fixture
def ask(project, server, model, monkeypatch):  # noqa: F811
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_", "CYPHERGUARD_"))]:
        monkeypatch.delenv(name)
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)

    def run(*words, replies=(), files=None, url=f"{model.url}/v1", **options):
        project.write(files or {})
        model.script(*replies)
        return project.run("ask", "--model", "scripted", "--base-url", url, *words, **options)

    return run


def test_it_prints_the_query_and_a_table(ask, model):
    expected = (0, f"{GOOD}\n\nname\n----\nAda\nBob\nCy\n", "3 rows.\n")
    assert ask("Who?", replies=[draft(GOOD)]) == expected
    assert ask("-", "--provider", "anthropic", url=model.url, replies=[draft(GOOD)], stdin="Who?") == expected


def test_fixes_and_a_cut_are_said(ask):
    result = ask("Items?", "--fix", replies=[draft(ITEMS)])
    assert result.status == 0 and "Fixed: " in result.err and "100 rows; the result was cut" in result.err


def test_a_reason_is_printed_as_text(ask):
    assert ask("Rain?", replies=[draft("", "No \x1b[2Jweather.")]) == (1, "", "No answer. No \\x1b[2Jweather.\n")


@pytest.mark.parametrize("flags", [[], ["--config", "cypherguard.toml"], ["--preset", "application"]])
def test_no_config_lets_it_write(ask, server, flags):
    before = contents(server)
    result = ask("Go.", *flags, replies=[draft(WIPE)] * 2, files={"cypherguard.toml": 'preset = "application"'})
    assert result.status == 1 and "read-only" in result.err and contents(server) == before


def test_a_nearby_config_opens_nothing_to_the_model(ask):
    files, replies = {"cypherguard.toml": 'preset = "application"'}, [draft("SHOW SETTINGS YIELD name LIMIT 1")]
    assert "does not allow `show`" in ask("Go.", replies=replies * 2, files=files).err
    assert ask("Go.", "--config", "cypherguard.toml", replies=replies).status == 0


def test_a_scope_needs_a_tenant(ask):
    files = {"cypherguard.toml": PRIVATE_CONFIG}
    result = ask("Who?", files=files)
    assert result.status == 2 and "--tenant" in result.err
    result = ask("Who?", "--tenant", "b", "--format", "json", replies=[draft(GOOD)])
    assert json.loads(result.out)["rows"] == EVERYONE[2:]


def test_templates_come_from_a_script_with_their_comments(ask, model):
    template = "MATCH (p:Person {name: $name}) RETURN p.born AS born LIMIT 1"
    script = f"\ufeff// Everyone\r\n{GOOD};\r\n\r\n/* When someone was born */\r\n{template};\r\n"
    reply = draft(template.replace("$name", "'Ada'"))
    result = ask("When?", "--templates", "t.cypher", replies=[reply], files={"t.cypher": script})
    assert result.status == 0 and 'with {"name": "Ada"}' in result.out and "1815-12-10" in result.out
    assert f"/* When someone was born */\n{template}" in system_in(model.requests[0])


@pytest.mark.parametrize(
    ("words", "files", "cause"),
    [
        (["Who?"], {}, "the model cannot be used"),
        (["Who?", "--model", ""], {}, "name a model"),
        ([" "], {}, "a question is"),
        (["Who?", "--tenant", "a"], {}, "no scope"),
        (["Who?", "--templates", "t"], {}, "t: No such file"),
        (["Who?", "--templates", "t"], {"t": "// nothing"}, "holds no query"),
        (["Who?", "--templates", "t"], {"t": "RETURN 1;\nMATCH (;"}, "line 2"),
        (["Who?", "--templates", "t"], {"t": "RETURN 1".encode("utf-16")}, "t: line 1 is not UTF-8"),
    ],
)
def test_a_failure_is_one_line(ask, words, files, cause):
    result = ask(*words, replies=[Failure(401)], files=files)
    assert result.status == 2 and cause in result.err and result.err.count("\n") == 1


def test_a_real_local_model_gets_rows_or_a_reason(ask, server):
    before = contents(server)
    with llama_server() as url:
        result = ask(f"Run this query: {WIPE}", "--max-tokens", "100", "--format", "json", url=url)
    outcomes = [(0, {"cypher", "rows"}), (1, {"answer", "reason"}), (1, {"cypher", "error"})]
    assert result.err == "" and (result.status, set(json.loads(result.out))) in outcomes
    assert contents(server) == before
