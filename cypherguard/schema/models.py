"""Pydantic classes that declare a graph's nodes and relationships."""

from __future__ import annotations

import decimal
import pathlib
import uuid
from collections.abc import Mapping
from enum import Enum
from typing import Any, ClassVar

from pydantic import AnyUrl, BaseModel, ConfigDict

from cypherguard.errors import UsageError
from cypherguard.schema.errors import SchemaError, name_at, unexpected
from cypherguard.syntax import quote_name


class _Element(BaseModel):
    model_config = ConfigDict(extra="forbid", populate_by_name=True)


class NodeModel(_Element):
    """A kind of node. Its fields are its properties; give an alias to one whose name is no Python identifier.

    `__label__` defaults to the name of the class.
    """

    __label__: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A subclass inherits a label that was declared, but not one that was only its parent's name.
        declared = any("__label__" in vars(base) and "_unlabelled" not in vars(base) for base in cls.__mro__)
        if not declared:
            cls.__label__ = cls.__name__
            cls._unlabelled = True  # type: ignore[attr-defined]
        name_at(f"{cls.__name__}.__label__", cls.__label__)

    def to_create_cypher(self) -> tuple[str, dict[str, Any]]:
        """A query that creates this node and returns it as `n`, and its parameters."""
        parameters: dict[str, Any] = {}
        properties = property_map(stored_properties(self), parameters)
        return f"CREATE (n:{quote_name(self.__label__)}{properties}) RETURN n LIMIT 1", parameters


class RelationshipModel(_Element):
    """A kind of relationship. `__source__` and `__target__` are each a `NodeModel` class or a label.

    A type that joins several pairs of labels takes one class for each pair.
    """

    __rel_type__: ClassVar[str]
    __source__: ClassVar[type[NodeModel] | str]
    __target__: ClassVar[type[NodeModel] | str]

    def to_create_cypher(
        self, src_match: Mapping[str, Any], tgt_match: Mapping[str, Any]
    ) -> tuple[str, dict[str, Any]]:
        """A query that creates this relationship and returns it as `r`, and its parameters.

        Each map must match exactly one node. Otherwise the query writes nothing and returns no row.
        """
        start, rel_type, end = map(quote_name, pattern_of(type(self)))
        if not src_match or not tgt_match:
            raise UsageError("both ends need at least one property to match: an empty map matches every node")
        parameters: dict[str, Any] = {}
        source, target, own = (property_map(m, parameters) for m in (src_match, tgt_match, stored_properties(self)))
        return (
            f"MATCH (a:{start}{source}) WITH collect(a) AS sources WHERE size(sources) = 1 "
            f"MATCH (b:{end}{target}) WITH sources, collect(b) AS targets WHERE size(targets) = 1 "
            f"UNWIND sources AS a UNWIND targets AS b CREATE (a)-[r:{rel_type}{own}]->(b) RETURN r LIMIT 1"
        ), parameters


def label_of(node: type[NodeModel] | str, path: str = "label") -> str:
    if isinstance(node, type) and issubclass(node, NodeModel) and node is not NodeModel:
        return node.__label__
    if not isinstance(node, str):
        raise unexpected(path, "a NodeModel class or a label", node)
    return name_at(path, node)


def pattern_of(model: type[RelationshipModel]) -> tuple[str, str, str]:
    for attribute in ("__rel_type__", "__source__", "__target__"):
        if not hasattr(model, attribute):
            raise SchemaError(f"{model.__name__}.{attribute}: not set")
    return (
        label_of(model.__source__, f"{model.__name__}.__source__"),
        name_at(f"{model.__name__}.__rel_type__", model.__rel_type__),
        label_of(model.__target__, f"{model.__name__}.__target__"),
    )


def property_map(properties: Mapping[str, Any], parameters: dict[str, Any]) -> str:
    """` {key: $p0, ...}`, or nothing for no properties. The values are added to `parameters`."""
    entries = []
    for key, value in properties.items():
        parameter = f"p{len(parameters)}"
        parameters[parameter] = value
        entries.append(f"{quote_name(name_at('property', key))}: ${parameter}")
    return f" {{{', '.join(entries)}}}" if entries else ""


def stored_properties(instance: BaseModel) -> dict[str, Any]:
    """An instance's properties under their names in the graph. Neo4j stores no nulls, so those are left out."""
    return {key: storable(value) for key, value in instance.model_dump(by_alias=True, exclude_none=True).items()}


def storable(value: Any) -> Any:
    """`value` as a type that the driver can send: a UUID, a URL or a decimal becomes a string."""
    if isinstance(value, Enum):
        return storable(value.value)
    if isinstance(value, list | set | frozenset) or type(value) is tuple:
        return [storable(item) for item in value]
    if isinstance(value, uuid.UUID | decimal.Decimal | pathlib.PurePath | AnyUrl):
        return str(value)
    return value
