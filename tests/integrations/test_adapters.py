"""Each adapter in its real framework. Only the language model is scripted."""

import subprocess
import sys

import pytest

from cypherguard import ExtendedAgentTools, QueryRejected
from cypherguard.cli.main import main
from tests.agents.shop import EVERYONE, ITEMS, NAMES, PRIVATE, WIPE, WRITING, database
from tests.docs import run_page
from tests.integrations.scripted import graphrag_llm, langchain_llm, pydantic_model
from tests.weights import needs


@pytest.fixture(autouse=True)
def frameworks():
    needs("langchain_neo4j", "neo4j_graphrag", "pydantic_ai")


@pytest.fixture
def db(server):
    return database(server, WRITING)


def read(query):
    return "read_neo4j_cypher", {"query": query}


def chain_of(db, cypher, top_k=10, **options):
    from langchain_neo4j import GraphCypherQAChain

    from cypherguard.integrations.langchain import GuardedGraph

    llm = langchain_llm(cypher, "An answer.")
    graph = GuardedGraph(db, top_k=top_k, **options)
    settings = {"top_k": top_k, "return_intermediate_steps": True, "allow_dangerous_requests": True}
    return GraphCypherQAChain.from_llm(llm, graph=graph, validate_cypher=True, **settings), llm


def context_of(chain):
    return chain.invoke({"query": "?"})["intermediate_steps"][1]["context"]


def test_the_langchain_chain_reads_and_cannot_write(db):
    chain, llm = chain_of(db, f"```cypher\n{NAMES}\n```")
    assert context_of(chain) == EVERYONE
    assert "(:Person)-[:KNOWS]->(:Person)" in llm.prompts[0] and "Bob" in llm.prompts[1]
    with pytest.raises(QueryRejected, match="read-only"):
        chain_of(db, WIPE)[0].invoke({"query": "Delete everything."})
    with pytest.raises(ValueError, match="only reads"):
        chain.graph.add_graph_documents([])


@pytest.mark.parametrize(("top_k", "query", "kept"), [(10, ITEMS, 9), (10, f"{ITEMS} LIMIT 11", 9), (500, ITEMS, 100)])
def test_the_langchain_chain_tells_its_model_of_a_cut(db, top_k, query, kept):
    chain, llm = chain_of(db, query, top_k)
    assert context_of(chain)[:-1] == [{"id": id} for id in range(1, kept + 1)]
    assert f"cut after {kept} rows" in llm.prompts[1]


def test_what_borrows_the_graph_s_driver_is_observed_and_then_held_to_what_was_learned(server, tmp_path):
    from langchain_core.embeddings import DeterministicFakeEmbedding
    from langchain_neo4j import Neo4jChatMessageHistory, Neo4jGraph, Neo4jVector

    from cypherguard.integrations.langchain import GuardedGraph

    def remember(db, text):
        with GuardedGraph(db) as graph:
            assert isinstance(graph, Neo4jGraph) and graph.schema == graph.get_schema
            history = Neo4jChatMessageHistory("one", graph=graph)
            history.add_user_message(text)
            assert [message.content for message in history.messages] == [text]
            history.clear(delete_session_node=True)
            with pytest.raises(QueryRejected):
                graph.query(WIPE)
            return Neo4jVector(DeterministicFakeEmbedding(size=2), graph=graph)

    remember(database(server, mode="observe", log=tmp_path / "log"), "Hello.")
    known = tmp_path / "known.cypher"
    assert main(["learn", str(tmp_path / "log"), "--output", str(known)]) == 0
    store = remember(database(server, known_queries=known), "Goodbye.")
    with pytest.raises(QueryRejected):
        store.query("CREATE (:Note)")
    with pytest.raises(QueryRejected):
        remember(database(server), "Hello.")


@pytest.mark.parametrize("exception", [{"mode": "observe"}, {"known_queries": [WIPE]}], ids=str)
def test_a_model_gains_nothing_from_observe_mode_or_known_queries(server, exception):
    with pytest.raises(QueryRejected, match="read-only"):
        chain_of(database(server, **exception), WIPE)[0].invoke({"query": "Delete everything."})


def test_langchain_tools_answer_a_models_calls(db):
    from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
    from langchain_core.prompts import ChatPromptTemplate

    from cypherguard.integrations.langchain import langchain_tools

    tools = langchain_tools(db)
    llm = langchain_llm(read(WIPE), ("read_neo4j_cypher", {"cypher": NAMES}), read(NAMES), read(ITEMS), "Done.")
    prompt = ChatPromptTemplate([("human", "{input}"), ("placeholder", "{agent_scratchpad}")])
    agent = AgentExecutor(
        agent=create_tool_calling_agent(llm, tools, prompt), tools=tools, return_intermediate_steps=True
    )
    wipe, misnamed, names, items = (text for _, text in agent.invoke({"input": "Go."})["intermediate_steps"])
    assert "read-only" in wipe and "query: required" in misnamed and "cut after 100 rows" in items
    assert names == '[{"name": "Ada"}, {"name": "Bob"}, {"name": "Cy"}]'
    assert tools[-1].invoke({"type": "tool_call", "id": "1", "name": "", "args": {"query": WIPE}}).status == "error"
    assert llm.tools[-1]["function"]["parameters"]["required"] == ["query"]


def test_langchain_tools_that_write_are_withheld(db):
    from cypherguard.integrations.langchain import langchain_tools

    tools = ExtendedAgentTools(db.load_schema())
    assert "create_node" not in [tool.name for tool in langchain_tools(db, tools)]
    assert "create_node" in [tool.name for tool in langchain_tools(db, tools, allow_writes=True)]


def retriever_of(db, *replies, **options):
    from cypherguard.integrations.graphrag import GuardedText2CypherRetriever

    return GuardedText2CypherRetriever(db, graphrag_llm(*replies), **options)


def test_the_graphrag_retriever_reads_and_cannot_write(db):
    from neo4j_graphrag.exceptions import Text2CypherRetrievalError
    from neo4j_graphrag.retrievers import Text2CypherRetriever
    from neo4j_graphrag.types import RetrieverResultItem

    options = {
        "examples": ["An example."],
        "result_formatter": lambda record: RetrieverResultItem(content=record.data()),
    }
    retriever = retriever_of(db, f"```\n{NAMES}\n```", WIPE, NAMES, **options)
    result = retriever.search(query_text="Who?")
    assert isinstance(retriever, Text2CypherRetriever) and [item.content for item in result.items] == EVERYONE
    assert (result.metadata["cypher"], result.metadata["truncated"]) == (NAMES, False)
    assert "(:Person)-[:KNOWS]->(:Person)" in retriever.llm.prompts[0] and "An example." in retriever.llm.prompts[0]
    with pytest.raises(Text2CypherRetrievalError, match="read-only"):
        retriever.search(query_text="Delete everything.")
    assert len(retriever.convert_to_tool("ask", "Ask the graph.").execute(query_text="Who?").items) == 3


def test_graphrag_tells_its_model_of_a_cut(db):
    from neo4j_graphrag.generation import GraphRAG

    llm = graphrag_llm("Many.")
    assert GraphRAG(retriever_of(db, ITEMS), llm).search("Which items?", return_context=False).answer == "Many."
    assert "id=100>" in llm.prompts[0] and "id=101" not in llm.prompts[0] and "cut after 100 rows" in llm.prompts[0]


def run_agent(toolset, *turns):
    from pydantic_ai import Agent

    model = pydantic_model(*turns, "Done.")
    assert Agent(model, toolsets=[toolset]).run_sync("Go.").output == "Done."
    return model


def test_the_pydantic_ai_toolset_reads_and_cannot_write(db):
    from pydantic_ai import FunctionToolset

    from cypherguard.integrations.pydantic_ai import GuardedToolset

    toolset = GuardedToolset(db)
    *wipes, names, items = run_agent(toolset, *[read(WIPE)] * 3, read(NAMES), read(ITEMS)).answers
    assert isinstance(toolset, FunctionToolset) and len(wipes) == 3 and all("read-only" in wipe for wipe in wipes)
    assert names == '[{"name": "Ada"}, {"name": "Bob"}, {"name": "Cy"}]' and "cut after 100 rows" in items


def test_tools_are_hidden_until_each_run_submits_a_plan(db):
    from cypherguard.integrations.pydantic_ai import GuardedToolset

    toolset = GuardedToolset(db, plan_first=True)
    toolset.add_function(lambda: "Noon.", name="clock")
    for _ in range(2):
        turns = read(NAMES), ("submit_plan", {"steps": []}), ("submit_plan", {"steps": ["Read."]}), read(NAMES)
        model = run_agent(toolset, *turns)
        assert model.offered[:3] == [["submit_plan", "clock"]] * 3 and "read_neo4j_cypher" in model.offered[3]
        assert "Ada" not in model.answers[0] and "Ada" in model.answers[3]


def test_every_adapter_binds_a_tenant_or_refuses_to_be_built(server):
    from cypherguard.integrations.graphrag import GuardedText2CypherRetriever
    from cypherguard.integrations.langchain import GuardedGraph, langchain_tools
    from cypherguard.integrations.pydantic_ai import GuardedToolset

    db, whole = database(server, PRIVATE), "MATCH (p:Person) RETURN p"
    for build in (GuardedGraph, langchain_tools, GuardedToolset, lambda db: GuardedText2CypherRetriever(db, None)):
        with pytest.raises(ValueError, match="no tenant"):
            build(db)
    chain, llm = chain_of(db, whole, tenant="b")
    retriever = retriever_of(db, whole, tenant="b")
    tools = {tool.name: tool for tool in langchain_tools(db, tenant="b")}
    for shown in (
        [context_of(chain), llm.prompts, chain.graph.get_schema],
        [retriever.search(query_text="?"), retriever.llm.prompts],
        [tools["get_neo4j_schema"].invoke({}), tools["read_neo4j_cypher"].invoke({"query": whole})],
        run_agent(GuardedToolset(db, tenant="b"), ("get_neo4j_schema", {}), read(whole)).answers,
    ):
        text = str(shown).replace("Cypher", "")
        assert "Cy" in text and "born" in text and not any(word in text for word in ("Ada", "salary", "Secret"))


def test_the_core_imports_no_extra():
    extras = "mcp langchain_core neo4j_graphrag pydantic_ai openai anthropic onnxruntime tokenizers huggingface_hub"
    program = f"""
import sys
sys.modules.update(dict.fromkeys({extras.split()}))
import cypherguard.agents, cypherguard.examples.company, cypherguard.integrations
from cypherguard.cli.main import main
main(["mcp"])
for name in ("langchain", "graphrag", "pydantic_ai"):
    try:
        __import__("cypherguard.integrations." + name)
    except ImportError as error:
        print(error, file=sys.stderr)
"""
    lines = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr.splitlines()
    wanted = [f"'.[{extra}]'" for extra in ("mcp", "langchain", "graphrag", "pydantic-ai")]
    assert [line.split()[-1] for line in lines] == wanted


def test_the_manual(db):
    model = pydantic_model(("submit_plan", {"steps": ["Read."]}), read(NAMES), "Ada, Bob and Cy.")
    run_page(
        "docs/adapters.md",
        db=db,
        model=model,
        chat_model=langchain_llm(NAMES, "Ada, Bob and Cy."),
        llm=graphrag_llm(NAMES),
    )
