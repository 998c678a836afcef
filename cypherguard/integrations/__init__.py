"""The MCP server and the framework adapters. Each module needs the extra of its name."""

from cypherguard.integrations.cypher_tools import cypher_tools

__all__ = ["cypher_tools"]
