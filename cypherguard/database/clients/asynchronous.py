"""A Neo4j database behind the gate, for asyncio."""

from __future__ import annotations

from typing import Any

import neo4j

from cypherguard.database.clients.base import BaseDatabase
from cypherguard.database.clients.synchronous import Neo4jDatabase
from cypherguard.database.pipeline.decisions import Parameters
from cypherguard.database.plan.tree import PlanCost
from cypherguard.database.results import Assessment, QueryResult
from cypherguard.database.steps import Steps, T
from cypherguard.database.transport.calls import complete_async
from cypherguard.database.transport.sending import BlockingTransport
from cypherguard.gate import Report
from cypherguard.policy.scope import Tenant
from cypherguard.schema import GraphSchema


class AsyncNeo4jDatabase(BaseDatabase):
    """`Neo4jDatabase` with methods to await. It takes the same arguments and makes the same decisions."""

    _drivers, _driver_class = neo4j.AsyncGraphDatabase, neo4j.AsyncDriver

    async def execute(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> list[dict[str, Any]]:
        return (await self.fetch(cypher, params, tenant=tenant)).rows

    run_safely = execute

    async def fetch(
        self, cypher: str, params: Parameters | None = None, *, truncate: bool = False, tenant: Tenant | None = None
    ) -> QueryResult:
        return await self._drive(self._fetch(cypher, params, truncate, tenant), cypher)

    async def preview(
        self, cypher: str, params: Parameters | None = None, *, truncate: bool = False, tenant: Tenant | None = None
    ) -> QueryResult:
        return await self._drive(self._fetch(cypher, params, truncate, tenant, dry_run=True), cypher)

    async def explain(self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None) -> Report:
        return (await self.assess(cypher, params, tenant=tenant)).report

    async def assess(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> Assessment:
        return await self._drive(self.pipeline.for_tenant(tenant).assess(self.target, cypher, params), cypher)

    async def plan_cost(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> PlanCost:
        return self._plan_cost(await self.assess(cypher, params, tenant=tenant), within_budget=False)

    async def cost_gate(
        self, cypher: str, params: Parameters | None = None, *, tenant: Tenant | None = None
    ) -> PlanCost:
        return self._plan_cost(await self.assess(cypher, params, tenant=tenant), within_budget=True)

    async def load_schema(self, *, refresh: bool = False, values: bool = False) -> GraphSchema:
        return await self._drive(self._load_schema(refresh, values))

    async def close(self) -> None:
        if self._owns_driver and not self._driver.is_inherited:
            await self._driver.get().close()

    async def __aenter__(self) -> AsyncNeo4jDatabase:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _drive(self, steps: Steps[T], query: str | None = None) -> T:
        return await complete_async(self._answer(steps, query))


def blocking(db: Any) -> Any:
    """An `AsyncNeo4jDatabase` as a `Neo4jDatabase`, for code that runs `in_worker_thread`. Anything else as it is."""
    if not isinstance(db, AsyncNeo4jDatabase):
        return db
    view = Neo4jDatabase.__new__(Neo4jDatabase)
    vars(view).update(vars(db.with_pipeline(db.pipeline)), _transport=BlockingTransport)
    return view
