"""What reaches a model stays small and whole: the schema of a wide graph, and rows with embeddings."""

import json

import pytest

from cypherguard import ExtendedAgentTools, GraphSession, Neo4jDatabase, Policy, TextToCypher
from cypherguard.database import ResultTooLarge
from cypherguard.database.transport import reading
from cypherguard.integrations.cypher_tools import cypher_tools
from cypherguard.tools import Toolbox, tool
from tests.agents.conftest import model  # noqa: F401
from tests.agents.shop import draft
from tests.integrations.test_mcp import in_process, read, rows, talk
from tests.outside import ROOT
from tests.servers.model import system_in
from tests.weights import needs

EMBEDDED = "UNWIND range(1, 20) AS i CREATE (:Passage {at: i, embedding: [x IN range(1, 1536) | rand()]})"
NESTED = "MATCH (p:Passage) RETURN p {.*} AS p, {deep: [[p.embedding]]} AS q LIMIT 20"
SHORT = "<1536 numbers left out>"


@pytest.fixture(scope="module")
def db(neo4j_latest):
    neo4j_latest.reset()
    for statement in [*(ROOT / "corpus" / "wide-graph.cypher").read_text().split(";\n")[:-1], EMBEDDED]:
        neo4j_latest.run(statement)
    return Neo4jDatabase(driver=neo4j_latest.driver, schema="live", policy=Policy(max_bytes=20_000))


def test_a_client_reaches_any_pattern_in_two_calls(db, neo4j_latest):
    needs("mcp")
    schema = db.load_schema()
    kinds = sorted(label for label in schema.labels if label.startswith("Kind"))
    calls = [("get_neo4j_schema", {}), *(("get_neo4j_schema", {"labels": [label]}) for label in kinds)]
    calls += [("get_graph_schema", {"format": format}) for format in ("json", "markdown")]
    # Each reply would spend seconds on a profile of its labels, so only two get one.
    plain = Neo4jDatabase(driver=neo4j_latest.driver, schema=schema, check_values=False)
    specs, *results = talk(in_process(plain, ExtendedAgentTools(schema)), *calls)
    results += talk(in_process(db), *calls[:2])[1:]
    first, *texts = [result.content[0].text for result in results]
    assert not any(result.is_error for result in results) and "_Bloom_" not in first
    assert (
        max(map(len, [first, *texts, schema.to_prompt(), str([s.model_dump_json() for s in specs.values()])])) < 40_000
    )
    assert len(json.dumps(ExtendedAgentTools(schema).all_tool_specs())) < 40_000
    listed = next(line for line in first.splitlines() if line.startswith("All labels: "))
    assert set(kinds) <= set(listed.removeprefix("All labels: ").split(", "))
    shown = {label: set(text.splitlines()) for label, text in zip(kinds, texts, strict=False)}
    patterns = [pattern for pattern in schema.patterns if pattern[0] in shown and pattern[2] in shown]
    assert len(patterns) > 6000 and all("(:{})-[:{}]->(:{})".format(*p) in shown[p[0]] for p in patterns)


def test_a_repair_adds_the_part_of_the_schema_that_the_refusal_points_to(model, db):  # noqa: F811
    model.script(draft("MATCH (p:Passage) RETURN p.text LIMIT 1"), draft(NESTED))
    result = TextToCypher(db, model.client(), max_schema_chars=4000).answer("What is Kind17 linked to?")
    system, repair = system_in(model.requests[0]), model.requests[1]["messages"][-1]["content"]
    assert "(:Kind17)-[" in system and "(:Passage" not in system and len(system) < 6000
    assert "(:Passage {at: INTEGER, embedding: LIST<FLOAT>})" in repair
    assert [(row["p"]["embedding"], row["q"]) for row in result["rows"]] == [(SHORT, {"deep": [[SHORT]]})] * 20


def test_long_lists_are_shortened_at_any_depth_and_do_not_count(db, monkeypatch):
    needs("mcp")
    _, result = talk(in_process(db), read(NESTED))
    assert [row["q"]["deep"][0][0] for row in rows(result)] == [SHORT] * 20 and len(result.content) == 1
    session = GraphSession(db)
    answer = Toolbox(ExtendedAgentTools(db.load_schema())).answer("search_nodes", {"label": "Passage"}, session)
    assert answer.text.count(SHORT) == 20 and len(answer.value[0]["n"]["properties"]["embedding"]) == 1536
    assert len(session.history) == 1
    with pytest.raises(ResultTooLarge):
        db.execute(NESTED)
    monkeypatch.setattr(reading, "_MOST_UNCOUNTED", 10_000)
    assert "cut after 3 rows" in cypher_tools().answer(*read(NESTED), db).text


@pytest.mark.parametrize(
    "value",
    [[{"text": "é\n" * 900}] * 2, {"rows": [{"n": 1.25}] * 900}, [{str(n): n for n in range(900)}], [*range(900)]],
)
def test_a_result_that_is_cut_is_still_json(value):
    @tool
    def large():
        """Return much."""
        return value

    text = Toolbox([large], max_result_chars=600).answer("large", {}).text
    first, note = text.split("\n")
    assert type(json.loads(first)) is type(value) and "Cut for size" in note and len(text) <= 600


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (p:Passage) RETURN p.txt",
        "MATCH (p:Passage) RETURN p.at LIMIT size('ab') * toInteger(rand())",
        "MATCH (a), (b), (c) RETURN a.id + b.id + c.id AS n ORDER BY n",
        "MATCH (p:Passage) RETURN p.txt LIMIT 5000",
        "MATCH (p:Passage) RETURN p.at / 0",
    ],
)
def test_no_refusal_speaks_of_the_extra_row(db, query):
    result = cypher_tools().answer(*read(query), db)
    assert result.is_error and "101" not in result.text
