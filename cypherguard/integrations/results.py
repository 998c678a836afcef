"""Rows as a model should read them."""

from __future__ import annotations

from typing import Any

from cypherguard.tools.retrieval.listing import embedding_length


def cut_note(rows: int) -> str:
    return f"The result was cut after {rows} rows, and there are more. Filter, aggregate, or page with SKIP."


def without_embeddings(value: Any) -> Any:
    """`value` with a count in place of each embedding on a whole node or relationship: one would fill a result."""
    if isinstance(value, list):
        return [without_embeddings(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "elementId" in value and isinstance(value.get("properties"), dict):
        return value | {"properties": {key: _brief(item) for key, item in value["properties"].items()}}
    return {key: without_embeddings(item) for key, item in value.items()}


def _brief(value: Any) -> Any:
    return f"<{length} numbers left out>" if (length := embedding_length(value)) else value
