"""The schema that neo4j-graphrag saves for its knowledge graph builder."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cypherguard.schema.errors import items_at, name_at, object_at, objects_at, pattern_at, text_at, type_at
from cypherguard.schema.forms.collecting import Collector
from cypherguard.schema.indexes import Constraint


def fits(data: Mapping[Any, Any]) -> bool:
    return "node_types" in data


def sections(data: Mapping[Any, Any]) -> dict[str, Any]:
    found = Collector()
    for path, entry in items_at("node_types", data["node_types"]):
        label, properties = _element(found, path, entry)
        found.node([label], properties)
    for path, entry in items_at("relationship_types", data.get("relationship_types") or ()):
        found.relationship(*_element(found, path, entry))
    for path, entry in items_at("patterns", data.get("patterns") or ()):
        if isinstance(entry, Mapping):
            entry = [entry.get(key) for key in ("source", "relationship", "target")]
        start, name, end = pattern_at(path, entry)
        found.pattern([start], name, [end])
    for path, entry in objects_at("", data, "constraints"):
        keys: Any = entry.get("property_names") or [entry.get("property_name")]
        owner = name_at(f"{path}.node_type", entry.get("node_type") or entry.get("relationship_type"))
        found.constraints.append(
            Constraint("", entry.get("type", ""), (owner,), keys, "NODE" if entry.get("node_type") else "RELATIONSHIP")
        )
    # With no types or no patterns listed, the builder extracts any.
    unknown = {"patterns": None} if not data.get("patterns") else {}
    unknown |= {} if found.relationships else {"relationship_properties": None}
    return found.sections() | unknown | {"omits_labels": True}


def _element(found: Collector, path: str, entry: object) -> tuple[str, list[tuple[str, str]]]:
    entry = object_at(path, {"label": entry} if isinstance(entry, str) else entry)
    label, properties = name_at(f"{path}.label", entry.get("label")), []
    if entry.get("description"):
        found.descriptions[label] = text_at(f"{path}.description", entry["description"])
    for here, own in objects_at(path, entry, "properties"):
        properties.append((key := name_at(f"{here}.name", own.get("name")), type_at(f"{here}.type", own.get("type"))))
        if own.get("description"):
            found.property_descriptions.setdefault(label, {})[key] = text_at(f"{here}.description", own["description"])
    return label, properties
