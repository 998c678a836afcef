"""Warnings reach a model by every route, and earn it one repair."""

import pytest

from cypherguard import ExtendedAgentTools, GraphSession, Neo4jDatabase
from cypherguard.agents import TextToCypher
from cypherguard.tools import Toolbox
from tests.agents.conftest import model  # noqa: F401
from tests.agents.shop import draft
from tests.integrations.scripted import graphrag_llm
from tests.integrations.test_adapters import chain_of, context_of
from tests.integrations.test_mcp import in_process, read, talk
from tests.servers.model import Failure, system_in
from tests.weights import needs

pytestmark = pytest.mark.slow

WRONG, RIGHT = (f"MATCH (c:Customer {{tier: '{tier}'}}) RETURN count(c) AS n" for tier in ("gold", "GOLD"))
HINT = "There is 'GOLD'."


@pytest.fixture
def plain(shop):
    return Neo4jDatabase(driver=shop.driver)


def test_a_near_miss_earns_the_repair(model, plain):  # noqa: F811
    model.script(draft(WRONG), draft(RIGHT))
    assert TextToCypher(plain, model.client()).answer("How many gold customers?") == {
        "cypher": RIGHT,
        "rows": [{"n": 2}],
    }
    assert "tier is one of 'BASIC', 'GOLD', 'SILVER'" in system_in(model.requests[0]) and HINT in str(model.requests[1])


@pytest.mark.parametrize(
    "repair", [draft(WRONG.replace("gold", "Gold")), draft("MATCH ("), draft(""), "?", Failure(400, "no")]
)
def test_the_first_result_stays_if_the_repair_does_no_better(model, plain, repair):  # noqa: F811
    model.script(draft(WRONG), repair)
    answer = TextToCypher(plain, model.client()).answer("How many gold customers?")
    assert (answer["cypher"], answer["rows"], [each["hint"] for each in answer["warnings"]]) == (
        WRONG,
        [{"n": 0}],
        [HINT],
    )


def test_a_result_that_is_rightly_empty_earns_none(model, plain):  # noqa: F811
    model.script(draft("MATCH (o:Order) WHERE o.total > 1000 RETURN o.id LIMIT 5"))
    answer = TextToCypher(plain, model.client()).answer("Which orders are over 1000?")
    assert ([each["code"] for each in answer["warnings"]], len(model.requests)) == (["empty-result"], 1)


def test_the_owner_can_keep_stored_values_from_the_model(model, shop):  # noqa: F811
    model.script(draft(WRONG))
    answer = TextToCypher(Neo4jDatabase(driver=shop.driver, check_values=False), model.client()).answer("How many?")
    assert "warnings" not in answer and "GOLD" not in str(model.requests)


def test_templates_show_no_value_that_they_do_not_return(model, plain):  # noqa: F811
    model.script(draft(WRONG))
    answer = TextToCypher(plain, model.client(), templates=[WRONG.replace("'gold'", "$tier")]).answer("How many?")
    assert (answer["rows"], "warnings" in answer) == ([{"n": 0}], False)


def test_mcp(plain):
    needs("mcp")
    _, schema, result, plan = talk(
        in_process(plain), ("get_neo4j_schema", {}), read(WRONG), ("explain_cypher", {"query": WRONG})
    )
    assert "'SILVER'" in schema.content[0].text and HINT in plan.content[0].text
    assert result.content[0].text == '[{"n": 0}]' and HINT in result.content[1].text


def test_the_tools(db, plain):
    tools = Toolbox(ExtendedAgentTools(db.load_schema()))
    assert HINT in tools.answer("execute_cypher", {"cypher": WRONG}, GraphSession(plain)).text
    arguments = {"label": "Customer", "filters": [{"property": "tier", "value": "gold"}]}
    assert HINT in tools.answer("search_nodes", arguments, db).text


def test_langchain(plain):
    needs("langchain_neo4j")
    chain, llm = chain_of(plain, WRONG)
    assert context_of(chain) == [{"n": 0}] and HINT in llm.prompts[1]


def test_graphrag(plain):
    needs("neo4j_graphrag")
    from cypherguard.integrations.graphrag import GuardedText2CypherRetriever

    result = GuardedText2CypherRetriever(plain, graphrag_llm(WRONG)).search("How many gold customers?")
    assert HINT in result.items[-1].content and result.metadata["warnings"][0]["code"] == "near-miss"
