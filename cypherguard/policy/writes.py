"""The `Writes` value."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from cypherguard.errors import UsageError
from cypherguard.policy.names import FrozenMapping, name_set


@dataclass(frozen=True, kw_only=True)
class Writes:
    """The only writes that a policy permits. Each collection names labels and relationship types.

    `update` may also map each name to the properties that can change, or to True for all of them. `max_changes` caps
    the sum of the server's counters in one transaction, and 0 permits no write at all. docs/writes.md has the rules.
    """

    create: Collection[str] = frozenset()
    update: Collection[str] | Mapping[str, Collection[str] | Literal[True]] = frozenset()
    delete: Collection[str] = frozenset()
    max_changes: int = 1000

    def __post_init__(self) -> None:
        object.__setattr__(self, "create", name_set("create", self.create))
        object.__setattr__(self, "delete", name_set("delete", self.delete))
        update: Collection[str] = name_set("update", self.update)
        if isinstance(self.update, Mapping):
            update = FrozenMapping(
                {name: keys is True or name_set(f"update[{name!r}]", keys) for name, keys in self.update.items()}
            )
        object.__setattr__(self, "update", update)
        if type(self.max_changes) is not int or self.max_changes < 0:
            raise UsageError(f"max_changes must be a whole number of zero or more, not {self.max_changes!r}")

    @cached_property
    def narrowed(self) -> Mapping[str, frozenset[str]]:
        """The names in `update` of which only some properties may change, with those properties."""
        entries = self.update.items() if isinstance(self.update, Mapping) else ()
        return {name: frozenset(keys) for name, keys in entries if keys is not True}

    def updating(self, key: str | None) -> frozenset[str]:
        """The labels and types whose property `key` may change or, for None, all of whose properties may."""
        return frozenset(name for name in self.update if name not in self.narrowed or key in self.narrowed[name])
