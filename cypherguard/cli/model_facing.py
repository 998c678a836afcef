"""What the commands that run a model's Cypher share: their policy, their schema and their tenant."""

from __future__ import annotations

import argparse
from typing import Any

from cypherguard.cli.options import add_config_options, resolver
from cypherguard.cli.querying import add_tenant_option, add_values_option
from cypherguard.errors import UsageError


def add_database_options(parser: argparse.ArgumentParser) -> None:
    add_config_options(parser)
    parser.add_argument("--live-schema", action="store_true", help="use the database's schema, not the config's")
    parser.add_argument("--log", metavar="FILE", help="append each query and its outcome to this query log")
    add_tenant_option(parser)
    add_values_option(parser)


def database_options(args: argparse.Namespace) -> dict[str, Any]:
    """The `schema`, `policy`, `rules`, `log` and `check_values` of the database."""
    if args.live_schema and args.schema:
        raise UsageError("give either --schema or --live-schema")
    # A config that merely lies nearby may open everything to the project's own queries. That is no grant to a model.
    preset = args.preset or (None if args.config else "agent")
    settings = resolver(argparse.Namespace(**vars(args) | {"preset": preset})).settings()
    schema = "live" if args.live_schema else settings.schema or "live"
    options = {"schema": schema, "policy": settings.policy, "rules": settings.rules, "log": args.log}
    return options | {"check_values": None if args.check_values else False}
