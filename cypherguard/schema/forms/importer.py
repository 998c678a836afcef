"""The model that Neo4j's Data Importer saves as `neo4j_importer_model.json`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cypherguard.schema.errors import items_at, member, name_at, object_at, objects_at, referred, type_at
from cypherguard.schema.forms.collecting import Collector
from cypherguard.schema.indexes import Constraint

_CONSTRAINTS = {"uniqueness": "UNIQUENESS", "key": "KEY", "propertyExistence": "EXISTENCE", "propertyType": "TYPE"}


def fits(data: Mapping[Any, Any]) -> bool:
    return "dataModel" in data or "graphSchemaRepresentation" in data


def sections(data: Mapping[Any, Any]) -> dict[str, Any]:
    model = object_at("dataModel", data.get("dataModel", data))
    if "graphModel" in model:
        return _before_version_1(object_at("graphModel", model["graphModel"]))
    wrapper = object_at("graphSchemaRepresentation", model.get("graphSchemaRepresentation"))
    return _graph_schema(object_at("graphSchema", wrapper.get("graphSchema")))


def _graph_schema(schema: Mapping[Any, Any]) -> dict[str, Any]:
    """Its parts refer to one another by `$id`. Properties stand on the labels or, in early versions, on the nodes."""
    found = Collector()
    names: dict[str, list[str]] = {}

    def named(entry: Mapping[Any, Any], tokens: list[str]) -> list[str]:
        names[f"#{entry.get('$id')}"] = tokens
        return tokens

    def follow(path: str, reference: object) -> list[str]:
        return referred(path, names, object_at(path, reference).get("$ref"))

    def token(path: str, entry: Mapping[Any, Any]) -> list[str]:
        # A node or an arrow that was drawn and never named has an empty token.
        return named(entry, [] if entry.get("token") == "" else [name_at(f"{path}.token", entry.get("token"))])

    def properties(path: str, entry: Mapping[Any, Any]) -> list[tuple[str, str]]:
        listed = objects_at(path, entry, "properties")
        return [(key, _type(f"{here}.type", own.get("type"))) for here, own in listed for key in token(here, own)]

    for path, entry in objects_at("", schema, "nodeLabels"):
        found.node(token(path, entry), properties(path, entry))
    for path, entry in objects_at("", schema, "relationshipTypes"):
        for name in token(path, entry):
            found.relationship(name, properties(path, entry))
    for path, entry in objects_at("", schema, "nodeObjectTypes"):
        labels = [label for item in objects_at(path, entry, "labels") for label in follow(*item)]
        shared = [pair for label in labels for pair in found.nodes.get(label, {}).items()] * (len(labels) > 1)
        found.node(named(entry, labels), [*shared, *properties(path, entry)])
    for path, entry in objects_at("", schema, "relationshipObjectTypes"):
        starts, types, ends = (follow(f"{path}.{key}", entry.get(key)) for key in ("from", "type", "to"))
        for name in types:
            found.relationship(name, properties(path, entry))
            found.pattern(starts, name, ends)
    for path, entry in objects_at("", schema, "constraints"):
        owners = follow(path, entry.get("nodeLabel") or entry.get("relationshipType"))
        keys = [key for item in objects_at(path, entry, "properties") for key in follow(*item)]
        if kind := _CONSTRAINTS.get(str(entry.get("constraintType"))):
            entity: Any = "NODE" if entry.get("nodeLabel") else "RELATIONSHIP"
            found.constraints.append(Constraint(entry.get("name") or "", kind, tuple(owners), tuple(keys), entity))
    return found.sections()


def _type(path: str, value: object) -> str:
    """`{"type": "string"}`, `{"type": "array", "items": ...}`, or a list of alternatives."""
    kinds = []
    for each in value if isinstance(value, list) else [value]:
        kind = type_at(path, each.get("type") if isinstance(each, Mapping) else each)
        items = each.get("items") if kind == "array" and isinstance(each, Mapping) else None
        kinds.append(f"LIST<{type_at(path, items.get('type'))}>" if isinstance(items, Mapping) else kind)
    return " | ".join(kinds)


def _before_version_1(model: Mapping[Any, Any]) -> dict[str, Any]:
    found, labels = Collector(), {}

    def entries(section: str) -> list[tuple[str, str, Mapping[Any, Any]]]:
        items = object_at(section, model.get(section, {})).items()
        return [(key, member(section, key), object_at(member(section, key), entry)) for key, entry in items]

    def properties(path: str, entry: Mapping[Any, Any]) -> list[tuple[str, str]]:
        listed = objects_at(path, entry, "properties")
        return [(name_at(here, own.get("property")), type_at(here, own.get("type"))) for here, own in listed]

    for key, path, entry in entries("nodeSchemas"):
        given = [(f"{path}.label", entry.get("label")), *items_at(path, entry.get("additionLabels", ()))]
        labels[key] = [name_at(here, label) for here, label in given if label]
        found.node(labels[key], properties(path, entry))
    for _, path, entry in entries("relationshipSchemas"):
        if entry.get("type"):
            found.relationship(name := name_at(f"{path}.type", entry["type"]), properties(path, entry))
            starts, ends = (referred(path, labels, entry.get(f"{end}NodeSchema")) for end in ("source", "target"))
            found.pattern(starts, name, ends)
    return found.sections()
