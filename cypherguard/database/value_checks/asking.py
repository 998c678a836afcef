"""How profiles and probes reach the server: through the gate, like any other query."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cypherguard.analysis.stored import Column
from cypherguard.database.steps import Steps
from cypherguard.diagnostics.codes import CODES
from cypherguard.policy import Policy
from cypherguard.syntax import quote_name

Rows = Sequence[dict[str, Any]]
# Takes a query and its parameters. Gives None if the query is refused, fails or runs out of time.
Ask = Callable[[str, Mapping[str, Any]], Steps[Rows | None]]

SECONDS_EACH = 2.0
_MOST_ROWS, _MOST_BYTES = 10_000, 4_000_000


@lru_cache(maxsize=64)
def for_own_queries(policy: Policy, seconds: float) -> Policy:
    """The same access rules and budget of work. No row goes to the caller, so the caps on a result are our own."""
    return replace(
        policy,
        read_only=True,
        writes=None,
        allow=(),
        require_limit=False,
        max_limit=_MOST_ROWS,
        max_rows=_MOST_ROWS,
        max_bytes=_MOST_BYTES,
        timeout=min(policy.timeout, seconds),
        severity={code: level for code, level in policy.severity.items() if code not in CODES["logic"]},
    )


def match_all(column: Column) -> str:
    """A MATCH that binds `e` to each node or relationship that may have the property."""
    name = quote_name(column.owner)
    return f"MATCH (e:{name})" if column.is_node else f"MATCH ()-[e:{name}]->()"
