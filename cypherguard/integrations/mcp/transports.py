"""Serve an MCP server over standard input and output, or over HTTP."""

from __future__ import annotations

import socket
from collections.abc import Sequence
from typing import Any

import anyio
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def serve_stdio(server: Server[Any]) -> None:
    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


def listen(host: str, port: int) -> socket.socket:
    """Bound before the server starts, so that a port in use is an ordinary `OSError`."""
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def serve_http(
    server: Server[Any], listener: socket.socket, path: str, hosts: Sequence[str], origins: Sequence[str]
) -> None:
    """Streamable HTTP. A request must name one of `hosts`, on any port, and a browser's must come from `origins`."""
    security = TransportSecuritySettings(
        allowed_hosts=[form for host in hosts for form in (host, f"{host}:*")], allowed_origins=list(origins)
    )
    route = path.rstrip("/") or "/"
    app = server.streamable_http_app(streamable_http_path=route, stateless_http=True, transport_security=security)

    async def with_or_without_slash(scope: Scope, receive: Receive, send: Send) -> None:
        # Starlette would redirect, and not every client follows.
        await app(({**scope, "path": route} if scope.get("path") == f"{route}/" else scope), receive, send)

    outer: ASGIApp = CORSMiddleware(
        with_or_without_slash, allow_origins=origins, allow_methods=["GET", "POST"], allow_headers=["*"]
    )
    uvicorn.Server(uvicorn.Config(outer, log_level="warning")).run([listener])
