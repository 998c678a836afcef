"""The mapping and the indexes, on both releases of the server, and the manual."""

from cypherguard import Neo4jDatabase
from cypherguard.tools import ContextGraph, RetrievalToolset
from tests.agents.conftest import model  # noqa: F401
from tests.docs import run_page
from tests.servers.model import Turn
from tests.tools.cross_encoder import model_folder
from tests.tools.test_retrieval import BUILDING, SCOPES

GRAPH = ContextGraph(
    node_labels=["My `Thing`"],
    edge_types=["LINKS TO"],
    episode_label="Doc",
    mentions="ABOUT",
    metadata={"doc kind": None},
    graph_id="group id",
    name="title",
    summary="about",
    fact="said",
    content="body",
    embedding="v",
)
DATA = """
CREATE (a:`My ``Thing``` {title: 'Apple', `group id`: 7, v: [1.0, 0.0]})
         -[:`LINKS TO` {said: 'apples', v: [1.0, 0.0]}]->(a),
       (:Doc {title: 'Notes', body: 'On apples.', `doc kind`: 'memo', `group id`: 7, v: [1.0, 0.0]})-[:ABOUT]->(a)
"""


def test_one_call_sets_up_any_mapping(neo4j_any):
    neo4j_any.reset()
    db = Neo4jDatabase(driver=neo4j_any.driver, schema="live", policy=BUILDING)
    run = RetrievalToolset(db, GRAPH, graph_id=7, embedder=lambda text: [1, 0.1], max_calls=99).start()
    assert run.answer("list_nodes", {"label": "My `Thing`"}).text == "complete: 0 items"
    assert "must call create_indexes" in run.answer("search_context", {"query": "apple"}).text
    neo4j_any.run("CREATE FULLTEXT INDEX mine FOR (d:Doc) ON EACH [d.body, d.title]")
    for _ in range(2):
        GRAPH.create_indexes(db, dimensions=2)
    assert [row["state"] for row in neo4j_any.run("SHOW INDEXES WHERE type <> 'LOOKUP'")] == ["ONLINE"] * 8
    neo4j_any.run(DATA)
    for scope in SCOPES:
        for query in ("apples", "fruit"):
            result = run.answer(
                "search_context", {"query": query, "scope": scope, "doc kind": "memo" if scope != "edges" else None}
            )
            assert result.text.startswith("ranked sample of 1"), result.text
    assert run.answer("search_context", {"query": "x", "near": ["n1", "e1", "p1"]}).text.startswith(
        "ranked sample of 1"
    )
    loop = 'complete: 1 item\ne1 n1 "Apple" -LINKS TO-> n1 "Apple": apples (seen)'
    assert run.answer("get_neighborhood", {"handle": "n1"}).text == loop
    assert (
        run.answer("get_details", {"handle": "p1"}).text
        == 'complete\np1 Doc "Notes" (seen)\nbody: On apples.\ndoc kind: memo'
    )


def test_a_database_with_one_graph_and_no_episodes(neo4j_latest):
    neo4j_latest.reset()
    neo4j_latest.run("CREATE (:A {name: 'one'})-[:R {fact: 'counts'}]->(:A {name: 'two'})")
    db = Neo4jDatabase(driver=neo4j_latest.driver, policy=BUILDING)
    graph = ContextGraph(node_labels=["A"], edge_types=["R"], episode_label=None, graph_id=None)
    graph.create_indexes(db)
    run = RetrievalToolset(db, graph).start()
    assert run.answer("search_context", {"query": "counting"}).text.endswith('e1 n1 "one" -R-> n2 "two": counts')
    assert run.answer("search_context", {"query": "x", "near": ["e1"]}).text.endswith("(seen)")
    assert run.answer("search_context", {"query": "x", "scope": "episodes"}).is_error


def test_the_manual(neo4j_latest, model):  # noqa: F811
    neo4j_latest.reset()
    model.script(Turn(calls=[("search_context", {"query": "rash", "scope": "episodes"})]), "A new adhesive.")
    db = Neo4jDatabase(driver=neo4j_latest.driver)
    run_page("docs/retrieval.md", db=db, client=model.client(), model_folder=model_folder())
