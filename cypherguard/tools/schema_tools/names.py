"""Argument types whose names come from a schema."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field

from cypherguard.schema import GraphSchema
from cypherguard.tools.arguments import Text
from cypherguard.tools.filters import MAX_FILTERS


def property_names(schema: GraphSchema) -> list[str]:
    """The properties of all labels. A call is then checked against those of its own label."""
    return sorted({key for owned in (schema.node_properties or {}).values() for key in owned})


def property_values(schema: GraphSchema, least: int = 1) -> Any:
    """The type of a map from properties to the values that they must equal."""
    names = property_names(schema)
    keys: Any = {"propertyNames": {"enum": names}} if names else {}
    return Annotated[dict[Text, Any], Field(min_length=least or None, max_length=MAX_FILTERS, json_schema_extra=keys)]
