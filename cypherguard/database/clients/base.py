"""What the sync and async clients share: how they are built, and the settings they carry."""

from __future__ import annotations

import copy
import os
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import neo4j

from cypherguard.database.pipeline.decisions import LogChoice, Parameters, Pipeline, SchemaChoice, Target
from cypherguard.gate import Report
from cypherguard.policy import Policy, Scope
from cypherguard.policy.scope import Tenant, checked_tenant
from cypherguard.schema import GraphSchema

if TYPE_CHECKING:
    from typing_extensions import Self

D = TypeVar("D", neo4j.Driver, neo4j.AsyncDriver)


class BaseDatabase(ABC, Generic[D]):
    def __init__(
        self,
        uri: str | None = None,
        user: str | None = None,
        password: str | None = None,
        schema: SchemaChoice = None,
        policy: Policy | None = None,
        *,
        database: str | None = None,
        driver: D | None = None,
        log: LogChoice = None,
        plan_ttl: float = 60,
        schema_ttl: float = 300,
        schema_timeout: float = 120,
    ) -> None:
        """Give `uri` and the credentials, or a `driver` that you keep and close. Nothing connects until it must."""
        if (uri is None) == (driver is None) or (driver is not None and (user or password)):
            raise ValueError("give either uri, user and password, or driver=")
        self._gate = Pipeline.create(schema, policy, log, plan_ttl, schema_ttl, schema_timeout)
        self._target = Target(database)
        self._owns_driver = driver is None
        self._driver: D = self._connect(uri, user, password) if driver is None else self._checked(driver)

    @classmethod
    def from_env(cls, **options: Any) -> Self:
        """Connect as NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE say. `options` go to the class."""
        names = {"uri": "NEO4J_URI", "user": "NEO4J_USERNAME", "password": "NEO4J_PASSWORD"}
        settings = {key: os.environ.get(name) or None for key, name in (names | {"database": "NEO4J_DATABASE"}).items()}
        if not (options := settings | options)["uri"]:
            raise ValueError("NEO4J_URI is not set. Set it, with NEO4J_USERNAME and NEO4J_PASSWORD, to reach a server.")
        return cls(**options)

    @property
    def policy(self) -> Policy:
        return self._gate.policy

    @property
    def schema(self) -> GraphSchema | None:
        """The schema that queries are checked against, less what is hidden. A live one is None until it is read."""
        known = self._gate.known_schema(self._target)
        return known and self.policy.visible(known)

    def check(self, cypher: str, params: Parameters | None = None) -> Report:
        """The findings that this database would make before it plans the query. Needs no server and no tenant."""
        return self._gate.check(self._target, cypher, params)

    def for_tenant(self, tenant: Tenant) -> Self:
        """A view that runs every query for this tenant, and cannot be bound to another."""
        return self._view(self._gate.for_tenant(checked_tenant(tenant)))

    def scoped_to(self, scope: Scope, value: Tenant) -> Self:
        """A view that sees only the nodes in this scope, on top of whatever the policy demands."""
        return self._view(replace(self._gate, tenancy=self._gate.tenancy.pinned(scope, value)))

    def require_tenant(self) -> None:
        """Raise `ValueError` if the policy has a scope and no tenant is bound."""
        self._gate.tenancy.require(self.policy)

    def with_options(self, *, schema: SchemaChoice = None, policy: Policy | None = None) -> Self:
        """The same database, log and caches behind another schema or policy. Closing the copy closes nothing."""
        return self._view(replace(self._gate, schema=schema or self._gate.schema, policy=policy or self.policy))

    def _view(self, gate: Pipeline) -> Self:
        other = copy.copy(self)
        other._gate, other._owns_driver = gate, False
        return other

    def _session_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"database": self._target.database}
        if self._gate.may_write:  # in a cluster, a read must see the write before it
            settings["bookmark_manager"] = self._driver.execute_query_bookmark_manager
        return settings

    def _connect(self, uri: str | None, user: str | None, password: str | None) -> D:
        # Neither message repeats the address, since a password may stand in it.
        if not isinstance(uri, str):
            raise ValueError("uri must be a string such as neo4j://localhost:7687; pass a driver as driver=")
        if "@" in uri:
            raise ValueError("The Neo4j address must not hold credentials: give the user and the password apart.")
        auth = None if user is None and password is None else (user or "neo4j", password or "")
        try:
            return self._open(uri, auth=auth, connection_timeout=10)
        except (neo4j.exceptions.ConfigurationError, ValueError):
            raise ValueError("The Neo4j address must look like neo4j://host:7687 or bolt+s://host.") from None

    @abstractmethod
    def _open(self, uri: str, **config: Any) -> D: ...

    @abstractmethod
    def _checked(self, driver: object) -> D: ...
