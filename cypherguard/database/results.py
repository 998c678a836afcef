"""What the database hands back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from cypherguard.database.changes import NO_CHANGES, Changes
from cypherguard.database.plan.tree import Plan
from cypherguard.diagnostics import Diagnostic
from cypherguard.gate import Report


@dataclass(frozen=True)
class Assessment:
    """The verdict on a query that has not run. `plan` and `work` are None if it could not be planned.

    `work` is the estimate that is held against `Policy.max_estimated_rows`.
    """

    report: Report
    plan: Plan | None = None
    work: float | None = None


@dataclass(frozen=True)
class QueryResult:
    """Rows of JSON values. `truncated` says that there were more.

    `cypher` is the text that ran, less the conditions that access rules add: it is safe to show and to run again.
    `changes` are the server's counters, and `warnings` the findings that did not stop the query.
    """

    cypher: str
    columns: tuple[str, ...]
    rows: list[dict[str, Any]]
    truncated: bool = False
    work: float | None = None
    changes: Changes = NO_CHANGES
    warnings: tuple[Diagnostic, ...] = ()

    def feedback(self) -> str:
        """The warnings as a short text for a model. Empty if there are none."""
        return Report(self.cypher, self.warnings).feedback()
