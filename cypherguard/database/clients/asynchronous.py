"""A Neo4j database behind the gate, for asyncio."""

from __future__ import annotations

from functools import partial
from typing import Any

import neo4j

from cypherguard.database.clients.base import BaseDatabase
from cypherguard.database.pipeline.decisions import Parameters
from cypherguard.database.plan.tree import PlanCost
from cypherguard.database.results import Assessment, QueryResult
from cypherguard.database.steps import Steps, T, drive_async
from cypherguard.database.transport.sending import send_async
from cypherguard.gate import Report
from cypherguard.policy.scope import Tenant
from cypherguard.schema import GraphSchema


class AsyncNeo4jDatabase(BaseDatabase[neo4j.AsyncDriver]):
    """`Neo4jDatabase` with methods to await. It takes the same arguments and makes the same decisions."""

    async def execute(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> list[dict[str, Any]]:
        return (await self.fetch(cypher, params, tenant=tenant)).rows

    async def run_safely(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> list[dict[str, Any]]:
        return await self.execute(cypher, params, tenant=tenant)

    async def fetch(
        self, cypher: str, params: Parameters | None = None, *, truncate: bool = False, tenant: Tenant | None = None
    ) -> QueryResult:
        return await self._drive(self._gate.for_tenant(tenant).run(self._target, cypher, params, truncate))

    async def explain(self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None) -> Report:
        return (await self.assess(cypher, params, tenant=tenant)).report

    async def assess(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> Assessment:
        return await self._drive(self._gate.for_tenant(tenant).assess(self._target, cypher, params))

    async def plan_cost(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> PlanCost:
        return await self._drive(self._gate.for_tenant(tenant).plan_cost(self._target, cypher, params))

    async def cost_gate(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> PlanCost:
        return await self._drive(self._gate.for_tenant(tenant).cost_gate(self._target, cypher, params))

    async def load_schema(self, *, refresh: bool = False) -> GraphSchema:
        return self.policy.visible(await self._drive(self._gate.live_schema(self._target).current(refresh)))

    async def close(self) -> None:
        if self._owns_driver:
            await self._driver.close()

    async def __aenter__(self) -> AsyncNeo4jDatabase:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _drive(self, steps: Steps[T]) -> T:
        return await drive_async(steps, partial(send_async, self._driver, self._session_settings()))

    def _open(self, uri: str, **config: Any) -> neo4j.AsyncDriver:
        return neo4j.AsyncGraphDatabase.driver(uri, **config)

    def _checked(self, driver: object) -> neo4j.AsyncDriver:
        if not isinstance(driver, neo4j.AsyncDriver):
            raise ValueError("driver must be a neo4j.AsyncDriver; Neo4jDatabase takes a sync one")
        return driver
