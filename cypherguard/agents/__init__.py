"""Model clients, the tool loop, and the retriever and reasoner that are built on it."""

from cypherguard.agents.anthropic_client import AnthropicClient
from cypherguard.agents.client import ModelClient, ModelError
from cypherguard.agents.loop import LoopResult, run_tool_loop
from cypherguard.agents.openai_client import OpenAIClient
from cypherguard.agents.reasoner import Reasoner
from cypherguard.agents.retriever import Evidence, ToolRetriever

__all__ = [
    "AnthropicClient",
    "Evidence",
    "LoopResult",
    "ModelClient",
    "ModelError",
    "OpenAIClient",
    "Reasoner",
    "ToolRetriever",
    "run_tool_loop",
]
