"""The JSON Schema of a tool's arguments, its strict form, and the way back from arguments given in that form."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from cypherguard.tools.errors import ToolError

Schema = dict[str, Any]

SCALAR: Schema = {"anyOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]}
_NULL = {"type": "null"}
# What both OpenAI and Anthropic take in strict mode. Anything else moves into the description.
_STRICT_KEYWORDS = {"type", "description", "enum", "anyOf", "items", "properties", "required", "additionalProperties"}


def schema_of(model: type[BaseModel]) -> Schema:
    """A model's schema without references or titles, which small models and some servers handle badly."""
    schema = model.model_json_schema()
    schema.pop("description", None)
    return _inlined(schema, schema.pop("$defs", {}), ())


def _inlined(schema: Schema, definitions: Schema, inside: tuple[str, ...]) -> Schema:
    schema = {key: value for key, value in schema.items() if key not in ("title", "discriminator")}
    if len(schema.get("allOf", ())) == 1:
        schema = schema.pop("allOf")[0] | schema
    if "$ref" in schema:
        name = schema.pop("$ref").rpartition("/")[2]
        if name in inside or name not in definitions:
            raise TypeError(f"a tool's arguments cannot be recursive, as {name} is")
        return _inlined(definitions[name] | schema, definitions, (*inside, name))
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if schema.get("default", ...) is None:
        # Leaving the argument out says the same as null.
        del schema["default"]
        if "anyOf" in schema:
            others = [variant for variant in schema.pop("anyOf") if variant != _NULL]
            return _inlined((others[0] if len(others) == 1 else {"anyOf": others}) | schema, definitions, inside)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _inlined(schema[key], definitions, inside)
    for key in ("anyOf", "prefixItems"):
        if key in schema:
            schema[key] = [_inlined(variant, definitions, inside) for variant in schema[key]]
    if "properties" in schema:
        schema["properties"] = {k: _inlined(v, definitions, inside) for k, v in schema["properties"].items()}
    return schema


def _is_free_form(schema: Schema) -> bool:
    return schema.get("type") == "object" and "properties" not in schema


def _variants(schema: Schema) -> list[Schema]:
    return [leaf for variant in schema["anyOf"] for leaf in _variants(variant)] if "anyOf" in schema else [schema]


def strict_schema(schema: Schema, *, keep_optional: bool = False) -> Schema:
    """The subset that strict mode takes, in which a free-form object is JSON text.

    OpenAI wants every member required, so an optional one may be null. Anthropic takes optional members as they are.
    """
    notes = [schema["description"]] if "description" in schema else []
    if _is_free_form(schema):
        return {"type": "string", "description": " ".join([*notes, "A JSON object, written as text."])}
    strict = {key: value for key, value in schema.items() if key in _STRICT_KEYWORDS}
    if moved := {key: value for key, value in schema.items() if key not in _STRICT_KEYWORDS}:
        strict["description"] = " ".join([*notes, json.dumps(moved, ensure_ascii=False)])
    if not strict.keys() & {"type", "anyOf", "enum"}:
        strict |= SCALAR
    if "anyOf" in strict:
        strict["anyOf"] = [strict_schema(variant, keep_optional=keep_optional) for variant in strict["anyOf"]]
    if strict.get("type") == "array":
        strict["items"] = strict_schema(strict.get("items", {}), keep_optional=keep_optional)
    if "properties" in strict:
        required = list(schema.get("required", ()))
        members = {key: strict_schema(m, keep_optional=keep_optional) for key, m in strict["properties"].items()}
        if not keep_optional:
            members, required = {key: m if key in required else _nullable(m) for key, m in members.items()}, [*members]
        strict |= {"properties": members, "required": required, "additionalProperties": False}
    return strict


def subschemas(schema: Schema) -> Iterator[Schema]:
    """`schema`, and the schemas of its members, items and alternatives at any depth."""
    yield schema
    definitions = schema.get("$defs", {}).values()
    for part in (*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items"), *definitions):
        if isinstance(part, dict):
            yield from subschemas(part)


def _nullable(schema: Schema) -> Schema:
    if _NULL in _variants(schema):
        return schema
    described = {"description": schema.pop("description")} if "description" in schema else {}
    return {"anyOf": [*_variants(schema), _NULL], **described}


def restored(schema: Schema, value: Any, path: str = "") -> Any:
    """`value` with JSON text decoded where an object or list belongs, and nulls dropped that stand for "not given"."""
    variants = _variants(schema)
    kinds = {variant.get("type") for variant in variants}
    if isinstance(value, str) and kinds & {"object", "array"} and not kinds & {"string", None}:
        value = decoded(value, path)
    if isinstance(value, list):
        items: Schema = next((variant["items"] for variant in variants if "items" in variant), {})
        return [restored(items, item, f"{path}[{index}]") for index, item in enumerate(value)]
    if not isinstance(value, Mapping):
        return value
    shapes = [variant for variant in variants if "properties" in variant]
    if not shapes:
        return value
    shape = max(shapes, key=lambda variant: -len(variant["properties"].keys() ^ value.keys()))
    members = shape["properties"]
    optional = {key for key in members if key not in shape.get("required", ()) and _NULL not in _variants(members[key])}
    return {
        key: restored(members.get(key, {}), item, f"{path}.{key}" if path else str(key))
        for key, item in value.items()
        if item is not None or key not in optional
    }


def decoded(text: str, path: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"{path or 'the arguments'}: not valid JSON ({error})") from None
