"""Tools for agents: one core, and the tool sets built on it. No tool's Cypher leaves here without passing the gate."""

from cypherguard.tools.builder import BulkOps, Query, Traversal
from cypherguard.tools.core import Outcome, Tool
from cypherguard.tools.domain import tool
from cypherguard.tools.entities.default import GRAPH_TOOLS, register_tool_translator, tool_call_to_cypher
from cypherguard.tools.entities.graph import EntityGraph, build_graph_schema_prompt
from cypherguard.tools.entities.tools import entity_tools
from cypherguard.tools.errors import StoreError, ToolError
from cypherguard.tools.filters import Filter
from cypherguard.tools.retrieval.cross_encoder import CrossEncoder
from cypherguard.tools.retrieval.graph import ContextGraph
from cypherguard.tools.retrieval.toolset import RetrievalToolset
from cypherguard.tools.schema_tools.agent_tools import AgentTools, ExtendedAgentTools
from cypherguard.tools.stores.base import RelationalStore
from cypherguard.tools.stores.elasticsearch import ElasticsearchRelationalStore
from cypherguard.tools.stores.postgres import PostgresRelationalStore
from cypherguard.tools.stores.sqlite import SqliteRelationalStore
from cypherguard.tools.stores.tools import RELATIONAL_TOOLS, chunk_tools, execute_relational_tool
from cypherguard.tools.toolbox import Toolbox, ToolResult

__all__ = [
    "GRAPH_TOOLS",
    "RELATIONAL_TOOLS",
    "AgentTools",
    "BulkOps",
    "ContextGraph",
    "CrossEncoder",
    "ElasticsearchRelationalStore",
    "EntityGraph",
    "ExtendedAgentTools",
    "Filter",
    "Outcome",
    "PostgresRelationalStore",
    "Query",
    "RelationalStore",
    "RetrievalToolset",
    "SqliteRelationalStore",
    "StoreError",
    "Tool",
    "ToolError",
    "ToolResult",
    "Toolbox",
    "Traversal",
    "build_graph_schema_prompt",
    "chunk_tools",
    "entity_tools",
    "execute_relational_tool",
    "register_tool_translator",
    "tool",
    "tool_call_to_cypher",
]
