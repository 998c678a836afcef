"""The `Policy` value."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from typing import Any

ALLOWABLE = frozenset({"schema", "admin", "load-csv", "use", "show", "terminate", "in-transactions"})


@dataclass(frozen=True, kw_only=True)
class Policy:
    """What a query may do. The defaults suit Cypher that a language model wrote; docs/policy.md has each field."""

    read_only: bool = True
    allow: Collection[str] = frozenset()
    procedures: Collection[str] = frozenset({"db.index.vector.queryNodes", "db.index.fulltext.queryNodes"})
    functions: Collection[str] = frozenset()
    any_procedure: bool = False
    require_limit: bool = True
    max_limit: int = 100
    cypher_version: int | None = None

    max_estimated_rows: int = 250_000
    forbidden_operators: Collection[str] = frozenset({"CartesianProduct", "AllNodesScan"})
    strict_plan: bool = False

    max_rows: int = 100
    max_bytes: int = 1_000_000
    timeout: float = 10

    def __post_init__(self) -> None:
        for name in ("allow", "procedures", "functions", "forbidden_operators"):
            object.__setattr__(self, name, name_set(name, getattr(self, name)))
        if unknown := set(self.allow) - ALLOWABLE:
            raise ValueError(f"allow takes {', '.join(sorted(ALLOWABLE))}; not {', '.join(sorted(unknown))}")
        if self.cypher_version not in (None, 5, 25):
            raise ValueError(f"cypher_version must be 5, 25 or None, not {self.cypher_version!r}")
        # The string "false" is true, and must not open anything.
        for name in ("read_only", "any_procedure", "require_limit", "strict_plan"):
            if not isinstance(getattr(self, name), bool):
                raise ValueError(f"{name} must be True or False, not {getattr(self, name)!r}")
        for name in ("max_limit", "max_estimated_rows", "max_rows", "max_bytes"):
            if type(value := getattr(self, name)) is not int or value < 1:
                raise ValueError(f"{name} must be a positive whole number, not {value!r}")
        if type(self.timeout) not in (int, float) or not 0 < self.timeout < math.inf:
            raise ValueError(f"timeout must be a positive number of seconds, not {self.timeout!r}")

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None, *, file: str | PathLike[str] | None = None) -> Policy:
        """The policy in a `cypherguard.toml` or `pyproject.toml`: the one that `cypherguard check` applies.

        Without `path`, the nearest config at or above the working directory. `file` selects a per-path policy.
        """
        from cypherguard.policy.config import load_policy

        return load_policy(path, file)

    def __hash__(self) -> int:
        return self._hash

    def __getstate__(self) -> dict[str, Any]:
        # String hashes differ between processes, so the cached one stays behind.
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(self.__getstate__().values()))


def name_set(field: str, names: Collection[str]) -> frozenset[str]:
    """`names` as a set. A lone string is refused: it would become a set of letters."""
    found = None if isinstance(names, str) else frozenset(names)
    if found is None or not all(isinstance(name, str) for name in found):
        raise ValueError(f"{field} must be a collection of names, not {names!r}")
    return found
