"""A profile inside the structured form. The keys extend those of neo4j-graphrag's and LangChain's enhanced schema.

Files have always been free to hold anything under these keys, so what does not fit is passed over.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_args

from cypherguard.schema.errors import pattern_at
from cypherguard.schema.profile import Cardinality, Format, Owners, Profile, PropertyProfile, Scalar

_THEIR_CUT = 50  # those tools cut each string to this length


def read(data: Mapping[Any, Any]) -> Profile | None:
    """`data` has been checked as a schema."""
    cardinalities = {
        pattern_at("relationships", entry): Cardinality(*(_of_type(entry, side, bool) for side in Cardinality._fields))
        for entry in data.get("relationships") or ()
        if isinstance(entry, Mapping) and not entry.keys().isdisjoint(Cardinality._fields)
    }
    return Profile(_owners(data.get("node_props")), _owners(data.get("rel_props")), cardinalities) or None


def _owners(section: Mapping[str, Any] | None) -> Owners:
    found: dict[str, dict[str, PropertyProfile]] = {}
    for owner, entries in (section or {}).items():
        for entry in entries:
            if isinstance(entry, Mapping) and (profile := _property(entry)) != PropertyProfile():
                found.setdefault(owner, {})[entry["property"]] = profile
    return found


def _property(entry: Mapping[str, Any]) -> PropertyProfile:
    listed = _of_type(entry, "values", list) or []
    values = tuple(value for each in listed if (value := _scalar(each, entry)) is not None)
    is_ours = type(entry.get("sampled")) is bool
    is_cut = not is_ours and any(isinstance(value, str) and len(value) >= _THEIR_CUT for value in values)
    return PropertyProfile(
        values,
        bool(values) and entry.get("distinct_count") == len(values) and not is_cut,
        _scalar(entry.get("min"), entry),
        _scalar(entry.get("max"), entry),
        entry.get("format") if entry.get("format") in get_args(Format) else None,
        _share(entry, "missing") or 0,
        _share(entry, "distinct_share"),
        _of_type(entry, "min_size", int),
        _of_type(entry, "max_size", int),
        # Their files do not say whether a range comes from five nodes or from all.
        entry["sampled"] if is_ours else True,
    )


def _of_type(entry: Mapping[str, Any], key: str, kind: type) -> Any:
    return entry[key] if type(entry.get(key)) is kind else None


def _share(entry: Mapping[str, Any], key: str) -> float | None:
    value = entry.get(key)
    return value if isinstance(value, int | float) and 0 <= value <= 1 else None


def _scalar(value: object, entry: Mapping[str, Any]) -> Scalar | None:
    """Those tools write a number as a string."""
    if isinstance(value, str) and entry.get("type") in ("INTEGER", "FLOAT"):
        with suppress(ValueError):
            return _scalar(int(value) if entry["type"] == "INTEGER" else float(value), entry)
        return None
    return value if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)) else None


def property_entry(profile: PropertyProfile | None) -> dict[str, Any]:
    if profile is None:
        return {}
    entry = {
        "values": list(profile.values) or None,
        "distinct_count": len(profile.values) if profile.has_all_values else None,
        "min": profile.minimum,
        "max": profile.maximum,
        "format": profile.format,
        "missing": profile.missing or None,
        "distinct_share": profile.distinct,
        "min_size": profile.shortest,
        "max_size": profile.longest,
        "sampled": profile.sampled,
    }
    return {key: value for key, value in entry.items() if value is not None}


def pattern_entry(cardinality: Cardinality | None) -> dict[str, bool | None]:
    return cardinality._asdict() if cardinality else {}
