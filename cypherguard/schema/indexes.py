"""Indexes and constraints, as a schema knows them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal

from cypherguard.schema.errors import items_at, name_at, unexpected


@dataclass(frozen=True, order=True)
class OnProperties:
    """`owners` are labels, or relationship types if `entity` says so. `name` is empty where it is not known."""

    name: str
    kind: str
    owners: tuple[str, ...]
    properties: tuple[str, ...]
    entity: Literal["NODE", "RELATIONSHIP"] = "NODE"

    KINDS: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        if self.name != "":
            name_at("name", self.name)
        if self.kind not in self.KINDS:
            raise unexpected("kind", f"one of {', '.join(self.KINDS)}", self.kind)
        if self.entity not in ("NODE", "RELATIONSHIP"):
            raise unexpected("entity", "NODE or RELATIONSHIP", self.entity)
        for field in ("owners", "properties"):
            object.__setattr__(self, field, tuple(name_at(*item) for item in items_at(field, getattr(self, field))))


class Index(OnProperties):
    """An index, such as `Index("plots", "FULLTEXT", ("Movie",), ("title", "plot"))`."""

    KINDS = ("RANGE", "TEXT", "POINT", "FULLTEXT", "VECTOR")


class Constraint(OnProperties):
    """A constraint, such as `Constraint("one_title", "UNIQUENESS", ("Movie",), ("title",))`."""

    KINDS = ("UNIQUENESS", "KEY", "EXISTENCE", "TYPE")
