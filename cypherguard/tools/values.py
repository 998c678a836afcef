"""Turn a model's JSON values into the types that a schema declares.

JSON has no dates, and Neo4j compares values of different types without complaint: '1999' against an INTEGER, or
'2020-01-31' against a DATE, just matches nothing.
"""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, reduce
from operator import or_
from typing import Annotated, Any

from pydantic import AwareDatetime, BeforeValidator, Field, NaiveDatetime, TypeAdapter, ValidationError, WithJsonSchema

from cypherguard.errors import UsageError
from cypherguard.schema import GraphSchema
from cypherguard.schema.rendering import shown
from cypherguard.tools.errors import ToolError
from cypherguard.tools.filters import TEXT_OPERATORS, Filter
from cypherguard.tools.fragments import condition


def _not_a_number(value: Any) -> Any:
    # pydantic would read 2020, or "2020", as seconds since 1970.
    if isinstance(value, int | float) or (isinstance(value, str) and value.lstrip("-").replace(".", "").isdigit()):
        raise UsageError("write it in ISO 8601, such as 2020-01-31 or 2020-01-31T09:30:00Z")
    return value


def _without_months(value: Any) -> Any:
    # pydantic would make a month 30 days, which to Neo4j is another value.
    if isinstance(value, str) and {"Y", "M"} & set(value.upper().partition("T")[0]):
        raise UsageError("write it in days and smaller units, such as P1DT2H")
    return value


def _iso(kind: Any) -> Any:
    return Annotated[kind, BeforeValidator(_not_a_number)]


_SCALAR = str | int | float | bool
_PYTHON: dict[str, Any] = {
    "STRING": str,
    "INTEGER": Annotated[int, Field(ge=-(2**63), lt=2**63), WithJsonSchema({"type": "integer"})],
    "FLOAT": Annotated[float, Field(allow_inf_nan=False)],
    "BOOLEAN": bool,
    "DATE": _iso(datetime.date),
    "LOCAL TIME": _iso(datetime.time),
    "ZONED TIME": _iso(datetime.time),
    "LOCAL DATETIME": _iso(NaiveDatetime),
    "ZONED DATETIME": _iso(AwareDatetime),
    "DURATION": Annotated[_iso(datetime.timedelta), BeforeValidator(_without_months)],
    "LIST": list[_SCALAR],
    "ANY": _SCALAR | list[_SCALAR],
}
_EXAMPLES = {
    "DATE": "2020-01-31",
    "LOCAL TIME": "09:30:00",
    "ZONED TIME": "09:30:00Z",
    "LOCAL DATETIME": "2020-01-31T09:30:00",
    "ZONED DATETIME": "2020-01-31T09:30:00Z",
    "DURATION": "P1DT2H",
}


def python_type(kind: str) -> Any:
    """The annotation that takes JSON for a property of this Cypher type. None where JSON cannot say it."""
    types = []
    for name in kind.split(" | "):
        element = _PYTHON.get(name.removeprefix("LIST<").removesuffix(">"))
        if element is not None:
            types.append(list[element] if name.startswith("LIST<") else element)  # type: ignore[valid-type]
    return reduce(or_, types) if types else None


@cache
def _adapter(kind: str) -> TypeAdapter[Any] | None:
    # A whole number may be compared with a fraction.
    annotation = python_type({"INTEGER": "INTEGER | FLOAT", "FLOAT": "INTEGER | FLOAT"}.get(kind, kind))
    return None if annotation is None else TypeAdapter(annotation)


def property_type(schema: GraphSchema | None, label: str, key: str) -> str:
    """The type of a label's property. Raises `ToolError` if the schema says that there is no such property."""
    if schema is None or schema.node_properties is None:
        return "ANY"
    owned = schema.node_properties.get(label, {})
    if key not in owned:
        raise ToolError(
            f"{shown(label)} has no property {key[:100]!r}. It has: {', '.join(map(shown, owned)) or 'none'}."
        )
    return owned[key]


def typed_value(kind: str, key: str, value: Any) -> Any:
    if (adapter := _adapter(kind)) is None:
        raise ToolError(f"{shown(key)} is a {kind}, which this tool cannot compare")
    try:
        return adapter.validate_python(value)
    except ValidationError:
        example = next((f", written like {_EXAMPLES[name]!r}" for name in kind.split(" | ") if name in _EXAMPLES), "")
        wanted = "a string, a number, a boolean or a list of those" if kind == "ANY" else f"{kind}{example}"
        raise ToolError(f"{shown(key)} takes {wanted}, not {str(value)[:100]!r}") from None


def typed_map(schema: GraphSchema, label: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: typed_value(property_type(schema, label, key), key, value) for key, value in values.items()}


def typed_condition(variable: str, kind: str, test: Filter, parameters: dict[str, Any]) -> str:
    """The filter as Cypher. Where some elements store a date as text and others as a date, it tests both."""
    tests = [typed_filter(kind, test)]
    for name in kind.split(" | ") if isinstance(tests[0].value, str) and test.operator not in TEXT_OPERATORS else ():
        if name in _EXAMPLES:
            with suppress(ToolError):
                tests.append(typed_filter(name, test))
    either = (" AND " if test.operator == "neq" else " OR ").join(condition(variable, t, parameters) for t in tests)
    return either if len(tests) == 1 else f"({either})"


def typed_filter(kind: str, test: Filter) -> Filter:
    """The filter with a value that can be compared with a property of this type."""
    if test.operator not in TEXT_OPERATORS:
        return test.model_copy(update={"value": typed_value(kind, test.property, test.value)})
    if not {"STRING", "ANY"} & set(kind.split(" | ")):
        raise ToolError(f"{shown(test.property)} is a {kind}, and {test.operator} is for text")
    return test
