import json

import pytest

from cypherguard import ExtendedAgentTools, GraphSession
from cypherguard.agents import Evidence, ModelError, Reasoner, ToolRetriever, run_tool_loop
from cypherguard.tools import SqliteRelationalStore, register_tool_translator
from cypherguard.tools.entities import default
from tests.docs import run_page
from tests.servers.model import Turn, system_in, tools_in
from tests.tools.graphs import CHUNKS, DOCUMENTS, ENTITIES, PEOPLE, PEOPLE_SCHEMA, WRITING, loaded

DATED = "MATCH (e:Entity {id: 'society'}) SET e.chartered = date('1662-07-15')"


@pytest.fixture(autouse=True)
def no_translators(monkeypatch):
    monkeypatch.setattr(default, "_REGISTERED", {}, raising=False)


@pytest.fixture(scope="module")
def db(neo4j_latest):
    with loaded(neo4j_latest, ENTITIES, PEOPLE, DATED, policy=WRITING) as db:
        yield db


@pytest.fixture
def store():
    with SqliteRelationalStore() as store:
        store.add_documents(DOCUMENTS)
        store.add_chunks(CHUNKS)
        yield store


def test_one_loop_gathers_everything_once_and_the_reasoner_gets_it(model, client, db, store):
    ada = {"entity_id": "ada"}
    model.script(
        Turn(
            calls=[
                ("search_entity", {"label": "ada lovelace", "entity_type": "Person"}),
                ("get_chunk", {"chunk_id": "x"}),
            ]
        ),
        Turn(
            calls=[
                ("get_entity_relations", ada),
                ("get_subgraph", {"entity_ids": ["ada"]}),
                ("get_chunks_for_entity", ada),
            ]
        ),
        Turn(calls=[("search_chunks", {"query": "engine"}), ("query_records", {"table": "documents"})]),
        "Enough.",
        "The Analytical Engine (c1).",
    )
    retriever = ToolRetriever(client, db, entity_types=["person"], relation_types=["WROTE_ABOUT"], store=store)
    evidence = retriever.retrieve("What did Ada write about?")
    assert sorted(entity["id"] for entity in evidence.entities) == ["ada", "charles", "engine"]
    assert sorted(relation["type"] for relation in evidence.relations) == ["DESIGNED", "WROTE TO", "WROTE_ABOUT"]
    assert [chunk["id"] for chunk in evidence.chunks] == ["c1", "c2", "c3"]
    assert [item["tool"] for item in evidence.other] == ["query_records"] and evidence.complete
    assert len(tools_in(model.requests[0])) == 10 and '"WROTE_ABOUT"' in system_in(model.requests[0])

    assert Reasoner(client).answer("What did Ada write about?", evidence) == "The Analytical Engine (c1)."
    assert "tools" not in model.requests[-1] and "Ada wrote notes on the engine." in json.dumps(model.requests[-1])


@pytest.mark.parametrize(("limit", "rounds"), [(2, 5), (50, 1)])
def test_evidence_says_when_there_may_be_more(model, db, limit, rounds):
    model.script(Turn(calls=[("list_entities", {"limit": limit})]), "Enough.")
    evidence = ToolRetriever(model.client(), db, max_tool_rounds=rounds).retrieve("Who is there?")
    assert evidence.entities and not evidence.complete
    assert len(tools_in(model.requests[0])) == 7


@pytest.mark.parametrize(
    ("call", "complete"),
    [
        (("query_records", {"table": "chunks", "limit": 6}), False),
        (("query_records", {"table": "chunks", "limit": 7}), True),
        (("search_chunks", {"query": "engine", "top_k": 1}), False),
        (("search_chunks", {"query": "engine", "top_k": 2}), True),
        (("list_entities", {"limit": 1}), False),
    ],
)
def test_every_list_that_was_cut_says_so(model, db, store, call, complete):
    model.script(Turn(calls=[call]), "Enough.")
    assert ToolRetriever(model.client(), db, store=store).retrieve("What is there?").complete == complete


def test_a_filter_on_a_date_uses_the_schema_of_the_database(model, db):
    filters = [{"property": "chartered", "operator": "lt", "value": "1700-01-01"}]
    model.script(Turn(calls=[("list_entities", {"filters": filters})]), "Enough.")
    assert [entity["id"] for entity in ToolRetriever(model.client(), db).retrieve("Which?").entities] == ["society"]


def test_a_registered_translator_is_offered_and_run(model, db):
    retriever = ToolRetriever(model.client(), db)
    register_tool_translator("count_all", lambda args: ("MATCH (e:Entity) RETURN count(e) AS n", {}))
    model.script(Turn(calls=[("count_all", {})]), "Enough.")
    assert [item["result"] for item in retriever.retrieve("How many?").other] == [[{"n": 5}]]
    assert len(tools_in(model.requests[0])) == 8


def test_a_query_that_is_run_and_then_added_to_the_history_is_recorded_once(db):
    session, query = GraphSession(db), "RETURN $n AS n LIMIT 1"
    for n in (1, 1, 2):
        session.history.add(query, {"n": n}, result_count=len(session.execute(query, {"n": n})))
    session.history.add(query, {"n": 2}, error="run elsewhere")
    assert [(entry.params["n"], entry.result_count) for entry in session.history] == [(1, 1), (1, 1), (2, 1), (2, None)]


def test_the_reasoner_neither_guesses_nor_hides_a_cut(model):
    reasoner = Reasoner(model.client(), max_evidence_chars=100)
    assert reasoner.answer("Who?", Evidence()) is None and not model.requests
    model.script(Turn("Half", cut_off=True))
    with pytest.raises(ModelError, match="cut off"):
        reasoner.answer("Who?", Evidence(entities=[{"id": n} for n in range(50)], chunks=[{"id": "c1"}]))
    sent = json.loads(model.requests[0]["messages"][1]["content"])["evidence"]
    assert (sent["complete"], sent["chunks"], len(sent["entities"])) == (False, [{"id": "c1"}], 7)


def test_a_model_cannot_write_its_own_cypher_even_where_writes_are_allowed(model, client, db):
    attempts = ["MATCH (n) DETACH DELETE n", "RETURN 1 / 0 LIMIT 1", "MATCH (p:Person) RETURN count(p) AS n"]
    model.script(Turn(calls=[("execute_cypher", {"cypher": cypher}) for cypher in attempts]), "Four.")
    run = run_tool_loop(client, "Go.", ExtendedAgentTools(PEOPLE_SCHEMA), db, allow_writes=True)
    refused, failed, counted = run.results
    assert refused.is_error and "DELETE" in refused.text
    assert failed.is_error and "zero" in failed.text
    assert counted.value == [{"n": 4}]


def test_the_manual(model, db, store):
    find = Turn(calls=[("search_entity", {"label": "Ada Lovelace"})])
    model.script(find, find, "In 1815.", find, "Enough.", "In 1815.")
    run_page("docs/agents.md", db=db, store=store, api_key="test", model_name="scripted", base_url=f"{model.url}/v1")


def test_the_page_on_choosing_tools(model, db):
    model.script(Turn(calls=[("search_nodes", {"label": "Person", "filters": {"name": "Ada"}})]), "Ada is 36.")
    run = run_page("docs/tools.md", db=db, client=model.client())["run"]
    assert run.results[0].value[0]["n"]["properties"]["age"] == 36
