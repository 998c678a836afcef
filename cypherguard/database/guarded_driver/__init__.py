"""A wrapper around a `neo4j` driver, which puts the gate on the path of any library that takes one."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TypeVar, cast

import neo4j

from cypherguard.database.guarded_driver.driver import GuardedAsyncDriver, GuardedDriver
from cypherguard.database.known.matching import KnownChoice, KnownQueries
from cypherguard.database.log.attempt import Mode
from cypherguard.database.pipeline.decisions import LogChoice, Pipeline, SchemaChoice
from cypherguard.errors import UsageError
from cypherguard.policy import Policy
from cypherguard.policy.scope import Tenant
from cypherguard.rules import Rule

D = TypeVar("D", neo4j.Driver, neo4j.AsyncDriver)


def guard(
    driver: D,
    schema: SchemaChoice = None,
    policy: Policy | None = None,
    *,
    tenant: Tenant | None = None,
    trusted: Collection[str] = (),
    rules: Iterable[Rule] = (),
    mode: Mode = "enforce",
    known_queries: KnownChoice = None,
    check_values: bool = False,
    truncate: bool = False,
    log: LogChoice = None,
    plan_ttl: float = 60,
    schema_ttl: float = 300,
    schema_timeout: float = 120,
) -> D:
    """A driver like `driver`, whose `execute_query`, sessions and transactions run only what passes the gate.

    `trusted` holds the exact texts of a library's own queries, which skip the rules, the scope and the caps.
    A policy with a scope needs `tenant`. `mode` and `known_queries` are as for `Neo4jDatabase`.
    With `truncate`, as in `fetch`, a missing LIMIT is added, one that is too high is lowered, and rows past a cap are
    left off. The summary of a result that was cut has `metadata["truncated"]`.
    """
    if isinstance(trusted, str) or not all(isinstance(text, str) for text in trusted):
        raise UsageError("trusted must be a collection of query texts")
    if not isinstance(driver, neo4j.Driver | neo4j.AsyncDriver):
        raise UsageError(f"guard() takes a neo4j driver, not {type(driver).__name__}")
    pipeline = Pipeline.create(schema, policy, log, plan_ttl, schema_ttl, schema_timeout, trusted, rules)
    pipeline = replace(
        pipeline.for_tenant(tenant), mode=mode, known_queries=KnownQueries.of(known_queries), check_values=check_values
    )
    pipeline.tenancy.require(pipeline.policy)
    pipeline = replace(pipeline, always_truncates=truncate and mode == "enforce")
    guarded = GuardedAsyncDriver if isinstance(driver, neo4j.AsyncDriver) else GuardedDriver
    return cast(D, guarded(driver, pipeline))
