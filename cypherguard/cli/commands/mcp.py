"""`cypherguard mcp`. Its flags and variables are those of mcp-neo4j-cypher, so that a client's config carries over."""

from __future__ import annotations

import argparse
import contextlib
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from cypherguard.agents.briefing import for_model
from cypherguard.cli.model_facing import add_database_options, database_options
from cypherguard.cli.querying import for_tenant
from cypherguard.database import Neo4jDatabase
from cypherguard.errors import UsageError
from cypherguard.tools import ExtendedAgentTools, Tool, entity_tools

_CHARACTERS_PER_TOKEN = 3  # of JSON, which tokenizes worse than prose


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not {text!r}")
    return int(text)


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 65536):
        raise argparse.ArgumentTypeError(f"expected a port, not {text!r}")
    return int(text)


def _transport(text: str) -> str:
    if text not in ("stdio", "http"):
        raise argparse.ArgumentTypeError(
            f"expected stdio or http, not {text!r}" + "; http replaces sse" * (text == "sse")
        )
    return text


# The flag, its variable after NEO4J_, its type, its default, and what it is.
_SETTINGS: list[tuple[str, str, Callable[[str], Any], str | None, str]] = [
    ("db-url", "URL URI", str, "bolt://localhost:7687", "the database's address"),
    ("username", "USERNAME", str, "neo4j", "the user"),
    ("password", "PASSWORD", str, None, "the password, which other users can see if it is a flag"),
    ("database", "DATABASE", str, None, "the database's name"),
    ("namespace", "NAMESPACE", str, "", "a prefix for the tools' names"),
    ("read-timeout", "READ_TIMEOUT", _positive, None, "seconds for a query, in place of the policy's timeout"),
    ("token-limit", "RESPONSE_TOKEN_LIMIT", _positive, None, "about the most tokens in one result"),
    ("schema-sample-size", "SCHEMA_SAMPLE_SIZE", str, None, "ignored, since the schema is exact"),
    ("transport", "TRANSPORT", _transport, "stdio", "stdio or http"),
    ("server-host", "MCP_SERVER_HOST", str, "127.0.0.1", "the address to listen on"),
    ("server-port", "MCP_SERVER_PORT", _port, "8000", "the port to listen on"),
    ("server-path", "MCP_SERVER_PATH", str, "/mcp/", "the path to serve"),
    ("allowed-hosts", "MCP_SERVER_ALLOWED_HOSTS", _names, "", "Host names to accept in place of loopback's"),
    ("allow-origins", "MCP_SERVER_ALLOW_ORIGINS", _names, "", "origins from which a browser may call"),
]


def configure(parser: argparse.ArgumentParser) -> None:
    for flag, variables, kind, default, meaning in _SETTINGS:
        names = [f"NEO4J_{name}" for name in variables.split()]
        given = next(filter(None, map(os.environ.get, names)), default)
        sources = " or ".join([*names, *filter(None, [default])])
        parser.add_argument(f"--{flag}", type=kind, default=given, metavar="VALUE", help=f"{meaning} ({sources})")
    add = parser.add_argument
    add("--allow-writes", action="store_true", help="offer write_neo4j_cypher, and the tool sets' tools that write")
    add("--read-only", action="store_true", help="the default; with this or NEO4J_READ_ONLY=true it cannot be lifted")
    add("--tools", action="append", default=[], metavar="SET", help="also offer `schema`, `entity` or MODULE:NAME")
    add_database_options(parser)


def run(args: argparse.Namespace) -> int:
    from cypherguard.integrations.mcp import mcp_server, transports

    if args.allow_writes and (
        args.read_only or os.environ.get("NEO4J_READ_ONLY", "").strip().lower() not in ("", "false")
    ):
        raise UsageError("--allow-writes contradicts --read-only or NEO4J_READ_ONLY")
    options = database_options(args)
    policy = options["policy"]
    options["policy"] = replace(policy, read_only=not args.allow_writes, timeout=args.read_timeout or policy.timeout)
    with Neo4jDatabase(args.db_url, args.username, args.password, database=args.database, **options) as whole:
        db = for_model(for_tenant(whole, args), writes=args.allow_writes)
        with contextlib.redirect_stdout(sys.stderr):  # what a module prints would corrupt the protocol
            toolsets = [_toolset(name, db, args.allow_writes) for name in dict.fromkeys(args.tools)]
        size = {"max_result_chars": args.token_limit * _CHARACTERS_PER_TOKEN} if args.token_limit else {}
        server = mcp_server(db, *toolsets, allow_writes=args.allow_writes, namespace=args.namespace, **size)
        if args.transport == "stdio":
            transports.serve_stdio(server)
            return 0
        if any("*" in name.removesuffix(":*") for name in (*args.allowed_hosts, *args.allow_origins)):
            raise UsageError("name each allowed host and origin: a wildcard would let any web page query the graph")
        with transports.listen(args.server_host, args.server_port) as listener:
            host, port = listener.getsockname()[:2]
            path = f"/{args.server_path.lstrip('/')}"
            print(
                f"Serving MCP at http://{f'[{host}]' if ':' in host else host}:{port}{path}",
                file=sys.stderr,
                flush=True,
            )
            transports.serve_http(server, listener, path, args.allowed_hosts or transports.LOOPBACK, args.allow_origins)
    return 0


def _toolset(name: str, db: Neo4jDatabase, writes: bool) -> Iterable[Tool]:
    if name == "schema":
        return ExtendedAgentTools(db.schema_for_prompt(), db.policy, allow_writes=writes)
    if name == "entity":
        # With some types hidden, a hop must list the others.
        return entity_tools(
            schema=db.schema_for_prompt() if db.policy.hidden_relationship_types else None, policy=db.policy
        )
    if ":" not in name:
        raise UsageError(f"--tools takes schema, entity or MODULE:NAME, not {name!r}")
    try:
        found = pkgutil.resolve_name(name)
    except AttributeError as error:
        raise UsageError(f"--tools {name}: {error}") from None
    found = found(db) if callable(found) else found
    tools = [found] if isinstance(found, Tool) else found
    if not isinstance(tools, Iterable) or iter(tools) is tools or not all(isinstance(tool, Tool) for tool in tools):
        raise UsageError(f"--tools {name} must be a tool, a collection of tools, or a function of db that gives one")
    return tools
