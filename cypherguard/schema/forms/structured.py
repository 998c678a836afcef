"""The structured form, which LangChain and LlamaIndex write, and cypherguard too."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from cypherguard.schema.content import SchemaContent
from cypherguard.schema.errors import (
    ENDS,
    SchemaError,
    items_at,
    member,
    name_at,
    names_at,
    object_at,
    pattern_at,
    type_at,
    unexpected,
)
from cypherguard.schema.forms import enhanced
from cypherguard.schema.indexes import Constraint, Index, OnProperties
from cypherguard.schema.profile import Profile

FORMAT_VERSION = 1
_SECTIONS = (
    *("node_props", "rel_props", "relationships", "label_sets", "labels", "relationship_types"),
    *("indexes", "constraints", "descriptions", "property_descriptions", "omits_labels"),
)


def unknown_section(data: Mapping[Any, Any]) -> str | None:
    """What is wrong, if a key is not one of this form's. A later version may have more."""
    keys = [key for key in data if key not in (*_SECTIONS, "format_version", "metadata", "$schema")]
    if keys and data.get("format_version", FORMAT_VERSION) == FORMAT_VERSION:
        return f"{member('', keys[0])}: not a section of a schema; those are {', '.join(_SECTIONS)}"
    return None


def sections(data: Mapping[Any, Any]) -> dict[str, Any]:
    version = data.get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise unexpected("format_version", f"{FORMAT_VERSION} (a later one needs a later cypherguard)", version)
    readers: dict[str, Any] = {
        "node_props": ("node_properties", _owners),
        "rel_props": ("relationship_properties", _owners),
        "relationships": ("patterns", lambda path, value: [pattern_at(*item) for item in items_at(path, value)]),
        "label_sets": ("label_sets", lambda path, value: [names_at(*item) for item in items_at(path, value)]),
        "labels": ("labels", names_at),
        "relationship_types": ("relationship_types", names_at),
        "indexes": ("indexes", partial(_on_properties, Index)),
        "constraints": ("constraints", partial(_on_properties, Constraint)),
    }
    # LangChain, neo4j-graphrag and LlamaIndex all add this metadata, and all leave some labels out.
    exported = isinstance(data.get("metadata"), Mapping) and "constraint" in data["metadata"]
    given = {key: value for key, value in data.items() if key in _SECTIONS and value is not None}
    read = {keyword: reader(key, given.pop(key)) for key, (keyword, reader) in readers.items() if key in given}
    return {"omits_labels": exported and "format_version" not in data, "profile": enhanced.read(data), **read, **given}


def _on_properties(kind: type[OnProperties], path: str, section: object) -> list[OnProperties]:
    found = []
    for here, entry in items_at(path, section):
        given: dict[str, Any] = {"name": "", "entity": "NODE", **object_at(here, entry)}
        fields: list[Any] = [given.get(key) for key in ("name", "kind", "owners", "properties", "entity")]
        try:
            found.append(kind(*fields))
        except SchemaError as error:
            raise SchemaError(f"{here}.{error}") from None
    return found


def _owners(path: str, section: object) -> dict[str, dict[str, str]]:
    return {
        name_at(member(path, owner), owner): _properties(member(path, owner), entries)
        for owner, entries in object_at(path, section).items()
    }


def _properties(path: str, entries: object) -> dict[str, str]:
    if isinstance(entries, Mapping):
        return {name_at(member(path, key), key): type_at(member(path, key), kind) for key, kind in entries.items()}
    types: dict[str, str] = {}
    for here, entry in items_at(path, entries):
        if isinstance(entry, str):
            key, kind = name_at(here, entry), "ANY"
        else:
            key = name_at(f"{here}.property", object_at(here, entry).get("property"))
            kind = type_at(f"{here}.type", entry.get("type"))
        types[key] = f"{types[key]} | {kind}" if key in types else kind
    return types


def to_data(schema: SchemaContent) -> dict[str, Any]:
    data: dict[str, Any] = {"format_version": FORMAT_VERSION}
    profile = schema.profile or Profile()
    for key, section, profiles, names_key, names in (
        ("node_props", schema.node_properties, profile.nodes, "labels", schema.labels),
        (
            "rel_props",
            schema.relationship_properties,
            profile.relationships,
            "relationship_types",
            schema.relationship_types,
        ),
    ):
        if section is not None:
            data[key] = {
                owner: [
                    {"property": name, "type": kind} | enhanced.property_entry(profiles.get(owner, {}).get(name))
                    for name, kind in owned.items()
                ]
                for owner, owned in section.items()
            }
        elif names:
            data[names_key] = sorted(names)
    if schema.patterns is not None:
        data["relationships"] = [
            dict(zip(ENDS, pattern, strict=True)) | enhanced.pattern_entry(profile.cardinalities.get(pattern))
            for pattern in sorted(schema.patterns)
        ]
    if schema.label_sets is not None:
        data["label_sets"] = sorted(sorted(names) for names in schema.label_sets)
    for key, covering in (("indexes", schema.indexes), ("constraints", schema.constraints)):
        if covering is not None:
            data[key] = [asdict(c) | {"owners": [*c.owners], "properties": [*c.properties]} for c in sorted(covering)]
    if schema.descriptions:
        data["descriptions"] = dict(schema.descriptions)
    if schema.property_descriptions:
        data["property_descriptions"] = {owner: dict(texts) for owner, texts in schema.property_descriptions.items()}
    if schema.omits_labels:
        data["omits_labels"] = True
    return data


def encode(data: dict[str, Any]) -> str:
    """JSON with each item of a list on one line, so that a change to the graph is a change of whole lines."""
    return _block(data, "") + "\n"


def _block(value: object, indent: str) -> str:
    inner = indent + "  "
    if value and isinstance(value, dict):
        lines = [f"{inner}{_line(key)}: {_block(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if value and isinstance(value, list):
        return "[\n" + ",\n".join(inner + _line(item) for item in value) + f"\n{indent}]"
    return _line(value)


def _line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
