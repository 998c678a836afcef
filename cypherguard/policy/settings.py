"""The fields of a `Policy`, and the checks on their values."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from cypherguard.errors import UsageError
from cypherguard.policy.names import FrozenMapping, name_set, names_by_owner
from cypherguard.policy.scope import Scope
from cypherguard.policy.severity import severities
from cypherguard.policy.writes import Writes

ALLOWABLE = frozenset({"schema", "admin", "load-csv", "use", "show", "terminate", "in-transactions"})
_NAME_SETS = ("allow", "procedures", "functions", "forbidden_operators", "hidden_labels", "hidden_relationship_types")
_NOTHING: FrozenMapping[Any] = FrozenMapping({})


class _DefaultRows(int):
    """A `max_rows` that the user did not set. It follows `max_limit` upwards, also through `dataclasses.replace`."""


_USUAL_ROWS = _DefaultRows(100)


@dataclass(frozen=True, kw_only=True)
class Settings:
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

    max_rows: int = _USUAL_ROWS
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
            if type(value := getattr(self, name)) not in (int, _DefaultRows) or value < 1:
                raise UsageError(f"{name} must be a positive whole number, not {value!r}")
        if isinstance(self.max_rows, _DefaultRows):
            object.__setattr__(self, "max_rows", _DefaultRows(max(self.max_limit, _USUAL_ROWS)))
        if type(self.timeout) not in (int, float) or not 0 < self.timeout < math.inf:
            raise UsageError(f"timeout must be a positive number of seconds, not {self.timeout!r}")
