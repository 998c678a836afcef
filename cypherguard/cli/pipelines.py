"""The pipeline of each user, as the config's `[proxy]` table and the flags describe it."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from cypherguard.cli.options import add_config_options, resolver
from cypherguard.database.known.matching import KnownQueries
from cypherguard.database.log.writer import QueryLog
from cypherguard.database.pipeline.decisions import Pipeline, SchemaChoice
from cypherguard.errors import UsageError
from cypherguard.policy.config import EVERYONE_ELSE, ConfigFinder, ProxyUser


def add_pipeline_options(parser: argparse.ArgumentParser) -> None:
    add_config_options(parser)
    explanation = "the script of reviewed queries, in place of the config's"
    parser.add_argument("--known-queries", metavar="FILE", type=Path, help=explanation)


def pipelines(args: argparse.Namespace, log: QueryLog | None = None, serving: bool = False) -> dict[str, Pipeline]:
    """By user name. Only a proxy that is `serving` has a mode, tenants and a live schema."""
    config = ConfigFinder(args.config).find()
    found = {}
    for name, user in (config.proxy_users if config else {EVERYONE_ELSE: ProxyUser()}).items():
        settings = resolver(args, under=user.section).settings()
        schema: SchemaChoice = "live" if serving and args.live_schema else settings.schema
        pipeline = Pipeline.create(
            schema, settings.policy, log, plan_ttl=60, schema_ttl=300, schema_timeout=120, rules=settings.rules
        )
        pipeline = replace(pipeline, known_queries=KnownQueries.of(args.known_queries or user.known_queries))
        found[name] = _served(pipeline, name, user, args) if serving else pipeline
    return found


def _served(pipeline: Pipeline, name: str, user: ProxyUser, args: argparse.Namespace) -> Pipeline:
    tenant = args.tenant if user.tenant is None else user.tenant
    who = "" if name == EVERYONE_ELSE else f"user {name}: "
    if pipeline.policy.scope and tenant is None:
        raise UsageError(
            f"{who}the policy is scoped by {pipeline.policy.scope.property}: "
            "give --tenant, or a tenant for each user in [proxy.users]"
        )
    try:
        return replace(pipeline.for_tenant(tenant), mode=args.mode or user.mode)
    except UsageError as error:
        raise UsageError(f"{who}{error}") from None
