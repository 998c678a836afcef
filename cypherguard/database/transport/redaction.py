"""Take hidden properties out of the nodes and relationships in a result."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from neo4j.graph import Node, Path, Relationship


def redact(value: object, hidden: Mapping[str, Collection[str]]) -> None:
    """In place: the driver shares one object for each element among records, paths and `Result.graph()`."""
    pending: list[Any] = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, Node | Relationship):
            for owner in value.labels if isinstance(value, Node) else (value.type,):
                for key in hidden.get(owner, ()):
                    value._properties.pop(key, None)
        elif isinstance(value, Path):
            pending += (*value.nodes, *value.relationships)
        elif isinstance(value, list | tuple):
            pending += value
        elif isinstance(value, dict):
            pending += value.values()
