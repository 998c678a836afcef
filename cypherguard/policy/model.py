"""The `Policy` value."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from os import PathLike
from typing import TYPE_CHECKING, Any

from cypherguard.diagnostics import Diagnostic
from cypherguard.errors import UsageError
from cypherguard.policy.names import FrozenMapping, names_by_owner
from cypherguard.policy.names import name_set as name_set
from cypherguard.policy.scope import Scope
from cypherguard.policy.severity import severities
from cypherguard.policy.writes import Writes

if TYPE_CHECKING:
    from cypherguard.schema import GraphSchema

ALLOWABLE = frozenset({"schema", "admin", "load-csv", "use", "show", "terminate", "in-transactions"})
_NAME_SETS = ("allow", "procedures", "functions", "forbidden_operators", "hidden_labels", "hidden_relationship_types")
_NOTHING: FrozenMapping[Any] = FrozenMapping({})


@dataclass(frozen=True, kw_only=True)
class Policy:
    """What a query may do. The defaults suit Cypher that a language model wrote; docs/policy.md has each field."""

    read_only: bool = True
    writes: Writes | None = None
    allow: Collection[str] = frozenset()
    procedures: Collection[str] = frozenset({"db.index.vector.queryNodes", "db.index.fulltext.queryNodes"})
    functions: Collection[str] = frozenset()
    any_procedure: bool = False
    require_limit: bool = True
    max_limit: int = 100
    cypher_version: int | None = None
    severity: Mapping[str, str] = _NOTHING

    max_estimated_rows: int = 250_000
    forbidden_operators: Collection[str] = frozenset({"CartesianProduct", "AllNodesScan"})
    strict_plan: bool = False

    max_rows: int = 100
    max_bytes: int = 1_000_000
    timeout: float = 10

    hidden_labels: Collection[str] = frozenset()
    hidden_relationship_types: Collection[str] = frozenset()
    hidden_properties: Mapping[str, Collection[str]] = _NOTHING
    scope: Scope | None = None

    def __post_init__(self) -> None:
        for name in _NAME_SETS:
            object.__setattr__(self, name, name_set(name, getattr(self, name)))
        object.__setattr__(self, "hidden_properties", names_by_owner("hidden_properties", self.hidden_properties))
        object.__setattr__(self, "severity", severities(self.severity))
        if not (self.scope is None or isinstance(self.scope, Scope)):
            raise UsageError(f"scope must be a Scope or None, not {self.scope!r}")
        if not (self.writes is None or isinstance(self.writes, Writes)):
            raise UsageError(f"writes must be a Writes or None, not {self.writes!r}")
        if unknown := set(self.allow) - ALLOWABLE:
            raise UsageError(f"allow takes {', '.join(sorted(ALLOWABLE))}; not {', '.join(sorted(unknown))}")
        if self.cypher_version not in (None, 5, 25):
            raise UsageError(f"cypher_version must be 5, 25 or None, not {self.cypher_version!r}")
        # The string "false" is true, and must not open anything.
        for name in ("read_only", "any_procedure", "require_limit", "strict_plan"):
            if not isinstance(getattr(self, name), bool):
                raise UsageError(f"{name} must be True or False, not {getattr(self, name)!r}")
        for name in ("max_limit", "max_estimated_rows", "max_rows", "max_bytes"):
            if type(value := getattr(self, name)) is not int or value < 1:
                raise UsageError(f"{name} must be a positive whole number, not {value!r}")
        if type(self.timeout) not in (int, float) or not 0 < self.timeout < math.inf:
            raise UsageError(f"timeout must be a positive number of seconds, not {self.timeout!r}")

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None, *, file: str | PathLike[str] | None = None) -> Policy:
        """The policy in a `cypherguard.toml` or `pyproject.toml`: the one that `cypherguard check` applies.

        Without `path`, the nearest config at or above the working directory. `file` selects a per-path policy.
        """
        from cypherguard.policy.config import load_policy

        return load_policy(path, file)

    def visible(self, schema: GraphSchema) -> GraphSchema:
        """`schema` without what this policy hides: the one to show. `validate()` proves more from the whole one."""
        return _visible(self, schema, schema.models) if self.hides_data else schema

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
