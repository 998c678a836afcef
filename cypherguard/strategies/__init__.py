"""Hypothesis strategies for Cypher, to fuzz guards, tools and services with. docs/fuzzing.md is the manual.

Without a `schema`, queries are about people and movies. With `version` 5 or 25 they are in that version; without,
each either suits both or starts with `CYPHER 5` or `CYPHER 25`.

Hypothesis costs milliseconds a query. The project's own long runs call the same generators through `bulk.py`, with a
seeded random source and no shrinking.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from hypothesis.strategies import SearchStrategy

from cypherguard.errors import UsageError
from cypherguard.schema import GraphSchema
from cypherguard.strategies import bulk, hostile
from cypherguard.strategies.choices import strategy
from cypherguard.strategies.faults import InvalidQuery

__all__ = [
    "InvalidQuery",
    "disguised",
    "hostile_text",
    "invalid_queries",
    "privileged_queries",
    "read_queries",
    "schemas",
    "write_queries",
]

_T = TypeVar("_T")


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
    """Reads that pass `validate(query, schema)`.

    A `deterministic` read needs no index, cannot fail at run time, and returns the same rows, in some order, from
    any two copies of a graph. Queries use no parameters but the strings, numbers and booleans in `parameters`.
    """
    return _queries(partial(bulk.read_query, deterministic=deterministic, parameters=parameters), schema, version)


def write_queries(schema: GraphSchema | None = None, *, version: int | None = None) -> SearchStrategy[str]:
    """Queries that change data, and pass `validate(query, schema, Policy(read_only=False))`."""
    return _queries(bulk.write_query, schema, version)


def privileged_queries(schema: GraphSchema | None = None, *, version: int | None = None) -> SearchStrategy[str]:
    """LOAD CSV, USE, SHOW, TERMINATE, IN TRANSACTIONS, and schema and administration commands."""
    return _queries(bulk.privileged_query, schema, version)


def invalid_queries(schema: GraphSchema | None = None, *, version: int | None = None) -> SearchStrategy[InvalidQuery]:
    """Pairs of a query with one planted fault and the rule that refuses it."""
    return _queries(bulk.invalid_query, schema, version)


def disguised(query: str) -> SearchStrategy[str]:
    """`query` in other case, whitespace, comments, backticks, Unicode escapes and arrows. It shrinks to `query`.

    Raises `CypherSyntaxError` if `query` does not parse.
    """
    return strategy(bulk.Disguiser(query))


def hostile_text() -> SearchStrategy[str]:
    """Arguments that try to break out of a string, name or comment. Some hold a NUL or half a surrogate pair."""
    return hostile.texts()


def _queries(make: Callable[..., _T], schema: GraphSchema | None, version: int | None) -> SearchStrategy[_T]:
    if not isinstance(schema, GraphSchema | None):
        raise TypeError(f"schema must be a GraphSchema or None, not {type(schema).__name__}")
    if version not in (None, 5, 25):
        raise UsageError(f"version must be 5, 25 or None, not {version!r}")
    return strategy(partial(make, schema=schema, version=version))
