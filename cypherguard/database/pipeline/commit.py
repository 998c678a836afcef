"""The one place that decides whether a transaction is committed."""

from __future__ import annotations

from cypherguard.database.changes import Changes
from cypherguard.database.errors import DatabaseError, TooManyChanges
from cypherguard.database.steps import Reply, Request


class CommitDecision:
    """Is told of each query in one transaction, and is asked before that transaction commits."""

    def __init__(self) -> None:
        self._objection: DatabaseError | None = None
        self._dry_run = False
        self._changes = 0

    def note(self, request: Request, outcome: Reply | DatabaseError) -> None:
        """Raises `TooManyChanges` once the transaction has passed its cap."""
        self._dry_run |= request.access == "dry-run"
        # The server has made this write, and does not know that its result was refused.
        if isinstance(outcome, DatabaseError) and request.access != "read":
            self._objection = outcome
        elif isinstance(outcome, Reply) and request.max_changes is not None:
            self._changes += Changes.of(outcome.summary.counters).total
            if self._changes > request.max_changes:
                self._objection = TooManyChanges(
                    f"The transaction would make {self._changes:,} changes, and the policy permits "
                    f"{request.max_changes:,}, so nothing is changed. "
                    "Each node, relationship, label and property counts."
                )
                raise self._objection

    def commits(self) -> bool:
        """False for a dry run. Raises the error of a write that must be rolled back, even if the caller caught it."""
        if self._objection:
            raise self._objection
        return not self._dry_run
