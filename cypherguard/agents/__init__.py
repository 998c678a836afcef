"""Model clients, the tool loop, the retriever and reasoner that are built on it, and text-to-Cypher."""

from cypherguard.agents.anthropic_client import AnthropicClient
from cypherguard.agents.client import ModelClient
from cypherguard.agents.drafts import CypherDraft
from cypherguard.agents.loop import run_tool_loop, run_tool_loop_async
from cypherguard.agents.openai_client import OpenAIClient
from cypherguard.agents.reasoner import Reasoner
from cypherguard.agents.replies import LoopResult, ModelError
from cypherguard.agents.retriever import Evidence, ToolRetriever
from cypherguard.agents.text_to_cypher import TextToCypher

__all__ = [
    "AnthropicClient",
    "CypherDraft",
    "Evidence",
    "LoopResult",
    "ModelClient",
    "ModelError",
    "OpenAIClient",
    "Reasoner",
    "TextToCypher",
    "ToolRetriever",
    "run_tool_loop",
    "run_tool_loop_async",
]
