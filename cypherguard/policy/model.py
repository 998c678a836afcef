"""The `Policy` value."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from os import PathLike
from typing import TYPE_CHECKING, Any

from cypherguard.diagnostics import Diagnostic
from cypherguard.policy.scope import Scope
from cypherguard.policy.settings import Settings

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema


@dataclass(frozen=True, kw_only=True)
class Policy(Settings):
    """What a query may do. The defaults suit Cypher that a language model wrote; docs/policy.md has each field."""

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None, *, file: str | PathLike[str] | None = None) -> Policy:
        """The policy in a `cypherguard.toml` or `pyproject.toml`: the one that `cypherguard check` applies.

        Without `path`, the nearest config at or above the working directory. `file` selects a per-path policy.
        """
        from cypherguard.policy.config import load_fields

        return cls(**load_fields(path, file))

    def visible(self, schema: GraphSchema) -> GraphSchema:
        """`schema` without what this policy hides: the one to show. `validate()` proves more from the whole one."""
        if not self.has_access_rules:
            return schema
        bare, profile = schema.with_profile(None), schema.profile
        visible = _visible(self, bare, bare.models) if self.hides_data else bare
        # Any other profile may hold the values of hidden nodes, or of other tenants.
        return visible.with_profile(profile) if profile and profile.access == self.access_key else visible

    @cached_property
    def access_key(self) -> Hashable:
        """Equal for policies that hide the same data and have the same scope."""
        hidden = frozenset((owner, key) for owner, keys in self.hidden_properties.items() for key in keys)
        return frozenset(self.hidden_labels), frozenset(self.hidden_relationship_types), hidden, self.scope

    def graded(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """The findings with the severities that this policy gives them, and without those that it turns off."""
        if not (diagnostics and self.severity):
            return diagnostics
        levels: list[Any] = [self.severity.get(found.code, found.severity) for found in diagnostics]
        return [
            found._replace(severity=level) for found, level in zip(diagnostics, levels, strict=True) if level != "off"
        ]

    @property
    def permits_writes(self) -> bool:
        """Whether any query may change data. Where `writes` is given, `read_only` does not count."""
        return self.writes.max_changes > 0 if self.writes else not self.read_only

    @cached_property
    def hides_data(self) -> bool:
        """Whether a label, relationship type or property is hidden."""
        return bool(self.hidden_labels or self.hidden_relationship_types or self.hidden_properties)

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        """Each scope, by the parameter that holds its value."""
        return {Scope.parameter: self.scope} if self.scope else {}

    @cached_property
    def has_access_rules(self) -> bool:
        """Whether data is hidden, or queries are kept within a scope."""
        return self.hides_data or bool(self.scopes)

    def __hash__(self) -> int:
        return self._hash

    def __getstate__(self) -> dict[str, Any]:
        # String hashes differ between processes, so the cached one stays behind.
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(self.__getstate__().values()))


@lru_cache(maxsize=64)
def _visible(policy: Policy, schema: GraphSchema, _models: object) -> GraphSchema:
    """`_models` is part of the key, since equal schemas can come from different classes."""
    # The schema lists a node's properties under each of its labels.
    keys = {owner: set(names) for owner, names in policy.hidden_properties.items()}
    for labels in schema.label_sets or ():
        shared = {key for label in labels for key in policy.hidden_properties.get(label, ())}
        for label in labels:
            keys.setdefault(label, set()).update(shared)
    return schema.without(
        labels=policy.hidden_labels,
        relationship_types=policy.hidden_relationship_types,
        properties=keys,
    )
