"""Read the output of `apoc.meta.schema`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cypherguard.schema.errors import member, name_at, names_at, object_at, unexpected
from cypherguard.schema.files import type_at


def apoc_sections(data: Mapping[Any, Any]) -> dict[str, Any]:
    """The keywords of `GraphSchema` for a map from each label and type to its description."""
    nodes: dict[str, dict[str, str]] = {}
    relationships: dict[str, dict[str, str]] = {}
    patterns = set()
    for key, entry in data.items():
        path = member("", key)
        name, kind = name_at(path, key), object_at(path, entry).get("type")
        if kind == "relationship":
            # The suffix tells a type from a label of the same name.
            relationships.setdefault(name.removesuffix(" (RELATIONSHIP)"), {}).update(_properties(path, entry))
            continue
        if kind != "node":
            raise unexpected(f"{path}.type", '"node" or "relationship"', kind)
        nodes[name] = _properties(path, entry)
        for rel_type, hop in object_at(f"{path}.relationships", entry.get("relationships", {})).items():
            here = member(f"{path}.relationships", rel_type)
            direction = object_at(here, hop).get("direction")
            if direction not in ("out", "in"):
                raise unexpected(f"{here}.direction", '"out" or "in"', direction)
            relationships.setdefault(name_at(here, rel_type), {}).update(_properties(here, hop))
            for other in names_at(f"{here}.labels", hop.get("labels")):
                patterns.add((name, rel_type, other) if direction == "out" else (other, rel_type, name))
    return {"node_properties": nodes, "relationship_properties": relationships, "patterns": patterns}


def _properties(path: str, entry: Mapping[Any, Any]) -> dict[str, str]:
    types = {}
    for key, details in object_at(f"{path}.properties", entry.get("properties", {})).items():
        here = member(f"{path}.properties", key)
        kind = type_at(f"{here}.type", object_at(here, details).get("type"))
        types[name_at(here, key)] = f"LIST<{kind}>" if details.get("array") else kind
    return types
