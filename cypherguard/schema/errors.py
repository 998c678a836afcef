"""`SchemaError`, and the checks of shape that raise it."""

from __future__ import annotations

import json
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from cypherguard.errors import UsageError

T = TypeVar("T")
ENDS = ("start", "type", "end")


class SchemaError(UsageError):
    """A schema that cannot be read. The message starts with the path of the bad field."""


def member(path: str, key: object) -> str:
    """The path of an object's member."""
    if isinstance(key, str) and key.isidentifier():
        return f"{path}.{key}" if path else key
    return f"{path}[{json.dumps(str(key), ensure_ascii=not str(key).isprintable())}]"


def unexpected(path: str, expected: str, found: object) -> SchemaError:
    shown = "nothing" if found is None else reprlib.repr(found)
    return SchemaError(f"{path or 'the schema'}: expected {expected}, found {shown}")


def name_at(path: str, value: object) -> str:
    # Neo4j has no empty name and none with a NUL; a lone surrogate cannot even be sent to it.
    if not isinstance(value, str) or not value or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in value):
        raise unexpected(path, "a name", value)
    return value


def object_at(path: str, value: object) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise unexpected(path, "an object", value)
    return value


def items_at(path: str, value: object) -> list[tuple[str, Any]]:
    """The items of a list, each with its path."""
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise unexpected(path, "a list", value)
    return [(f"{path}[{index}]", item) for index, item in enumerate(value)]


def objects_at(path: str, parent: Mapping[Any, Any], key: str) -> list[tuple[str, Mapping[Any, Any]]]:
    """The objects in a list that `parent` may have under `key`, each with its path."""
    return [(here, object_at(here, item)) for here, item in items_at(member(path, key), parent.get(key) or ())]


def referred(path: str, parts: Mapping[str, T], reference: object) -> T:
    if not isinstance(reference, str) or reference not in parts:
        raise unexpected(path, "the id of another part of the file", reference)
    return parts[reference]


def text_at(path: str, value: object) -> str:
    if not isinstance(value, str) or value.encode(errors="replace").decode() != value:
        raise unexpected(path, "a text", value)
    return value


def type_at(path: str, value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " | ".join(value)
    if value is not None and not isinstance(value, str):
        raise unexpected(path, "the name of a type", value)
    return value or "ANY"


def pattern_at(path: str, value: object) -> tuple[str, str, str]:
    if isinstance(value, Mapping):
        start, kind, end = (name_at(f"{path}.{key}", value.get(key)) for key in ENDS)
    elif isinstance(value, list | tuple) and len(value) == 3:
        start, kind, end = (name_at(*item) for item in items_at(path, value))
    else:
        raise unexpected(path, "[start, type, end] or an object with those keys", value)
    return start, kind, end


def names_at(path: str, value: object) -> frozenset[str]:
    return frozenset(name_at(*item) for item in items_at(path, value))
