"""The model class against which each label's and each pattern's properties are checked before a write."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema, create_model

from cypherguard.schema import GraphSchema, NodeModel, RelationshipModel
from cypherguard.schema.content import Pattern
from cypherguard.schema.models import pattern_of, stored_properties
from cypherguard.schema.rendering import shown
from cypherguard.tools.arguments import Model, validated
from cypherguard.tools.errors import ToolError
from cypherguard.tools.json_schema import Schema, schema_of
from cypherguard.tools.values import python_type, typed_value


class Models:
    """Each class is made when it is first needed, since a large schema would need thousands."""

    def __init__(self, schema: GraphSchema) -> None:
        self._schema = schema
        self._nodes = {model.__label__: model for model in schema.models if issubclass(model, NodeModel)}
        self._relationships = {pattern_of(m): m for m in schema.models if issubclass(m, RelationshipModel)}
        self.node, self.relationship = cache(self._node), cache(self._relationship)

    def _node(self, label: str) -> type[NodeModel]:
        known = self._schema.node_properties or {}
        return _model(NodeModel, self._nodes.get(label), known.get(label), {"__label__": label})

    def _relationship(self, pattern: Pattern) -> type[RelationshipModel]:
        ends = dict(zip(("__source__", "__rel_type__", "__target__"), pattern, strict=True))
        known = self._schema.relationship_properties or {}
        return _model(RelationshipModel, self._relationships.get(pattern), known.get(pattern[1]), ends)


def _model(
    base: type[Model], declared: type[Model] | None, properties: Mapping[str, str] | None, names: dict[str, str]
) -> type[Model]:
    """The declared class if the schema still has all its properties, or else a class with just the schema's."""
    fields: dict[str, Any] = {}
    if declared is not None:
        for name, field in declared.model_fields.items():
            if properties is None or (field.serialization_alias or name) in properties:
                fields[name] = field.annotation, field
        if len(fields) == len(declared.model_fields):
            return declared
    else:
        for at, (key, kind) in enumerate((properties or {}).items()):
            if (annotation := python_type(kind)) is not None:
                fields[f"property_{at}"] = annotation | None, Field(None, alias=key)
    config = ConfigDict(extra="allow" if properties is None else "forbid", populate_by_name=False)
    named: type[Model] = type("Named", (base,), {**names, "model_config": config, "__module__": __name__})
    return create_model("Properties", __base__=named, **fields)


def checked(model: type[Model], properties: Mapping[str, Any], path: str) -> Model:
    instance = validated(model, properties, path)
    for key, value in (instance.model_extra or {}).items():
        if not key or "\0" in key or len(key) > 1000:
            raise ToolError(f"{path}: {key[:100]!r} cannot be the name of a property")
        if value is not None:
            typed_value("ANY", key, value)
    for key, value in stored_properties(instance).items():
        if any(isinstance(item, Mapping) for item in (value if isinstance(value, list) else [value])):
            raise ToolError(f"{path}: {shown(key)} is a map, which Neo4j cannot store in a property")
    return instance


def any_of(models: Mapping[str, type[BaseModel]]) -> Any:
    """The type of a map that specs describe as a choice among these models. `checked` holds it to the right one."""
    shapes: list[Schema] = []
    owners: list[list[str]] = []
    for name, model in models.items():
        shape = schema_of(model)
        if shape.get("additionalProperties") is True and not shape["properties"]:
            del shape["properties"]
        if shape not in shapes:
            shapes.append(shape)
            owners.append([])
        owners[shapes.index(shape)].append(name)
    choices = [shape | {"description": f"For {', '.join(names)}."} for shape, names in zip(shapes, owners, strict=True)]
    schema = {"anyOf": choices} if len(choices) > 1 else next(iter(choices), {"type": "object"})
    return Annotated[dict[str, Any], WithJsonSchema(schema)]
