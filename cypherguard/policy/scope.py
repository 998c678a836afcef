"""The `Scope` value, and the tenants that it takes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

from cypherguard.errors import UsageError
from cypherguard.policy.names import name_set

Tenant = str | int


@dataclass(frozen=True)
class Scope:
    """A query sees only the nodes whose `property` equals the tenant, and those with one of `shared_labels`."""

    property: str
    shared_labels: Collection[str] = frozenset()

    parameter: ClassVar[str] = "__tenant"  # what scoped text calls the tenant

    def __post_init__(self) -> None:
        if not (isinstance(self.property, str) and self.property):
            raise UsageError(f"a scope's property must be a name, not {self.property!r}")
        object.__setattr__(self, "shared_labels", name_set("shared_labels", self.shared_labels))


def checked_tenant(value: object) -> Tenant:
    """An empty string is what an unset variable or header gives, so it counts as missing."""
    if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
        raise UsageError(f"a tenant must be a whole number or a string that is not empty, not {value!r}")
    return value
