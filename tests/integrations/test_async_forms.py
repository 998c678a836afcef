"""Agents and adapters on an `AsyncNeo4jDatabase`."""

import asyncio
import threading
import time

import pytest

from cypherguard import AsyncNeo4jDatabase, Policy, QueryRejected, TextToCypher
from cypherguard.agents import ModelClient, run_tool_loop, run_tool_loop_async
from cypherguard.errors import UsageError
from cypherguard.integrations import cypher_tools
from tests.agents.shop import EVERYONE, NAMES, PRIVATE, WIPE, draft
from tests.integrations.scripted import graphrag_llm, pydantic_model
from tests.proxy.running import eventually
from tests.weights import needs


class Scripted(ModelClient):
    """Each turn is a text, or a query to call the read tool with. `meet` is called before each reply."""

    def __init__(self, *turns, meet=lambda: None):
        self.turns, self.meet = list(turns), meet

    def complete_with_tools(self, messages, tools=(), **options):
        self.meet()
        turn = self.turns.pop(0)
        call = {"id": "1", "name": "read_neo4j_cypher", "arguments": turn, "error": None}
        calls, text = ([call], "") if isinstance(turn, dict) else ([], turn)
        return {"content": text, "tool_calls": calls, "finish_reason": "stop", "turn": []}

    def tool_messages(self, results):
        return []


@pytest.fixture
def run(server):
    """Awaits `work(db)`."""

    def running(work, policy=None):
        async def main():
            async with AsyncNeo4jDatabase(server.uri, server.user, server.password, policy=policy) as db:
                return await work(db)

        return asyncio.run(main())

    return running


def test_text_to_cypher_repairs_a_draft_for_one_tenant(run):
    client = Scripted(draft(WIPE), draft(f"{NAMES} LIMIT 5"))
    assert run(lambda db: TextToCypher(db, client).answer_async("Who?", tenant="b"), PRIVATE)["rows"] == [EVERYONE[2]]


@pytest.mark.filterwarnings("error")  # such as a wait that was never awaited
def test_many_questions_wait_for_their_model_at_once(run):
    meet = threading.Barrier(40, timeout=60).wait

    async def ask(db):
        await db.load_schema()
        agents = [TextToCypher(db, Scripted(draft(f"{NAMES} LIMIT 5"), meet=meet)) for _ in range(40)]
        return await asyncio.gather(*(agent.answer_async("Who?") for agent in agents))

    assert [answer["rows"] for answer in run(ask)] == [EVERYONE] * 40


def test_an_expired_schema_is_read_again_on_the_event_loop(run):
    async def ask(db):
        before = await db.load_schema()
        db.pipeline.live_schemas._known(db.target).due = time.monotonic() - 1
        answer = await TextToCypher(db, Scripted(draft(f"{NAMES} LIMIT 5"))).answer_async("Who?")
        await asyncio.to_thread(eventually, lambda: db.pipeline.live_schemas.last(db.target) is not before)
        return answer

    assert run(ask)["rows"] == EVERYONE


def test_the_loop_reads_and_cannot_write(run):
    client = Scripted({"query": WIPE}, {"query": NAMES}, "Done.")
    refused, names = run(lambda db: run_tool_loop_async(client, "Who?", cypher_tools(), db)).results
    assert "read-only" in refused.text and names.value == EVERYONE


def test_cancelling_the_loop_stops_its_query_and_its_model(run, server):
    endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a % b) AS n LIMIT 1"
    client = Scripted({"query": endless}, "Done.")

    def is_running():
        return {"currentQuery": endless} in server.run("SHOW TRANSACTIONS YIELD currentQuery")

    async def cancel(db):
        task = asyncio.create_task(run_tool_loop_async(client, "Who?", cypher_tools(), db))
        await asyncio.to_thread(eventually, is_running)
        task.cancel()
        await asyncio.to_thread(eventually, lambda: not is_running())
        return task.cancelled()

    assert run(cancel, Policy(max_estimated_rows=10**15, timeout=120)) and client.turns == ["Done."]


def test_a_blocking_form_names_the_async_one(run):
    async def block(db):
        for call in (TextToCypher(db, Scripted()).answer, lambda text: run_tool_loop(Scripted(), text, [], db)):
            with pytest.raises(UsageError, match="Await its async form"):
                call("Who?")

    run(block)


def test_each_adapter_reads_and_cannot_write(run):
    needs("langchain_neo4j", "neo4j_graphrag", "pydantic_ai", "mcp")
    from mcp import Client
    from pydantic_ai import Agent

    from cypherguard.integrations.graphrag import GuardedText2CypherRetriever
    from cypherguard.integrations.langchain import GuardedGraph, langchain_tools
    from cypherguard.integrations.mcp import mcp_server
    from cypherguard.integrations.pydantic_ai import GuardedToolset

    async def use(db):
        assert await GuardedGraph(db).aquery(NAMES) == EVERYONE
        with pytest.raises(QueryRejected):
            await GuardedGraph(db).aquery(WIPE)
        assert len((await GuardedText2CypherRetriever(db, graphrag_llm(NAMES)).search_async("Who?")).items) == 3
        calls = [("read_neo4j_cypher", {"query": query}) for query in (WIPE, NAMES)]
        await Agent(model := pydantic_model(*calls, "Done."), toolsets=[GuardedToolset(db)]).run("Go.")
        async with Client(mcp_server(db)) as client:
            served = [(await client.call_tool(*call)).content[0].text for call in calls]
        return model.answers, served, [await langchain_tools(db)[-1].ainvoke(arguments) for _, arguments in calls]

    for refused, names in run(use):
        assert "read-only" in refused and "Ada" in names
