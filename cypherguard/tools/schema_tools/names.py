"""Argument types whose names come from a schema."""

from __future__ import annotations

import sys
from collections.abc import Collection
from typing import Annotated, Any

from pydantic import Field

from cypherguard.schema import GraphSchema
from cypherguard.tools.arguments import Text, one_of
from cypherguard.tools.filters import MAX_FILTERS

_BRIEF_ENUM_CHARS, _BRIEF_SCHEMA_CHARS = 800, 10_000


class Names:
    """What the specs say of `schema`. Unless `in_full`, they list only short sets of names, and no properties.

    Every name is checked at the call either way.
    """

    def __init__(self, schema: GraphSchema, *, in_full: bool) -> None:
        self.schema, self.in_full = schema, in_full
        # Of all labels. A call is then checked against those of its own label.
        self.properties = {key for owned in (schema.node_properties or {}).values() for key in owned}
        self.listed_properties = sorted(self.properties) if in_full else []
        self.longest_enum = sys.maxsize if in_full else _BRIEF_ENUM_CHARS
        self.label, self.relationship_type = self.one_of(schema.labels), self.one_of(schema.relationship_types)

    def one_of(self, names: Collection[str]) -> Any:
        return one_of(names, max_chars=self.longest_enum)

    def schema_text(self) -> str:
        return self.schema.to_prompt(max_chars=_BRIEF_SCHEMA_CHARS)

    def property_values(self, least: int = 1) -> Any:
        """The type of a map from properties to the values that they must equal."""
        keys: Any = {"propertyNames": {"enum": self.listed_properties}} if self.listed_properties else {}
        return Annotated[
            dict[Text, Any], Field(min_length=least or None, max_length=MAX_FILTERS, json_schema_extra=keys)
        ]
