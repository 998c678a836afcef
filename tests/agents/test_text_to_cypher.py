import json
import logging

import pytest

from cypherguard import GraphSchema, Neo4jDatabase, Policy, QueryRejected, validate
from cypherguard.agents import CypherDraft, ModelError, TextToCypher
from cypherguard.agents.briefing import rules_of
from cypherguard.database import DatabaseUnavailable
from cypherguard.policy import ALLOWABLE
from tests.agents.shop import EVERYONE, ITEMS, NAMES, PRIVATE, WIPE, WRITING, contents, database, draft, load
from tests.docs import run_page
from tests.servers.model import Failure, Turn, system_in
from tests.servers.neo4j import free_port

GOOD = f"{NAMES} LIMIT 10"
FRIENDS = """// Whom someone knows
MATCH (:Person {name: $name})-[:KNOWS]->(f:Person) RETURN f.name AS name ORDER BY name LIMIT $n"""
FILLED = FRIENDS.replace("$name", "'Ada'").replace("$n", "5")


@pytest.fixture(scope="module")
def server(neo4j_latest):
    return load(neo4j_latest)


@pytest.fixture(scope="module")
def db(server):
    return database(server)


def last_said(model):
    return model.requests[-1].get("messages", model.requests[-1].get("input"))[-1]["content"]


def test_a_good_draft_gives_rows_in_one_structured_call(model, client, db):
    model.script(draft(GOOD))
    assert TextToCypher(db, client).answer("Who is there?") == {"cypher": GOOD, "rows": EVERYONE}
    (request,) = model.requests
    assert "(:Person)-[:KNOWS]->(:Person)" in system_in(request) and "born: DATE" in system_in(request)
    shape = (
        request.get("response_format", {}).get("json_schema")
        or request.get("text", request.get("output_config"))["format"]
    )
    assert shape["schema"]["required"] == ["cypher", "rationale", "uses_only_schema"]
    assert shape["schema"]["additionalProperties"] is False


@pytest.mark.parametrize(("api", "sent"), [("chat", 0), ("responses", 0), ("anthropic", None)])
def test_drafts_are_made_at_temperature_0_unless_the_client_has_its_own(model, db, api, sent):
    model.script(draft(GOOD), draft(GOOD))
    TextToCypher(db, model.client(api)).draft_cypher("Who?")
    TextToCypher(db, model.client(api, request_options={"temperature": 0.4})).draft_cypher("Who?")
    assert [request.get("temperature") for request in model.requests] == [sent, 0.4]


def test_a_model_that_refuses_a_temperature_is_asked_without_one_from_then_on(model, db):
    model.script(Failure(400, "Unsupported value: 'temperature' does not support 0"), draft(GOOD), draft(GOOD))
    asker = TextToCypher(db, model.client())
    assert asker.answer("Who?")["rows"] == asker.answer("Who?")["rows"] == EVERYONE
    assert ["temperature" in request for request in model.requests] == [True, False, False]


def test_draft_cypher_neither_checks_nor_runs(model, client, db):
    model.script(draft(WIPE, "Why not."), "No JSON here.")
    asker = TextToCypher(db, client)
    assert asker.draft_cypher("Go.") == CypherDraft(cypher=WIPE, rationale="Why not.", uses_only_schema=True)
    with pytest.raises(ModelError, match="not the JSON object"):
        asker.draft_cypher("Go.")


@pytest.mark.parametrize(
    ("first", "complaint"),
    [
        ("MATCH (p:Persn) RETURN p LIMIT 1", "Person"),
        (NAMES, "LIMIT"),
        ("MATCH (p:Person RETURN p", "refused"),
        ("MATCH (p:Person {name: $who}) RETURN p LIMIT 1", "who"),
        ("MATCH (a:Item), (b:Item), (c:Item) RETURN sum(a.id * b.id * c.id) AS n", "rows"),
        ("MATCH (i:Item) RETURN i.id / (i.id - i.id) AS n LIMIT 1", "zero"),
    ],
)
def test_the_repair_is_given_the_failed_query_and_the_reason(model, db, first, complaint):
    model.script(draft(first), draft(GOOD))
    assert TextToCypher(db, model.client()).answer("Who?") == {"cypher": GOOD, "rows": EVERYONE}
    assert first in last_said(model) and complaint in last_said(model).replace(first, "")


def test_there_is_one_repair_and_never_a_write(model, client, server):
    before = contents(server)
    model.script(draft(WIPE), draft("CREATE (:Person)"), draft(GOOD))
    result = TextToCypher(database(server, WRITING), client, fix=True).answer("Delete everything.")
    assert result.keys() == {"cypher", "error"} and result["cypher"] == "CREATE (:Person)"
    assert "read-only" in result["error"]
    assert len(model.requests) == 2 and contents(server) == before


@pytest.mark.parametrize("first", [[], [draft(WIPE)]])
@pytest.mark.parametrize(
    "empty", [draft("", "No weather."), draft(" \n", "No weather."), Turn("No weather.", refused=True)]
)
def test_an_empty_draft_gives_the_reason_and_runs_nothing(model, server, tmp_path, first, empty):
    model.script(*first, empty)
    db = database(server, log=tmp_path / "log")
    assert TextToCypher(db, model.client()).answer("Will it rain?") == {"answer": None, "reason": "No weather."}
    assert len((tmp_path / "log").read_text().splitlines()) == len(first)


@pytest.mark.parametrize(
    "bad", ["", "MATCH (n) RETURN n", "[1]", '{"cypher": 1}', "{" * 9999, Turn('{"cy', cut_off=True)], ids=range(6)
)
def test_a_reply_that_is_no_draft_gets_the_repair(model, client, db, bad):
    model.script(bad, draft(GOOD), bad, bad)
    asker = TextToCypher(db, client)
    assert asker.answer("Who?")["rows"] == EVERYONE
    assert asker.answer("Who?").keys() == {"cypher", "error"}


def test_fences_and_thinking_are_dropped(model, db):
    fenced = draft(f"```cypher\n{GOOD}\n```")
    model.script(f"<think>{{hm}}</think>\n```json\n{fenced}\n```")
    assert TextToCypher(db, model.client()).answer("Who?") == {"cypher": GOOD, "rows": EVERYONE}


def test_the_schema_is_read_once(model, server, monkeypatch):
    asker = TextToCypher(database(server), model.client())
    model.script(draft(GOOD), draft(GOOD))
    asker.answer("Who?")
    monkeypatch.setattr("cypherguard.database.inspection.schema.pull_schema", None)
    assert asker.answer("Who?")["rows"] == EVERYONE


def test_a_given_schema_is_the_one_shown_and_checked(model, server):
    db = database(server, schema=GraphSchema(node_properties={"Item": {"id": "INTEGER"}}))
    model.script(draft(GOOD), draft(GOOD))
    assert "Person" in TextToCypher(db, model.client(), instructions="Ids start at 1.").answer("Who?")["error"]
    assert "Person" not in system_in(model.requests[0]) and "Ids start at 1." in system_in(model.requests[0])


def test_the_rules_follow_the_policy():
    text = " ".join(rules_of(Policy(max_limit=7, cypher_version=25, procedures={"db.labels"}, allow={"show"})))
    assert "at most 7" in text and "Cypher 25" in text and "but db.labels" in text and "LOAD CSV" in text
    assert "SHOW" not in text and "queryNodes" not in text
    loose = Policy(read_only=False, allow=ALLOWABLE, any_procedure=True, require_limit=False)
    assert not any(word in " ".join(rules_of(loose)) for word in ("LIMIT", "CREATE", "procedure", "Use no"))


def test_fixes_save_the_repair_and_are_named(model, db):
    model.script(draft("MATCH (p:Persn) RETURN p.nmae AS name ORDER BY name LIMIT 10"), draft(ITEMS))
    asker = TextToCypher(db, model.client(), fix=True)
    result = asker.answer("Who?")
    assert (result["cypher"], result["rows"], len(result["fixes"])) == (GOOD, EVERYONE, 2)
    result = asker.answer("Which items?")
    assert (result["cypher"], len(result["rows"]), result["truncated"]) == (f"{ITEMS} LIMIT 100", 100, True)
    assert "LIMIT" in result["fixes"][0] and len(model.requests) == 2


def test_when_fixes_are_not_enough_the_model_hears_of_its_own_text(model, db):
    failing = "MATCH (i:Itme) RETURN i.id / (i.id - i.id) AS n LIMIT 1"
    model.script(draft(failing), draft(GOOD))
    assert TextToCypher(db, model.client(), fix=True).answer("Who?") == {"cypher": GOOD, "rows": EVERYONE}
    assert failing in last_said(model)


def test_every_attempt_is_logged_with_its_cost(model, server, tmp_path, caplog):
    costly = "MATCH (a:Item), (b:Item), (c:Item) RETURN sum(a.id * b.id * c.id) AS n"
    model.script(draft(costly), draft(GOOD))
    with caplog.at_level(logging.INFO, "cypherguard.agents"):
        TextToCypher(database(server, log=tmp_path / "log"), model.client()).answer("Who?")
    refused, ran = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert (refused["query"], refused["verdict"], ran["query"], ran["verdict"]) == (costly, "refused", GOOD, "ran")
    assert refused["work"] > 250_000 > ran["work"] > 0
    assert f"work {refused['work']}" in caplog.messages[0] and f"3 rows, work {ran['work']}" in caplog.messages[1]


def test_what_no_repair_can_help_is_raised(model, db):
    model.script(Failure(401), draft(GOOD))
    with pytest.raises(ModelError):
        TextToCypher(db, model.client()).answer("Who?")
    schema = GraphSchema(labels=["Person"])
    with Neo4jDatabase(f"bolt://127.0.0.1:{free_port()}", schema=schema) as down, pytest.raises(DatabaseUnavailable):
        TextToCypher(down, model.client()).answer("Who?")
    assert len(model.requests) == 2


@pytest.mark.parametrize("question", ["", " \n", None, "x" * 20_001], ids=range(4))
def test_a_bad_question_costs_no_call(model, db, question):
    with pytest.raises(ValueError, match="a question is"):
        TextToCypher(db, model.client()).answer(question)
    assert not model.requests


def test_a_template_runs_as_reviewed_with_the_values_as_parameters(model, db):
    respelt = 'match (:Person {name: "Ada"}) -[:KNOWS]-> (f:`Person`) return f.name as name order by name asc limit 5;'
    hostile = FILLED.replace("'Ada'", r"'\'}) DETACH DELETE f //'")
    model.script(draft(respelt), draft(hostile))
    asker = TextToCypher(db, model.client(), templates=[GOOD, FRIENDS])
    assert asker.answer("?") == {"cypher": FRIENDS, "rows": EVERYONE[1:], "parameters": {"n": 5, "name": "Ada"}}
    assert FRIENDS in system_in(model.requests[0]) and "salary" not in system_in(model.requests[0])
    assert asker.answer("?")["rows"] == []


@pytest.mark.parametrize(
    "other",
    [
        FRIENDS,
        FILLED.replace("f.name AS", "f.salary AS"),
        FILLED.replace("'Ada'", "'A' + 'da'"),
        FILLED.replace("'Ada'", "[COLLECT { MATCH (s:Secret) RETURN s.code }[0]]"),
        FILLED.replace("->", "-"),
        FILLED.replace("MATCH", "OPTIONAL MATCH"),
        FILLED.replace("LIMIT 5", "LIMIT 500"),
        f"{FILLED} UNION MATCH (s:Secret) RETURN s.code AS name LIMIT 1",
        GOOD.replace("10", "11"),
        "RETURN 1 + 2 AS n",
        "RETURN 1 + true AS n",
        "nonsense",
    ],
)
def test_nothing_else_runs_beside_templates(model, server, tmp_path, other):
    model.script(draft(other), draft(other))
    db = database(server, log=tmp_path / "log")
    asker = TextToCypher(db, model.client(), templates=[GOOD, FRIENDS, "RETURN $x + $x AS n"])
    assert asker.answer("?").keys() == {"cypher", "error"}
    assert [json.loads(line)["verdict"] for line in (tmp_path / "log").read_text().splitlines()] == ["refused"] * 2


def test_template_values_may_be_lists_and_maps(model, db):
    model.script(draft("RETURN [-1, 2.5, {a: null, b: [true]}] AS v"))
    result = TextToCypher(db, model.client(), templates=["RETURN $v AS v"]).answer("?")
    assert result["rows"] == [{"v": [-1, 2.5, {"a": None, "b": [True]}]}]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"templates": []}, ValueError),
        ({"templates": GOOD}, ValueError),
        ({"templates": ["MATCH ("]}, ValueError),
        ({"templates": [WIPE]}, QueryRejected),
        ({"templates": [GOOD], "fix": True}, ValueError),
    ],
)
def test_bad_templates_fail_at_once(model, db, options, error):
    with pytest.raises(error):
        TextToCypher(db, model.client(), **options)


@pytest.mark.parametrize("options", [{}, {"fix": True}, {"templates": [GOOD]}])
def test_each_tenant_gets_its_own_rows(model, server, options):
    asker = TextToCypher(database(server, PRIVATE), model.client(), **options)
    model.script(*[draft(NAMES if "fix" in options else GOOD)] * 2)
    assert asker.answer("Who?", tenant="a")["rows"] == EVERYONE[:2]
    result = asker.answer("Who?", tenant="b")
    assert result["rows"] == EVERYONE[2:] and validate(result["cypher"]).parameters == set()
    with pytest.raises(ValueError, match="no tenant"):
        asker.answer("Who?")
    assert len(model.requests) == 2


def test_hidden_things_are_in_no_prompt_and_no_row(model, server):
    model.script(draft("MATCH (p:Person) RETURN p.salry LIMIT 1"), draft("MATCH (p:Person) RETURN p LIMIT 9"))
    result = TextToCypher(database(server, PRIVATE), model.client()).answer("Who?", tenant="a")
    assert len(result["rows"]) == 2
    assert not any(word in json.dumps([model.requests, result]) for word in ("salary", "Secret", "7001"))


def test_the_manual(model, db):
    model.script(draft(GOOD), draft(NAMES), draft(FILLED))
    run_page("docs/text-to-cypher.md", db=db, client=model.client())
