"""What the sync and async clients share: how they are built, and the settings they carry."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import neo4j

from cypherguard.database.changes import Changes
from cypherguard.database.forking import ProcessDriver
from cypherguard.database.known.matching import KnownChoice, KnownQueries
from cypherguard.database.log.attempt import Mode
from cypherguard.database.pipeline.decisions import LogChoice, Parameters, Pipeline, SchemaChoice
from cypherguard.database.pipeline.running import run_query
from cypherguard.database.plan.tree import PlanCost
from cypherguard.database.results import Assessment, QueryResult
from cypherguard.database.steps import Steps, T, Target
from cypherguard.database.transport.calls import Calls
from cypherguard.database.transport.sending import Transport
from cypherguard.errors import UsageError
from cypherguard.gate import QueryRejected, Report
from cypherguard.policy import Policy, Scope
from cypherguard.policy.scope import Tenant, checked_tenant
from cypherguard.rules import Rule
from cypherguard.schema import GraphSchema, SchemaText

if TYPE_CHECKING:
    from typing_extensions import Self


class BaseDatabase:
    """`pipeline` and `target` are for cypherguard's own packages, and may change."""

    _drivers: ClassVar[Any]
    _driver_class: ClassVar[Any]
    _transport: type[Transport] = Transport
    request_id: str | None = None

    def __init__(
        self,
        uri: str | None = None,
        user: str | None = None,
        password: str | None = None,
        schema: SchemaChoice = None,
        policy: Policy | None = None,
        *,
        database: str | None = None,
        driver: neo4j.Driver | neo4j.AsyncDriver | None = None,
        rules: Iterable[Rule] = (),
        log: LogChoice = None,
        plan_ttl: float = 60,
        schema_ttl: float = 300,
        schema_timeout: float = 120,
        mode: Mode = "enforce",
        known_queries: KnownChoice = None,
        check_values: bool | None = None,
    ) -> None:
        """Give `uri` and the credentials, or a `driver` that you keep and close. Nothing connects until it must."""
        if (uri is None) == (driver is None) or (driver is not None and (user or password)):
            raise UsageError("Give either uri, user and password, or driver=, but not both.")
        self.pipeline = Pipeline.create(schema, policy, log, plan_ttl, schema_ttl, schema_timeout, rules=rules)
        self.pipeline = replace(
            self.pipeline, mode=mode, known_queries=KnownQueries.of(known_queries), check_values=check_values
        )
        self.target = Target(database, user=user)
        self._owns_driver = driver is None
        if driver is None:
            connect = partial(self._connect, uri, user, password)
            self._driver = ProcessDriver(connect(), connect)
        elif isinstance(driver, self._driver_class):
            self._driver = ProcessDriver(driver)
        else:
            raise UsageError("Neo4jDatabase takes a neo4j.Driver, and AsyncNeo4jDatabase a neo4j.AsyncDriver")

    @classmethod
    def from_env(cls, **options: Any) -> Self:
        """Connect as NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE say. `options` go to the class."""
        names = {"uri": "NEO4J_URI", "user": "NEO4J_USERNAME", "password": "NEO4J_PASSWORD"}
        settings = {key: os.environ.get(name) or None for key, name in (names | {"database": "NEO4J_DATABASE"}).items()}
        if not (options := settings | options)["uri"]:
            raise UsageError("NEO4J_URI is not set. Set it, with NEO4J_USERNAME and NEO4J_PASSWORD, to reach a server.")
        return cls(**options)

    @property
    def policy(self) -> Policy:
        return self.pipeline.policy

    @property
    def schema(self) -> GraphSchema | None:
        """The schema that queries are checked against, less what is hidden. A live one is None until it is read."""
        known = self.pipeline.known_schema(self.target)
        return known and self.policy.visible(known)

    def check(self, cypher: str, params: Parameters | None = None) -> Report:
        """The findings that this database would make before it plans the query. Needs no server and no tenant."""
        return self.pipeline.check(self.target, cypher, params)

    def for_tenant(self, tenant: Tenant) -> Self:
        """A view that runs every query for this tenant, and cannot be bound to another."""
        return self.with_pipeline(self.pipeline.for_tenant(checked_tenant(tenant)))

    def for_request(self, request_id: str) -> Self:
        """A view whose queries carry this id in the log and in traces."""
        view = self.with_pipeline(self.pipeline)
        view.request_id = str(request_id)
        return view

    def scoped_to(self, scope: Scope, value: Tenant) -> Self:
        """A view that sees only the nodes in this scope, on top of the policy's own scope."""
        return self.with_pipeline(replace(self.pipeline, tenancy=self.pipeline.tenancy.pinned(scope, value)))

    def require_tenant(self) -> None:
        """Raise `ValueError` if the policy has a scope and no tenant is bound."""
        self.pipeline.tenancy.require(self.policy)

    def with_options(self, *, schema: SchemaChoice = None, policy: Policy | None = None) -> Self:
        """The same database, log and caches behind another schema or policy. Closing the copy closes nothing."""
        return self.with_pipeline(self.pipeline.with_options(schema, policy))

    def without_exceptions(self) -> Self:
        """A view in which the policy decides on every query: it does not only observe, and knows no query."""
        return self.with_pipeline(replace(self.pipeline, mode="enforce", known_queries=None))

    def with_pipeline(self, pipeline: Pipeline) -> Self:
        """A view on the same driver. For cypherguard's own packages."""
        other = copy.copy(self)
        other.pipeline, other._owns_driver = pipeline, False
        return other

    def _fetch(
        self, cypher: str, params: Parameters | None, truncate: bool, tenant: Tenant | None, dry_run: bool = False
    ) -> Steps[QueryResult]:
        pipeline = self.pipeline.for_tenant(tenant)
        if isinstance(cypher, SchemaText):
            return QueryResult("", ("schema",), [{"schema": str(cypher)}])
        assessment, reply = yield from run_query(
            pipeline, self.target, cypher, params, truncate, self.request_id, dry_run
        )
        report, changes = assessment.report, Changes.of(reply.summary.counters)
        return QueryResult(
            report.query, reply.columns, list(reply.rows), reply.truncated, assessment.work, changes, report.warnings
        )

    def _load_schema(self, refresh: bool, values: bool) -> Steps[GraphSchema]:
        schema = yield from self.pipeline.live_schema(self.target, refresh)
        if values:
            checks = replace(self.pipeline, schema=schema).value_checks(self.target, self.policy.timeout)
            names = sorted(schema.labels), sorted(schema.relationship_types)
            schema = yield from checks.profiled(schema, *names, math.inf, recent=refresh)
        return self.policy.visible(schema)

    def _plan_cost(self, assessment: Assessment, *, within_budget: bool) -> PlanCost:
        if assessment.plan is None or (within_budget and any(each.rule == "plan" for each in assessment.report.errors)):
            raise QueryRejected(assessment.report)
        return assessment.plan.cost

    def _answer(self, steps: Steps[T], query: object) -> Calls[T]:
        driver = self._driver.get()
        # In a cluster, bookmarks make a read wait for the writes before it, whichever view made them.
        config = {"database": self.target.database, "bookmark_manager": driver.execute_query_bookmark_manager}
        return self._transport(driver, config, self.pipeline.has_access_rules).answer(steps, query)

    def _connect(self, uri: str | None, user: str | None, password: str | None) -> Any:
        # Neither message repeats the address, since a password may stand in it.
        if not isinstance(uri, str):
            raise UsageError("uri must be a string such as neo4j://localhost:7687; pass a driver as driver=")
        if "@" in uri:
            raise UsageError("The Neo4j address must not hold credentials: pass the user and the password separately.")
        auth = None if user is None and password is None else (user or "neo4j", password or "")
        try:
            return self._drivers.driver(uri, auth=auth, connection_timeout=10)
        except (neo4j.exceptions.ConfigurationError, ValueError):
            raise UsageError("The Neo4j address must look like neo4j://host:7687 or bolt+s://host.") from None
