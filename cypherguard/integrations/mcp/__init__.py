"""The MCP server, on the official SDK."""

from cypherguard.tools.extras import needs_extra

with needs_extra("mcp"):
    from cypherguard.integrations.mcp.server import mcp_server

__all__ = ["mcp_server"]
