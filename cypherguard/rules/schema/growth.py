"""The names that a write may add to the graph, and that are therefore not unknown."""

from __future__ import annotations

from typing import NamedTuple

from cypherguard.analysis.labels.constraints import EMPTY, Names
from cypherguard.policy.guarded import GuardedPolicy
from cypherguard.rules.base import Context


class Growth(NamedTuple):
    """`listed` are the labels and types that the policy lets any query create.

    `names` and `keys` are those and the labels, types and properties that this query writes.
    """

    listed: Names = EMPTY
    names: Names = EMPTY
    keys: Names = EMPTY


def growth_of(context: Context) -> Growth:
    policy = context.policy
    if not (policy.writes or (isinstance(policy, GuardedPolicy) and policy.live_schema)):
        return Growth()
    from cypherguard.analysis.access.changes import changes_of

    names: set[str] = set(listed := frozenset(policy.writes.create if policy.writes else ()))
    keys: set[str] = set().union(*policy.writes.narrowed.values()) if policy.writes else set()
    for change in changes_of(context.facts):
        if change.kind in ("create", "set-label") and not policy.writes:
            names |= change.labels(context.parameters) or EMPTY
        keys |= change.keys(context.parameters) or EMPTY
    return Growth(listed, frozenset(names), frozenset(keys))
