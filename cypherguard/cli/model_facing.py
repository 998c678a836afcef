"""What the commands that run a model's Cypher share: their policy, their schema and their tenant."""

from __future__ import annotations

import argparse
from typing import Any

from cypherguard.cli.options import add_config_options, resolver


def add_database_options(parser: argparse.ArgumentParser) -> None:
    add_config_options(parser)
    parser.add_argument("--live-schema", action="store_true", help="use the database's schema, not the config's")
    parser.add_argument("--log", metavar="FILE", help="append each query and its outcome to this query log")
    tenant = parser.add_mutually_exclusive_group()
    tenant.add_argument("--tenant", metavar="TEXT", help="whose data to show, under a policy with a scope")
    tenant.add_argument("--tenant-number", metavar="N", type=int, help="the same, for tenants that are integers")


def tenant_of(args: argparse.Namespace) -> str | int | None:
    tenant: str | int | None = args.tenant if args.tenant_number is None else args.tenant_number
    return tenant


def database_options(args: argparse.Namespace) -> dict[str, Any]:
    """The `schema`, `policy` and `log` of the database."""
    if args.live_schema and args.schema:
        raise ValueError("give either --schema or --live-schema")
    # A config that merely lies nearby may open everything to the project's own queries. That is no grant to a model.
    preset = args.preset or (None if args.config else "agent")
    settings = resolver(argparse.Namespace(**vars(args) | {"preset": preset})).settings()
    if settings.policy.scope and tenant_of(args) is None:
        raise ValueError(f"the policy is scoped by {settings.policy.scope.property}: give --tenant")
    schema = "live" if args.live_schema else settings.schema or "live"
    return {"schema": schema, "policy": settings.policy, "log": args.log}
