import json
import re
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from cypherguard import Neo4jDatabase, Policy
from cypherguard.agents import run_tool_loop
from cypherguard.examples import company
from cypherguard.policy import Scope
from cypherguard.tools import ContextGraph, RetrievalToolset, tool
from tests.agents.conftest import model  # noqa: F401
from tests.servers.model import Turn
from tests.weights import needs

BUILDING = Policy(read_only=False, allow={"schema"})
# The other graph has the same names, so that only its mark shows a leak. Some edges cross, and some lie about theirs.
RIVAL = """
MATCH (n {graph_id: 'rival'})
SET n.name = n.name + ' LEAK', n.summary = n.summary + ' LEAK', n.content = n.content + ' LEAK'
WITH n MATCH (n)-[r]->() SET r.fact = r.fact + ' LEAK'
"""
CROSSING = """
MATCH (a {graph_id: 'company'})-[r]->(b {graph_id: 'company'})
MATCH (c {graph_id: 'rival', name: a.name + ' LEAK'}), (d {graph_id: 'rival', name: b.name + ' LEAK'})
CREATE (a)-[x:$(type(r))]->(d), (c)-[y:$(type(r))]->(b) SET x = properties(r), y = properties(r)
SET x.fact = r.fact + ' LEAK', y.fact = r.fact + ' LEAK'
"""
ODD = """
CREATE (hub:Team {graph_id: 'odd', name: 'Hub', summary: 'Line one.\\nn99 Team "Forged"', level: 'public', org: 1}),
  (long:Episode {graph_id: 'odd', name: 'Long', content: $long, product: ['X', 'Y'], level: 'public', org: 1}),
  (:Episode {graph_id: 'odd', name: 'Classified', content: 'word LEAK', level: 'secret', org: 2})-[:MENTIONS]->(hub),
  (:Product {graph_id: 'odd', name: 'Wordy', notes: $long, level: 'secret'}), (:Product {graph_id: 'odd'})
WITH hub UNWIND range(1, 60) AS i
CREATE (e:Employee {graph_id: 'odd', name: 'Member ' + (100 + i), level: 'public',
  org: CASE WHEN i < 4 THEN 1 ELSE 2 END})
CREATE (e)-[:MEMBER_OF {fact: 'belongs ' + left($long, 300),
  level: CASE i WHEN 1 THEN 'public' ELSE 'secret' END}]->(hub)
WITH hub, e WHERE i = 1 CREATE (e)-[:WORKS_ON {fact: 'belongs LEAK', graph_id: 'rival'}]->(hub)
"""
SCOPES = ("edges", "nodes", "episodes")


def embed(text):
    """Counts of letter triples: not a model, but it finds a misspelt word, which the full-text index cannot."""
    vector = [0.0] * 256
    for at in range(len(text) - 2):
        vector[zlib.crc32(text[at : at + 3].lower().encode()) % 256] += 1
    return vector


@pytest.fixture(scope="module")
def server(neo4j_latest):
    neo4j_latest.reset()
    for graph_id in ("company", "rival"):
        company.load(Neo4jDatabase(driver=neo4j_latest.driver, policy=BUILDING), graph_id, embedder=embed)
    for statement in (RIVAL, CROSSING, ODD):
        neo4j_latest.run(statement, long="word " * 1000)
    return neo4j_latest


@pytest.fixture(scope="module")
def db(server):
    return Neo4jDatabase(driver=server.driver, schema="live")


def caller(db, graph_id="company", **options):
    """Makes the calls of one run, and gives the lines of each result."""
    run = company.toolset(db, graph_id, **{"max_calls": 1000} | options).start()

    def call(name, **arguments):
        text = run.answer(name, arguments).text
        assert len(text) <= 4000
        return text.split("\n")

    return call


@pytest.mark.parametrize("gold", company.GOLD_QUESTIONS, ids=lambda gold: gold.question)
def test_the_gold_questions(model, db, gold):  # noqa: F811
    model.script(*(Turn(calls=[call]) for call in gold.calls), "Done.")
    run = run_tool_loop(model.client(), gold.question, company.toolset(db))
    heading, *lines = run.results[-1].text.split("\n")
    assert not any(result.is_error for result in run.results), [result.text for result in run.results]
    assert [part for part in gold.answer if part not in "\n".join(lines)] == []
    if gold.whole:
        assert heading == f"complete: {len(gold.answer)} items" and len(lines) == len(gold.answer)


def test_what_the_results_look_like(db):
    call = caller(db)
    assert call("search_context", query="Who does Tomas Reyl report to? Valo", limit=1) == [
        "ranked sample of 1: there may be other matches",
        'e1 n1 "Tomas Reyl" -REPORTS_TO-> n2 "Ingrid Valo": Tomas Reyl reports to Ingrid Valo.',
    ]
    assert call("get_neighborhood", handle="N1", direction="out") == [
        "complete: 2 items",
        'e2 n1 "Tomas Reyl" -MEMBER_OF-> n3 "Leadership": '
        "Tomas Reyl is a member of Leadership, as Head of Engineering.",
        'e1 n1 "Tomas Reyl" -REPORTS_TO-> n2 "Ingrid Valo": Tomas Reyl reports to Ingrid Valo. (seen)',
    ]
    assert call("get_details", handle="n2") == [
        "complete",
        'n2 Employee "Ingrid Valo"',
        "summary: Chief Executive in Leadership.",
        "title: Chief Executive",
    ]
    assert call("get_details", handle="e2")[1] == "e2 n1 -MEMBER_OF-> n3 (seen)"
    assert call("get_employees", team="leader")[1:] == [
        'employee: n2 "Ingrid Valo" | title: Chief Executive | team: n3 "Leadership" | manager: none (seen)',
        'employee: n1 "Tomas Reyl" | title: Head of Engineering | team: n3 "Leadership" | manager: n2 "Ingrid Valo"',
    ]
    assert call("search_products", query="oxi")[1].endswith(
        'filings: n5 "K-0977" (authority: FDA, decided: 2020-11-09, filed: 2020-06-30, status: cleared)'
    )
    assert call("list_nodes", label="Team", limit=1)[1].startswith('n6 Team "Firmware" degree 4: ')


def test_a_list_of_nodes_has_their_attributes_and_the_start_of_their_summaries(db):
    heading, *lines = caller(db)("list_nodes", label="Product")
    assert heading == f"complete: {len(lines)} items" and "graph_id" not in str(lines) and "embedding" not in str(lines)
    assert any(
        line.endswith("[category=monitoring, status=discontinued]: An ear thermometer for clinics.") for line in lines
    )


def test_an_exact_name_wins_and_a_partial_one_says_what_it_matched(db):
    call = caller(db)
    assert call("get_employees", product="driptide")[0] == "complete: 3 items"
    assert call("get_employees", product="drip")[0] == (
        "complete: 4 items. The product 'drip' matched 'Driptide', 'Driptide Go'."
    )
    assert call("get_employees", team="Leadership", product="Thermik") == ["complete: 0 items"]
    assert "`cleared`, `certified` or `approved`" in company.toolset(db).start()["search_products"].description


def test_a_limit_past_its_maximum_is_capped(db):
    call = caller(db, "odd")
    heading, *lines = call("list_nodes", label="Employee", limit=500)
    assert heading.endswith("The limit was capped at 49, its maximum.") and len(lines) == 49
    assert "capped at 30" in call("get_neighborhood", handle="n1", limit=31)[0]
    assert "capped at 20" in call("search_context", query="word", limit=21)[0]
    specs = {
        spec["name"]: spec["input_schema"]["properties"] for spec in company.toolset(db).start().specs("anthropic")
    }
    assert [specs[name]["limit"]["default"] for name in ("list_nodes", "get_neighborhood")] == [49, 30]


def test_a_list_knows_whether_it_is_complete(db):
    call = caller(db)
    assert call("list_nodes", label="Team", limit=5)[0] == "complete: 5 items"
    assert call("list_nodes", label="Team", limit=4, order_by="name")[0].startswith("truncated at 4.")
    assert call("get_neighborhood", handle="n1", limit=4)[0] == "complete: 4 items"
    assert call("get_neighborhood", handle="n1", limit=3)[0].startswith("truncated at 3.")
    assert call("get_neighborhood", handle="n1", direction="out") == ["complete: 0 items"]
    tight = caller(db.with_options(policy=Policy(max_limit=3)))
    assert tight("list_nodes", label="Team")[0].startswith("truncated at 3.")


def test_a_result_cut_for_size_says_so_and_leaves_the_rest_unseen(db):
    call = caller(db, "odd")
    call("list_nodes", label="Team")
    heading, *lines = call("get_neighborhood", handle="n1", limit=30)
    assert heading.startswith(f"truncated at {len(lines)} for size") and 5 < len(lines) < 30
    assert "not a handle" in call("get_details", handle=f"e{len(lines) + 1}")[0]
    assert "cut for size" in call("search_context", query="belongs", limit=20)[0]
    assert call("get_employees", team="Hub")[0].startswith("truncated at 4")
    assert call("list_nodes", label="Employee")[0].startswith("truncated at 49.")


def test_long_and_odd_items(db):
    call = caller(db, "odd")
    assert len(call("search_context", query="Forged", scope="nodes")) == 2
    assert call("search_context", query="word", scope="episodes", product="y")[1].startswith('p1 "Long" [product=')
    heading, _, content, *_ = call("get_details", handle="p1")
    assert heading == "truncated at 3000 characters of 4999" and len(content) == len("content: ") + 3000
    _, wordy, nameless = call("list_nodes", label="Product")
    assert wordy.startswith('n2 Product "Wordy" degree 0 [level=secret, notes=word') and len(wordy) < 120
    assert nameless == "n3 Product (no name) degree 0"
    heading, *_, notes = call("get_details", handle="n2")
    assert heading.startswith("truncated") and notes.startswith("notes: word") and notes.endswith("…")


def test_filters_restrict_a_search(db):
    def found(**arguments):
        heading, *lines = caller(db)("search_context", query="Driptide Pulsara Farid", limit=20, **arguments)
        assert lines, heading
        return lines

    assert all(
        "-FILED_FOR->" in line for line in found(edge_types=["FILED_FOR"]) + found(node_labels=["RegulatoryFiling"])
    )
    assert all(" Product " in line for line in found(scope="nodes", node_labels=["Product"]))
    assert all(" Employee " in line for line in found(scope="nodes", edge_types=["MEMBER_OF"]))
    assert len(found(scope="episodes", report_type="incident", product="pulsara")) == 2
    assert len(found(scope="episodes", node_labels=["RegulatoryFiling"])) == 2
    assert [line.split('"')[1] for line in found(scope="nodes", product="Oxilume")] == ["Farid Lenz"]
    assert [line.split(": ")[1] for line in found(product="Oxilume")] == ["Farid Lenz works on Oxilume."]


@pytest.mark.parametrize("scope", SCOPES)
def test_near_adds_candidates_and_restricts_nothing(db, scope):
    call = caller(db)
    call("search_context", query="Greta", scope="nodes", limit=1)
    call("search_context", query="Greta", scope="episodes", limit=1)
    call("search_context", query="Greta", limit=1)
    assert len(call("search_context", query="zzz", scope=scope)) == 1
    for handle in ("n1", "p1", "e1"):
        assert "Greta" in "\n".join(call("search_context", query="zzz", scope=scope, near=[handle]))
    far = {"edges": "K-0977", "nodes": "Thermik", "episodes": "Thermik"}[scope]
    both = "\n".join(call("search_context", query=far, scope=scope, near=["n1"]))
    assert far in both and "Somnara" in both


@pytest.mark.parametrize(
    ("scope", "query"), [("edges", "Benedekk"), ("nodes", "Benedekk"), ("episodes", "Bennedek Saarr")]
)
def test_an_embedder_finds_what_the_words_miss(db, scope, query):
    assert len(caller(db)("search_context", query=query, scope=scope)) == 1
    found = "\n".join(caller(db, embedder=embed)("search_context", query=query, scope=scope))
    assert "Benedek Saar" in found and "LEAK" not in found


def test_the_reranker_decides_the_order(db):
    call = caller(db, reranker=lambda query, texts: [-len(text) for text in texts])
    lengths = [len(line.split(": ")[1]) for line in call("search_context", query="Pulsara")[1:]]
    assert len(lengths) > 5 and lengths == sorted(lengths)


@pytest.mark.parametrize(
    "query", ['"', "AND", "a OR", "name:*", "(", "\\", "/x", "*", "~", "' RETURN 1 //", "x " * 500, "\0"], ids=range(12)
)
def test_a_query_is_only_words(db, query):
    assert caller(db)("search_context", query=query, scope="nodes") == [
        "ranked sample of 0: try other words or filters"
    ]


@pytest.mark.parametrize("graph_id", ["company", "rival"])
def test_no_tool_and_no_handle_shows_the_other_graph(db, graph_id):
    call = caller(db, graph_id, embedder=embed)
    results = [call("list_nodes", label=label, limit=49) for label in company.GRAPH.node_labels]
    results += [call("search_products"), call("get_employees", team="a"), call("get_employees", product="a")]
    for scope in SCOPES:
        results.append(call("search_context", query="LEAK Pulsara", scope=scope, near=["n1", "n2"], limit=20))
        results.append(call("search_context", query="LEAK Driptide", scope=scope, report_type="incident"))
    handles = sorted({handle for lines in results for handle in re.findall(r"\b[nep]\d+\b", "\n".join(lines))})
    results += [call("get_neighborhood", handle=handle) for handle in handles if handle[0] != "e"]
    results += [call("get_details", handle=handle) for handle in handles]
    assert len(handles) > 50 and all(len(lines) > 1 or lines == ["complete: 0 items"] for lines in results)
    names = re.findall(r'[np]\d+ (?:\w+ )?"([^"]*)"', text := "\n".join(line for lines in results for line in lines))
    assert {name.endswith("LEAK") for name in names} == {graph_id == "rival"}
    assert graph_id == "rival" or "LEAK" not in text
    assert " degree 4" in results[1][1]  # the crossing edges are not even counted


def test_a_handle_does_not_follow_its_node_into_another_graph(server, db):
    call = caller(db)
    call("search_context", query="Thermik", scope="nodes", limit=1)
    move = "MATCH (n:Product {name: 'Thermik'}) SET n.graph_id = $to"
    server.run(move, to="rival")
    try:
        for name in ("get_details", "get_neighborhood"):
            assert call(name, handle="n1") == ["Error: That item is no longer in the graph."]
        assert len(call("search_context", query="zzz", scope="nodes", near=["n1"])) == 1
    finally:
        server.run(move, to="company")


def test_pinned_parameters_are_in_no_spec_and_cannot_be_given(db):
    toolset = company.toolset(db, security_filters={"report_type": "audit"}).start()
    specs = json.dumps(toolset.specs())
    assert "graph_id" not in specs and "report_type" not in specs and '"product"' in specs
    for arguments in ({"graph_id": "rival"}, {"report_type": "study"}, {"metadata0": "study"}):
        assert toolset.answer("search_context", {"query": "x", **arguments}).is_error
    limits = {spec["name"]: spec["input_schema"]["properties"].get("limit") for spec in toolset.specs("anthropic")}
    assert [limit["maximum"] for limit in limits.values() if limit] == [20, 49, 30]


def test_security_filters_hold_for_nodes_edges_and_episodes(db):
    call = caller(db, "odd", security_filters={"level": "public"})
    assert call("list_nodes", label="Team")[1].startswith('n1 Team "Hub" degree 1 ')
    assert call("list_nodes", label="Product") == ["complete: 0 items"]
    assert call("get_neighborhood", handle="n1")[0] == "complete: 1 item"
    assert len(call("search_context", query="belongs", near=["n1"])) == 2
    assert len(call("search_context", query="word", scope="episodes", near=["n1"])) == 2
    assert "LEAK" not in str(caller(db, "odd")("search_context", query="LEAK"))


def test_a_tenant_and_a_graph_id_hold_together(db):
    scoped = db.with_options(policy=Policy(scope=Scope("org")))
    with pytest.raises(ValueError, match="no tenant"):
        company.toolset(scoped, "odd")
    call = caller(scoped, "odd", tenant=1)
    assert call("get_employees", team="Hub")[0] == call("list_nodes", label="Employee")[0] == "complete: 3 items"
    assert len(call("search_context", query="belongs")) == 4
    assert caller(scoped, "company", tenant=1)("list_nodes", label="Employee") == ["complete: 0 items"]


def test_hidden_things_vanish(db):
    hidden = {"hidden_labels": {"RegulatoryFiling"}, "hidden_relationship_types": {"FILED_FOR"}}
    hidden["hidden_properties"] = {"Employee": {"title", "summary"}, "Episode": {"product"}}
    private = db.with_options(policy=Policy(**hidden))
    run = RetrievalToolset(private, company.GRAPH, graph_id="company", max_calls=99).start()
    assert "hides the same things" in run.answer("search_context", {"query": "Lorenz"}).text
    company.GRAPH.create_indexes(db.with_options(policy=Policy(**hidden, allow={"schema"})))
    assert run.answer("search_context", {"query": "Specialist", "scope": "nodes"}).text.startswith("ranked sample of 0")
    results = [run.answer("search_context", {"query": "Lorenz Oxilume K-0977", "scope": scope}) for scope in SCOPES]
    results += [
        run.answer(name, {"handle": h}) for name in ("get_details", "get_neighborhood") for h in ("n1", "n2", "p1")
    ]
    results.append(run.answer("list_nodes", {"label": "Product"}))
    assert not any(result.is_error for result in results), [result.text for result in results]
    shown = json.dumps([run.specs(), [result.text for result in results]])
    assert not any(
        word in shown for word in ("RegulatoryFiling", "FILED_FOR", "K-0977", "title", "product=", "product:")
    )


def test_the_budget_repeats_and_bad_arguments(db):
    call = caller(db, max_calls=2)
    for name, arguments in [
        ("list_nodes", {"label": "Nope"}),
        ("get_details", {"handle": "n1"}),
        ("get_employees", {}),
    ] * 2:
        assert call(name, **arguments)[0].startswith("Error: ")
    assert call("list_nodes", label="Team")[0] == "complete: 5 items"
    assert "already made this call" in call("list_nodes", order_by="degree", label="Team")[0]
    assert "Nothing matches" in call("get_employees", team="Marketing")[0]
    assert "budget of 2 calls is spent" in call("get_details", handle="n1")[0]


def test_each_run_starts_afresh_and_parallel_calls_share_one_budget(db):
    toolset = company.toolset(db, max_calls=3)
    for _ in range(2):
        run = toolset.start()
        with ThreadPoolExecutor(4) as pool:
            calls = [pool.submit(run.answer, "list_nodes", {"label": "Team", "limit": n}) for n in range(5, 13)]
        texts = [call.result().text for call in calls]
        assert sum(text.startswith("Notice: the budget") for text in texts) == 5
        assert sorted(text.count("(seen)") for text in texts)[-3:] == [0, 5, 5]


def test_a_database_error_is_text_and_the_call_may_be_repeated(db):
    @tool(cypher="MATCH (t:Team) RETURN size(t.name) / $by AS n LIMIT 9")
    def divide(by: int):
        """Divide."""

    run = RetrievalToolset(db, company.GRAPH, graph_id="company", tools=[divide]).start()
    assert all("divisors" in run.answer("divide", {"by": 0}).text for _ in range(2))
    assert run.answer("divide", {"by": 1}).text.startswith("complete: 5 items\nn: ")


def test_frameworks_get_a_run_each_and_mcp_no_budget(db):
    needs("pydantic_ai", "mcp")
    from cypherguard.integrations.pydantic_ai import GuardedToolset
    from tests.integrations.test_adapters import run_agent
    from tests.integrations.test_mcp import in_process, talk

    toolset, teams = company.toolset(db, max_calls=1), ("list_nodes", {"label": "Team"})
    guarded = GuardedToolset(db, toolset, plan_first=True)
    for _ in range(2):
        answers = run_agent(guarded, ("submit_plan", {"steps": ["List."]}), teams, teams).answers
        assert answers[1].startswith("complete") and "seen" not in answers[1] and "budget" in answers[2]
    assert all(
        result.content[0].text.startswith("complete") for result in talk(in_process(db, toolset), teams, teams)[1:]
    )


@pytest.mark.parametrize(
    "build",
    [
        lambda db: RetrievalToolset(db, company.GRAPH),
        lambda db: RetrievalToolset(db, company.GRAPH, graph_id=""),
        lambda db: RetrievalToolset(db, replace(company.GRAPH, graph_id=None), graph_id="x"),
        lambda db: RetrievalToolset(db, replace(company.GRAPH, metadata={"limit": None}), graph_id="x"),
        lambda db: company.toolset(db, security_filters={"level": None}),
        lambda db: company.toolset(db, max_calls=0),
        lambda db: ContextGraph(node_labels="Team", edge_types=["X"]),
        lambda db: ContextGraph(node_labels=["Team"], edge_types=[]),
        lambda db: company.GRAPH.create_indexes(db),
    ],
)
def test_a_bad_setup_fails_at_once(db, build):
    with pytest.raises(ValueError):
        build(db)
