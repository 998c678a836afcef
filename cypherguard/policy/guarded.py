"""A policy as a guarded database applies it."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache

from cypherguard.policy.model import Policy
from cypherguard.policy.scope import Scope

ACCESS_FIELDS = ("hidden_labels", "hidden_relationship_types", "hidden_properties", "scope")


@dataclass(frozen=True, kw_only=True)
class GuardedPolicy(Policy):
    """Tells the access rule that the text will be rewritten and its results redacted. `pinned` are further scopes."""

    pinned: tuple[Scope, ...] = ()

    __hash__ = Policy.__hash__

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        own = {Scope.parameter: self.scope} if self.scope else {}
        return own | {f"{Scope.parameter}_{at}": scope for at, scope in enumerate(self.pinned, 1)}


@lru_cache(maxsize=256)
def guarded(policy: Policy, pinned: tuple[Scope, ...] = ()) -> Policy:
    """`policy` itself, if there is nothing to rewrite or redact."""
    if not (pinned or (policy.has_access_rules and not isinstance(policy, GuardedPolicy))):
        return policy
    return GuardedPolicy(**{field.name: getattr(policy, field.name) for field in fields(Policy)}, pinned=pinned)


@lru_cache(maxsize=256)
def unrestricted(policy: Policy) -> Policy:
    """`policy` without its access settings."""
    return Policy(
        **{field.name: getattr(policy, field.name) for field in fields(Policy) if field.name not in ACCESS_FIELDS}
    )
