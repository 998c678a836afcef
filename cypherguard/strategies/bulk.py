"""Each generator as a plain function of a chooser. Not public: for the project's own long runs.

choose = Seeded(1)
schema = bulk.schema(choose)
queries = [bulk.read_query(choose, schema, version=25, deterministic=True) for _ in range(20_000)]
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cypherguard.schema import GraphSchema
from cypherguard.strategies import faults, privileged, reads, writes
from cypherguard.strategies.choices import Chooser, Seeded
from cypherguard.strategies.disguises import Disguiser
from cypherguard.strategies.graphs import graph_of, schema
from cypherguard.strategies.state import State

__all__ = ["Disguiser", "Seeded", "invalid_query", "privileged_query", "read_query", "schema", "write_query"]


def read_query(
    choose: Chooser,
    schema: GraphSchema | None = None,
    *,
    version: int | None = None,
    deterministic: bool = False,
    parameters: Mapping[str, Any] | None = None,
) -> str:
    return reads.statement(State(choose, graph_of(schema), version, deterministic, parameters or {}), reads.read)


def write_query(choose: Chooser, schema: GraphSchema | None = None, *, version: int | None = None) -> str:
    return reads.statement(State(choose, graph_of(schema), version), writes.write)


def privileged_query(choose: Chooser, schema: GraphSchema | None = None, *, version: int | None = None) -> str:
    return reads.statement(State(choose, graph_of(schema), version), privileged.privileged)


def invalid_query(
    choose: Chooser, schema: GraphSchema | None = None, *, version: int | None = None
) -> faults.InvalidQuery:
    return faults.invalid(State(choose, graph_of(schema), version))
