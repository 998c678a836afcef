"""Values from the driver as JSON. docs/database.md has the form of each type."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping
from typing import Any
from uuid import UUID

import neo4j
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

IS_DRIVER_5 = neo4j.__version__.startswith("5.")
if not IS_DRIVER_5:
    import neo4j.vector


def to_json_value(value: object) -> Any:
    """Any value that the driver returns, in the types that `json.dumps(..., allow_nan=False)` takes."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else _NOT_FINITE[str(value)]
        case Node():
            return {"elementId": value.element_id, "labels": sorted(value.labels), "properties": _map(value)}
        case Relationship():
            start, end = (None if node is None else node.element_id for node in value.nodes)
            return {
                "elementId": value.element_id,
                "type": value.type,
                "startNodeElementId": start,
                "endNodeElementId": end,
                "properties": _map(value),
            }
        case Path():
            return {"nodes": to_json_value(value.nodes), "relationships": to_json_value(value.relationships)}
        case Mapping():
            return _map(value)
        case DateTime():
            zone = getattr(value.tzinfo, "zone", None)
            return value.iso_format() + (f"[{zone}]" if zone and zone != "UTC" else "")
        case Date() | Time() | Duration():
            return value.iso_format()
        case Point():
            return {"srid": value.srid, **dict(zip("xyz", map(to_json_value, value), strict=False))}
        case list() | tuple():  # after records, durations and points, which are tuples too
            return [to_json_value(item) for item in value]
        case bytes() | bytearray():
            return {"base64": base64.b64encode(value).decode("ascii")}
        case UUID():
            return str(value)
    if not IS_DRIVER_5 and isinstance(value, neo4j.vector.Vector):
        return {"dtype": value.dtype.value, "vector": to_json_value(value.to_native())}
    # The server sends a placeholder for a type that is newer than the driver.
    return {"unsupported": getattr(value, "name", type(value).__name__)}


_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def _map(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {key: to_json_value(value) for key, value in entries.items()}
