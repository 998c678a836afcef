"""Hypothesis strategies for Cypher, to fuzz guards, tools and services with. docs/fuzzing.md is the manual.

Hypothesis costs milliseconds a query. The project's own long runs call the same generators through `bulk.py`, with a
seeded random source and no shrinking.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hypothesis.strategies import SearchStrategy

from cypherguard.schema import GraphSchema
from cypherguard.strategies import bulk
from cypherguard.strategies.choices import strategy

__all__ = ["read_queries", "schemas"]


def schemas() -> SearchStrategy[GraphSchema]:
    """Small, complete schemas. Some of their names are keywords or need backticks."""
    return strategy(bulk.schema)


def read_queries(
    schema: GraphSchema | None = None,
    *,
    version: int | None = None,
    deterministic: bool = False,
    parameters: Mapping[str, Any] | None = None,
) -> SearchStrategy[str]:
    """Reads that pass `validate(query, schema)`."""
    return strategy(
        lambda choose: bulk.read_query(
            choose, schema, version=version, deterministic=deterministic, parameters=parameters
        )
    )
