"""The tenant, and any further scopes, that a query runs under."""

from __future__ import annotations

from typing import NamedTuple

from cypherguard.errors import UsageError
from cypherguard.policy import Policy, Scope
from cypherguard.policy.guarded import guarded
from cypherguard.policy.scope import Tenant, checked_tenant


class Tenancy(NamedTuple):
    """`tenant` goes with the policy's scope. `pins` are the scopes that `scoped_to` added, each with its value."""

    tenant: Tenant | None = None
    pins: tuple[tuple[Scope, Tenant], ...] = ()

    def bound(self, tenant: Tenant, policy: Policy) -> Tenancy:
        if self.tenant not in (None, checked_tenant(tenant)):
            raise UsageError("This database is bound to another tenant.")
        bound = self._replace(tenant=tenant)
        bound.require(policy)
        return bound

    def pinned(self, scope: Scope, value: Tenant) -> Tenancy:
        if not isinstance(scope, Scope):
            raise UsageError(f"scope must be a Scope, not {scope!r}")
        return self._replace(pins=(*self.pins, (scope, checked_tenant(value))))

    def require(self, policy: Policy) -> None:
        if policy.scope and self.tenant is None:
            raise UsageError(
                f"The policy is scoped by {policy.scope.property}, and no tenant was given. "
                "Pass tenant=, or bind one with db.for_tenant(...)."
            )
        if self.tenant is not None and not policy.scope:
            raise UsageError("A tenant was given, but the policy has no scope, so queries would see every tenant.")

    def applied(self, policy: Policy, live_schema: bool = False) -> Policy:
        if not (self.pins or policy.has_access_rules or (live_schema and policy.permits_writes)):
            return policy
        return guarded(policy, tuple(scope for scope, _ in self.pins), live_schema)

    def parameters(self, policy: Policy) -> dict[str, Tenant]:
        """The values of the scopes, by the names that rewritten text gives them."""
        self.require(policy)
        values = [*([] if self.tenant is None else [self.tenant]), *(value for _, value in self.pins)]
        return dict(zip(self.applied(policy).scopes, values, strict=True))
