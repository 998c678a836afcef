"""The one filter type, which graph tools and chunk stores share."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, WithJsonSchema, create_model, model_validator

from cypherguard.errors import UsageError
from cypherguard.tools.arguments import MAX_ENUM_CHARS, Text, one_of
from cypherguard.tools.json_schema import SCALAR

MAX_FILTERS = 20
TEXT_OPERATORS = ("contains", "starts_with")
# Cypher and SQL spell these alike.
COMPARISONS = {"eq": "=", "neq": "<>", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}


class Filter(BaseModel):
    """A test of one property. An item that lacks the property fails it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    property: Text
    operator: Literal["eq", "neq", "gt", "gte", "lt", "lte", "contains", "starts_with"] = "eq"
    value: Annotated[Any, WithJsonSchema(SCALAR)]

    @model_validator(mode="after")
    def _check_value(self) -> Filter:
        if self.value is None or isinstance(self.value, Mapping):
            raise UsageError("the value must be a string, a number or a boolean")
        if self.operator in TEXT_OPERATORS and not isinstance(self.value, str):
            raise UsageError(f"{self.operator} needs a string as its value")
        return self


def filter_list(
    names: Collection[str] | None, key: str = "property", max_chars: int = MAX_ENUM_CHARS, **fields: Any
) -> Any:
    """The type of a `filters` argument over these names, each given under `key`. `fields` are further members."""
    name = one_of(names, max_chars=max_chars), Field(validation_alias=AliasChoices(key, "property"))
    model = create_model("Filter", __base__=Filter, property=name, **fields)
    return Annotated[list[model], Field(max_length=MAX_FILTERS)]  # type: ignore[valid-type]
