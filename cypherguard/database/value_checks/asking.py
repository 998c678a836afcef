"""How profiles and probes reach the server: through the gate, like any other query."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cypherguard.database.steps import Steps
from cypherguard.diagnostics.codes import CODES
from cypherguard.policy import Policy
from cypherguard.schema import GraphSchema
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


def match_all(is_node: bool, owner: str, labelled_by: GraphSchema | None) -> str:
    """A MATCH that binds `e` to each node of a label, or each relationship of a type.

    Where labels are hidden, the gate wants one on every node. They are taken from the visible schema, `labelled_by`.
    """
    if is_node:
        return f"MATCH (e:{quote_name(owner)})"
    patterns = [each for each in (labelled_by and labelled_by.patterns) or () if each[1] == owner]
    start, end = (":" * bool(patterns) + "|".join(sorted({quote_name(each[at]) for each in patterns})) for at in (0, 2))
    return f"MATCH ({start})-[e:{quote_name(owner)}]->({end})"
