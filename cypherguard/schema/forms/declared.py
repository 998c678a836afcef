"""The schema that model classes declare."""

from __future__ import annotations

import datetime
import decimal
import types
import typing
import uuid
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any

import pydantic

from cypherguard.schema.errors import items_at, unexpected
from cypherguard.schema.models import NodeModel, RelationshipModel, pattern_of

Model = type[NodeModel | RelationshipModel]

# Subclasses stand before their bases: a bool is an int, and a datetime is a date.
_TYPES: dict[Any, str] = {
    bool: "BOOLEAN",
    int: "INTEGER",
    float: "FLOAT",
    (str, uuid.UUID, decimal.Decimal): "STRING",
    pydantic.AwareDatetime: "ZONED DATETIME",
    pydantic.NaiveDatetime: "LOCAL DATETIME",
    datetime.datetime: "LOCAL DATETIME | ZONED DATETIME",
    datetime.date: "DATE",
    datetime.time: "LOCAL TIME | ZONED TIME",
    datetime.timedelta: "DURATION",
    (list, set, frozenset, tuple): "LIST",
    type(None): "NULL",
}


def with_endpoints(models: Iterable[Model]) -> tuple[Model, ...]:
    """The classes, checked, with the node classes that the relationships name."""
    found: list[Model] = []
    for path, model in items_at("models", models):
        if not isinstance(model, type) or not issubclass(model, NodeModel | RelationshipModel) or model is NodeModel:
            raise unexpected(path, "a subclass of NodeModel or RelationshipModel", model)
        found.append(model)
        if issubclass(model, RelationshipModel):
            pattern_of(model)
            found += [end for end in (model.__source__, model.__target__) if not isinstance(end, str)]
    return tuple(dict.fromkeys(found))


def sections(models: Iterable[Model]) -> dict[str, Any]:
    """The keywords of `GraphSchema`. Without any class of one kind, that kind's sections are unknown."""
    nodes: dict[str, dict[str, str]] = {}
    relationships: dict[str, dict[str, str]] = {}
    patterns = []
    described: dict[str, dict[str, str]] = {}
    for model in models:
        if issubclass(model, NodeModel):
            owned = nodes.setdefault(owner := model.__label__, {})
        else:
            patterns.append(pattern_of(model))
            owned = relationships.setdefault(owner := model.__rel_type__, {})
        declared = {f.serialization_alias or name: f.annotation for name, f in model.model_fields.items()}
        declared |= {f.alias or name: f.return_type for name, f in model.model_computed_fields.items()}
        texts = {
            f.serialization_alias or name: f.description for name, f in model.model_fields.items() if f.description
        }
        described.setdefault(owner, {}).update(texts)
        for key, annotation in declared.items():
            owned[key] = f"{owned.get(key, 'NULL')} | {_cypher_type(annotation)}"
    return {
        "node_properties": nodes or None,
        "relationship_properties": relationships or None,
        "patterns": patterns or None,
        "property_descriptions": described,
    }


def _cypher_type(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _cypher_type(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return " | ".join(map(_cypher_type, arguments))
    if origin is typing.Literal:
        return " | ".join({_cypher_type(type(value)) for value in arguments})
    if origin in (list, set, frozenset, tuple, Sequence):
        return f"LIST<{' | '.join({_cypher_type(item) for item in arguments if item is not ...})}>"
    if origin is not None or not isinstance(annotation, type):
        return "ANY"
    if issubclass(annotation, Enum):
        return " | ".join({_cypher_type(type(item.value)) for item in annotation})
    return next((name for base, name in _TYPES.items() if issubclass(annotation, base)), "ANY")
