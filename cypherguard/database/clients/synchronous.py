"""A Neo4j database behind the gate."""

from __future__ import annotations

from typing import Any

import neo4j

from cypherguard.database.clients.base import BaseDatabase
from cypherguard.database.guarded_driver.driver import GuardedDriver
from cypherguard.database.inspection.doctor import Check, server_checks
from cypherguard.database.pipeline.decisions import Parameters
from cypherguard.database.plan.tree import PlanCost
from cypherguard.database.results import Assessment, QueryResult
from cypherguard.database.steps import Steps, T
from cypherguard.database.transport.calls import complete
from cypherguard.database.transport.sending import BlockingTransport
from cypherguard.errors import UsageError
from cypherguard.gate import Report, misspelt_names
from cypherguard.policy.scope import Tenant
from cypherguard.schema import GraphSchema


class Neo4jDatabase(BaseDatabase):
    """Runs only the queries that pass the gate, and bounds their time and their results. Safe to share among threads.

    `schema=None` skips the schema rule, and `schema="live"` checks against the database's own.
    With `mode="observe"` every query runs, and the log says which would have been refused. `known_queries` is the
    path of a script of reviewed queries, or their texts: a query of one of those shapes runs whatever the rules say.
    With `check_values`, warnings draw on a profile of the data, and an empty result comes with its reason. Unless it
    is set, it is on only where a model writes the Cypher.
    """

    _drivers, _driver_class = neo4j.GraphDatabase, neo4j.Driver

    def execute(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> list[dict[str, Any]]:
        """Short for `fetch(...).rows`."""
        return self.fetch(cypher, params, tenant=tenant).rows

    run_safely = execute

    def fetch(
        self, cypher: str, params: Parameters | None = None, *, truncate: bool = False, tenant: Tenant | None = None
    ) -> QueryResult:
        """Validate, plan and run a query. The result has its rows as JSON values.

        Raises `QueryRejected` if the query is refused, and `ResultTooLarge` or another `DatabaseError` if it fails.
        With `truncate`, a missing LIMIT is added, one that is too high is lowered, and rows past a cap are left off.
        """
        return self._drive(self._fetch(cypher, params, truncate, tenant))

    def preview(
        self, cypher: str, params: Parameters | None = None, *, truncate: bool = False, tenant: Tenant | None = None
    ) -> QueryResult:
        """As `fetch`, but a write is rolled back. `changes` says what it would do. Past the cap, it warns."""
        return self._drive(self._fetch(cypher, params, truncate, tenant, dry_run=True))

    def explain(self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None) -> Report:
        """Judge a query by every rule, including the plan rule, without running it."""
        return self.assess(cypher, params, tenant=tenant).report

    def assess(self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None) -> Assessment:
        """The report of `explain`, together with the plan and the estimated work."""
        return self._drive(self.pipeline.for_tenant(tenant).assess(self.target, cypher, params))

    def plan_cost(self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None) -> PlanCost:
        """The plain sum of the planner's estimates, and the operators. Raises `QueryRejected` if there is no plan."""
        return self._plan_cost(self.assess(cypher, params, tenant=tenant), within_budget=False)

    def cost_gate(self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None) -> PlanCost:
        """As `plan_cost`, but raises `QueryRejected` if the plan rule refuses. The other rules do not decide here."""
        return self._plan_cost(self.assess(cypher, params, tenant=tenant), within_budget=True)

    def load_schema(self, *, refresh: bool = False, values: bool = False) -> GraphSchema:
        """The database's own schema, without what the policy hides. It is cached for `schema_ttl` seconds.

        With `values` it has a profile of the data, as far as the policy and the tenant may see it.
        """
        return self._drive(self._load_schema(refresh, values))

    def schema_for_prompt(self, question: str | None = None) -> GraphSchema:
        """The schema that queries are held against, as a model may see it. For cypherguard's own packages."""
        given = self.pipeline.schema
        schema = given if isinstance(given, GraphSchema) else self._drive(self.pipeline.live_schema(self.target))
        if self.pipeline.check_values and (self.pipeline.tenancy.tenant is not None or not self.policy.scope):
            schema = self._drive(self.pipeline.value_checks(self.target).for_question(schema, question))
        return self.policy.visible(schema)

    def doctor(self) -> list[Check]:
        """The checks of `cypherguard doctor`. Raises a `DatabaseError` if the server cannot be used at all."""
        checks = self._drive(server_checks(self.policy.timeout))
        if not self.policy.has_access_rules:
            return checks
        given = self.pipeline.schema
        schema = (
            given if isinstance(given, GraphSchema) else self._drive(self.pipeline.live_schemas.current(self.target))
        )
        misspelt = [Check("policy", "warning", sentence) for sentence in misspelt_names(self.policy, schema)]
        return checks + (misspelt or [Check("policy", "ok", "The schema has every name that the access rules use.")])

    def guarded_driver(self) -> neo4j.Driver:
        """This database's driver as `guard()` would wrap it. For cypherguard's own packages."""
        if self.needs_event_loop:
            raise UsageError("A library that takes a sync driver needs a Neo4jDatabase, not an AsyncNeo4jDatabase.")
        return GuardedDriver(self._driver.get(), self.pipeline)

    @property
    def needs_event_loop(self) -> bool:
        """Whether this is the `blocking` view of an `AsyncNeo4jDatabase`."""
        return self._transport is BlockingTransport

    def close(self) -> None:
        if self._owns_driver and not self._driver.is_inherited:
            self._driver.get().close()

    def __enter__(self) -> Neo4jDatabase:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _drive(self, steps: Steps[T]) -> T:
        return complete(self._answer(steps, None))
