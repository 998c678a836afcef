"""The server's count of what a query changed."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from neo4j import SummaryCounters


@dataclass(frozen=True)
class Changes:
    """The counters, under the driver's names. False if nothing changed."""

    nodes_created: int = 0
    nodes_deleted: int = 0
    relationships_created: int = 0
    relationships_deleted: int = 0
    properties_set: int = 0
    labels_added: int = 0
    labels_removed: int = 0
    indexes_added: int = 0
    indexes_removed: int = 0
    constraints_added: int = 0
    constraints_removed: int = 0
    system_updates: int = 0

    @classmethod
    def of(cls, counters: SummaryCounters) -> Changes:
        if not (counters.contains_updates or counters.contains_system_updates):
            return NO_CHANGES
        return cls(**{field.name: getattr(counters, field.name) for field in fields(cls)})

    @property
    def total(self) -> int:
        """The sum of the counters, which is what `Writes.max_changes` caps."""
        return sum(vars(self).values())

    def to_dict(self) -> dict[str, int]:
        """The counters that are not zero."""
        return {name: count for name, count in vars(self).items() if count}

    def __bool__(self) -> bool:
        return self.total > 0

    def __str__(self) -> str:
        return (
            ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in self.to_dict().items()) or "no changes"
        )


NO_CHANGES = Changes()
