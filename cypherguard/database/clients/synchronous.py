"""A Neo4j database behind the gate."""

from __future__ import annotations

from functools import partial
from typing import Any

import neo4j

from cypherguard.database.clients.base import BaseDatabase
from cypherguard.database.pipeline.decisions import Parameters
from cypherguard.database.plan.tree import PlanCost
from cypherguard.database.results import Assessment, QueryResult
from cypherguard.database.steps import Steps, T, drive
from cypherguard.database.transport.sending import send
from cypherguard.gate import Report
from cypherguard.policy.scope import Tenant
from cypherguard.schema import GraphSchema


class Neo4jDatabase(BaseDatabase[neo4j.Driver]):
    """Runs only the queries that pass the gate, and bounds their time and their results. Safe to share among threads.

    `schema=None` skips the schema rule, and `schema="live"` checks against the database's own.
    """

    def execute(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> list[dict[str, Any]]:
        """Validate, plan and run a query, and return its rows as JSON values.

        Raises `QueryRejected`, `ResultTooLarge` or another `DatabaseError`. It never cuts a result short.
        """
        return self.fetch(cypher, params, tenant=tenant).rows

    def run_safely(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> list[dict[str, Any]]:
        """Another name for `execute`."""
        return self.execute(cypher, params, tenant=tenant)

    def fetch(
        self, cypher: str, params: Parameters | None = None, *, truncate: bool = False, tenant: Tenant | None = None
    ) -> QueryResult:
        """As `execute`, with the columns, the estimate and the text that ran.

        With `truncate`, a missing or too high LIMIT is put right, and rows past a cap are left off and flagged.
        """
        return self._drive(self._gate.for_tenant(tenant).run(self._target, cypher, params, truncate))

    def explain(self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None) -> Report:
        """Every finding, the plan's included. The query does not run."""
        return self.assess(cypher, params, tenant=tenant).report

    def assess(self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None) -> Assessment:
        """As `explain`, with the plan and the estimate of its work."""
        return self._drive(self._gate.for_tenant(tenant).assess(self._target, cypher, params))

    def plan_cost(self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None) -> PlanCost:
        """The plain sum of the planner's estimates, and the operators. Raises `QueryRejected` if there is no plan."""
        return self._drive(self._gate.for_tenant(tenant).plan_cost(self._target, cypher, params))

    def cost_gate(self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None) -> PlanCost:
        """As `plan_cost`, but raises `QueryRejected` if the plan rule refuses. The other rules do not decide here."""
        return self._drive(self._gate.for_tenant(tenant).cost_gate(self._target, cypher, params))

    def load_schema(self, *, refresh: bool = False) -> GraphSchema:
        """The database's own schema less what is hidden, cached for `schema_ttl`. If a refresh fails, the last one."""
        return self.policy.visible(self._drive(self._gate.live_schema(self._target).current(refresh)))

    def close(self) -> None:
        if self._owns_driver:
            self._driver.close()

    def __enter__(self) -> Neo4jDatabase:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _drive(self, steps: Steps[T]) -> T:
        return drive(steps, partial(send, self._driver, self._session_settings()))

    def _open(self, uri: str, **config: Any) -> neo4j.Driver:
        return neo4j.GraphDatabase.driver(uri, **config)

    def _checked(self, driver: object) -> neo4j.Driver:
        if not isinstance(driver, neo4j.Driver):
            raise ValueError("driver must be a neo4j.Driver; AsyncNeo4jDatabase takes an async one")
        return driver
