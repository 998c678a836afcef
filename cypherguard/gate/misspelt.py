"""Names in a policy that the schema lacks. A misspelt one would hide nothing, in silence."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from cypherguard.analysis.spelling import near_misses
from cypherguard.policy import Policy
from cypherguard.syntax import shown

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema


def misspelt_names(policy: Policy, schema: GraphSchema) -> list[str]:
    """One sentence for each name. They are for the operator: they name what the policy hides."""
    return list(_sentences(policy, schema))


def _sentences(policy: Policy, schema: GraphSchema) -> Iterator[str]:
    labels, types = schema.labels, schema.relationship_types
    yield from _missing("hidden_labels", "label", policy.hidden_labels, labels)
    yield from _missing("hidden_relationship_types", "relationship type", policy.hidden_relationship_types, types)
    yield from _missing("hidden_properties", "label or relationship type", policy.hidden_properties, labels | types)
    if policy.scope:
        yield from _missing("shared_labels", "label", policy.scope.shared_labels, labels)
    for owner, keys in sorted(policy.hidden_properties.items()):
        sections = (schema.node_properties or {}, schema.relationship_properties or {})
        if listed := [section[owner] for section in sections if owner in section]:
            yield from _missing("hidden_properties", f"property of {shown(owner)}", keys, set().union(*listed))


def _missing(setting: str, kind: str, names: Collection[str], known: Collection[str]) -> Iterator[str]:
    for name in sorted(set(names).difference(known)):
        near = near_misses(name, known)
        hint = f" Did you mean {' or '.join(map(shown, near))}?" if near else ""
        yield f"The policy's {setting} names {shown(name)}, which is no {kind} in the schema.{hint}"
