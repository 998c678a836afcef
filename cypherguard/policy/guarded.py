"""A policy as a guarded database applies it."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache

from cypherguard.policy.model import Policy
from cypherguard.policy.scope import Scope

ACCESS_FIELDS = ("hidden_labels", "hidden_relationship_types", "hidden_properties", "scope")


@dataclass(frozen=True, kw_only=True)
class GuardedPolicy(Policy):
    """Tells the access rule that the text will be rewritten and its results redacted.

    `pinned` are further scopes. `live_schema` says that the schema only describes what the graph holds so far, so that
    a write may add to it.
    """

    pinned: tuple[Scope, ...] = ()
    live_schema: bool = False

    __hash__ = Policy.__hash__

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        own = {Scope.parameter: self.scope} if self.scope else {}
        return own | {f"{Scope.parameter}_{at}": scope for at, scope in enumerate(self.pinned, 1)}


@lru_cache(maxsize=256)
def guarded(policy: Policy, pinned: tuple[Scope, ...] = (), live_schema: bool = False) -> Policy:
    """`policy` itself, if the rules need to know nothing more."""
    live_schema &= policy.permits_writes
    if not (pinned or live_schema or (policy.has_access_rules and not isinstance(policy, GuardedPolicy))):
        return policy
    settings = {field.name: getattr(policy, field.name) for field in fields(Policy)}
    return GuardedPolicy(**settings, pinned=pinned, live_schema=live_schema)


@lru_cache(maxsize=256)
def unrestricted(policy: Policy) -> Policy:
    """`policy` without its access settings."""
    return Policy(
        **{field.name: getattr(policy, field.name) for field in fields(Policy) if field.name not in ACCESS_FIELDS}
    )
