"""A toolbox as an MCP server."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mcp import types
from mcp.server.lowlevel import Server

from cypherguard import __version__
from cypherguard.errors import UsageError
from cypherguard.integrations.binding import bound
from cypherguard.integrations.cypher_tools import cypher_tools, write_tool
from cypherguard.tools import RetrievalToolset, Tool, Toolbox, ToolResult

if TYPE_CHECKING:
    from cypherguard.database import AsyncNeo4jDatabase, Neo4jDatabase
    from cypherguard.policy.scope import Tenant


def mcp_server(
    db: Neo4jDatabase | AsyncNeo4jDatabase,
    *toolsets: Iterable[Tool],
    tenant: Tenant | None = None,
    allow_writes: bool = False,
    namespace: str = "",
    max_result_chars: int = 40_000,
) -> Server[Any]:
    """The SDK's low-level server, with `cypher_tools` and each of `toolsets`. `namespace` goes before every name.

    It has no tool that writes unless `allow_writes` is true, and then the policy of `db` must permit writes too.
    """
    writes = allow_writes is True
    view = bound(db, tenant, writes=writes)
    if writes and not view.policy.permits_writes:
        raise UsageError("allow_writes needs a database whose policy has writes= or read_only=False")
    tools = [
        *cypher_tools(view.policy, max_result_chars=max_result_chars),
        *([write_tool(view.policy)] if writes else ()),
    ]
    for toolset in toolsets:
        # A server cannot tell where a conversation ends, so a budget would run out once and for all.
        tools += toolset.start(budgeted=False) if isinstance(toolset, RetrievalToolset) else toolset
    prefix = namespace and f"{namespace.removesuffix('-')}-"
    named = (replace(tool, name=prefix + tool.name) for tool in tools if writes or not tool.writes)
    toolbox = Toolbox(named, max_result_chars=max_result_chars)
    listed = types.ListToolsResult(tools=[types.Tool.model_validate(spec) for spec in toolbox.specs("mcp")])

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return listed

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        result = await toolbox.answer_async(params.name, params.arguments, view)
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=text) for text in _blocks(result)]
        return types.CallToolResult(content=content, is_error=result.is_error)

    return Server("cypherguard", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


def _blocks(result: ToolResult) -> list[str]:
    """Programs parse the first block of rows as JSON, so a note about them is a block of its own."""
    if result.is_error or isinstance(result.value, str):
        return [result.text]
    text, *notes = result.text.split("\n", 1)
    return ["[]" if result.value == [] else text, *notes]
