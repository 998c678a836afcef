"""What the commands that talk to a database share: their flags, the connection, and printing findings."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable
from typing import Any, TextIO

from cypherguard.cli.options import add_config_options, resolver
from cypherguard.database import Neo4jDatabase
from cypherguard.diagnostics import Diagnostic
from cypherguard.errors import UsageError
from cypherguard.gate import Report
from cypherguard.lint.files import STDIN, read_file
from cypherguard.lint.reporters.text import render
from cypherguard.lint.terminal import wants_colour


def add_query_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="the Cypher text, or - for standard input")
    add_parameter_option(parser)
    add_tenant_option(parser)
    add_config_options(parser)
    parser.add_argument("--live-schema", action="store_true", help="check names against the database's own schema")


def add_values_option(parser: argparse.ArgumentParser) -> None:
    explanation = "send no queries that profile the data or explain an empty result"
    parser.add_argument("--no-check-values", dest="check_values", action="store_false", help=explanation)


def add_parameter_option(parser: argparse.ArgumentParser) -> None:
    explanation = "a parameter; VALUE is read as JSON if it is JSON, and as a string if not"
    parser.add_argument("--param", type=_parameter, action="append", default=[], metavar="NAME=VALUE", help=explanation)


def add_tenant_option(parser: argparse.ArgumentParser) -> None:
    tenant = parser.add_mutually_exclusive_group()
    tenant.add_argument("--tenant", metavar="TEXT", help="the tenant to run as, if the policy has a scope")
    tenant.add_argument(
        "--tenant-number", dest="tenant", metavar="N", type=int, help="like --tenant, for a tenant that is an integer"
    )


def for_tenant(db: Neo4jDatabase, args: argparse.Namespace) -> Neo4jDatabase:
    if args.tenant is not None:
        return db.for_tenant(args.tenant)
    if db.policy.scope:
        raise UsageError(f"the policy is scoped by {db.policy.scope.property}: give --tenant")
    return db


def _parameter(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("expected NAME=VALUE")
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        return name, value


def query_text(args: argparse.Namespace) -> str:
    return read_file(STDIN).text if args.query == STDIN else str(args.query)


def connect(args: argparse.Namespace, **options: Any) -> Neo4jDatabase:
    """The database that the environment names, behind the schema and the policy that the config and flags choose."""
    if args.live_schema and args.schema:
        raise UsageError("give either --schema or --live-schema")
    settings = resolver(args).settings()
    schema = "live" if args.live_schema else settings.schema
    return Neo4jDatabase.from_env(schema=schema, policy=settings.policy, rules=settings.rules, **options)


def print_findings(report: Report, stream: TextIO) -> None:
    stream.write(render("<query>", report.query, report.diagnostics, wants_colour(stream)))


def findings_as_json(diagnostics: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    return [each.to_dict() for each in diagnostics]
