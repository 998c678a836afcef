"""Schema files: the forms that we read, and the one that we write."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cypherguard.schema.errors import SchemaError, items_at, member, name_at, names_at, object_at, unexpected

if TYPE_CHECKING:
    from cypherguard.schema.graph import GraphSchema

FORMAT_VERSION = 1
_SECTIONS = ("node_props", "rel_props", "relationships", "label_sets", "labels", "relationship_types")
_ENDS = ("start", "type", "end")


def decode(text: str | bytes) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 20].partition("\n")[0].strip()
        problem = f"{error.msg}, found {found!r}" if found else f"{error.msg}, found the end of the text"
        if found[:1] in ("}", "]") and error.doc[: error.pos].rstrip().endswith(","):
            problem = f"a comma before {found[0]}"
        raise SchemaError(f"line {error.lineno}, column {error.colno}: not JSON: {problem}") from None
    except UnicodeDecodeError as error:
        raise SchemaError(f"byte {error.start} is not {error.encoding.upper()}: save the file as UTF-8") from None
    except RecursionError:
        raise SchemaError("nested too deeply to be a schema") from None
    except ValueError as error:
        raise SchemaError(str(error)) from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise SchemaError(f"the key {key!r} appears twice in one object: merge the two")
    return members


def sections(data: object) -> dict[str, Any]:
    """The keywords of `GraphSchema` for decoded data in any known form."""
    # A query's result is exported as a list of rows, and the procedure's one column is `value`.
    if isinstance(data, list) and len(data) == 1 and isinstance(data[0], Mapping) and set(data[0]) == {"value"}:
        data = data[0]
    if isinstance(data, Mapping) and set(data) == {"value"} and not _is_apoc(data):
        data = data["value"]
    if isinstance(data, str | bytes | int | float) or not data:
        raise unexpected("", "an object with node_props, rel_props or relationships, or a list of triples", data)
    if not isinstance(data, Mapping):
        return {"patterns": [pattern_at(*item) for item in items_at("", data)]}
    if _is_apoc(data):
        from cypherguard.schema.apoc import apoc_sections

        return apoc_sections(data)
    return _structured_sections(data)


def _is_apoc(data: Mapping[Any, Any]) -> bool:
    return any(isinstance(e, Mapping) and e.get("type") in ("node", "relationship") for e in data.values())


def _structured_sections(data: Mapping[Any, Any]) -> dict[str, Any]:
    version = data.get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise unexpected("format_version", f"{FORMAT_VERSION} (a later one needs a later cypherguard)", version)
    # A misspelt section would otherwise count as unknown, and switch its checks off.
    for key in data:
        if key not in (*_SECTIONS, "format_version", "metadata", "$schema"):
            raise SchemaError(f"{member('', key)}: not a section of a schema; those are {', '.join(_SECTIONS)}")
    readers: dict[str, Any] = {
        "node_props": ("node_properties", _owners),
        "rel_props": ("relationship_properties", _owners),
        "relationships": ("patterns", lambda path, value: [pattern_at(*item) for item in items_at(path, value)]),
        "label_sets": ("label_sets", lambda path, value: [names_at(*item) for item in items_at(path, value)]),
        "labels": ("labels", names_at),
        "relationship_types": ("relationship_types", names_at),
    }
    return {keyword: read(key, data[key]) for key, (keyword, read) in readers.items() if data.get(key) is not None}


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


def type_at(path: str, value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " | ".join(value)
    if value is not None and not isinstance(value, str):
        raise unexpected(path, "the name of a type", value)
    return value or "ANY"


def pattern_at(path: str, value: object) -> tuple[str, str, str]:
    if isinstance(value, Mapping):
        start, kind, end = (name_at(f"{path}.{key}", value.get(key)) for key in _ENDS)
    elif isinstance(value, list | tuple) and len(value) == 3:
        start, kind, end = (name_at(*item) for item in items_at(path, value))
    else:
        raise unexpected(path, "[start, type, end] or an object with those keys", value)
    return start, kind, end


def structured(schema: GraphSchema) -> dict[str, Any]:
    data: dict[str, Any] = {"format_version": FORMAT_VERSION}
    for key, section, names_key, names in (
        ("node_props", schema.node_properties, "labels", schema.labels),
        ("rel_props", schema.relationship_properties, "relationship_types", schema.relationship_types),
    ):
        if section is not None:
            data[key] = {owner: [{"property": k, "type": t} for k, t in section[owner].items()] for owner in section}
        elif names:
            data[names_key] = sorted(names)
    if schema.patterns is not None:
        data["relationships"] = [dict(zip(_ENDS, pattern, strict=True)) for pattern in sorted(schema.patterns)]
    if schema.label_sets is not None:
        data["label_sets"] = sorted(sorted(names) for names in schema.label_sets)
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
