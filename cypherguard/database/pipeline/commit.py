"""The one place that decides whether a transaction is committed."""

from __future__ import annotations

from cypherguard.database.errors import DatabaseError
from cypherguard.database.steps import Reply, Request


class CommitDecision:
    """Is told of each query in one transaction, and is asked before that transaction commits."""

    def __init__(self) -> None:
        self._objection: DatabaseError | None = None
        self._dry_run = False

    def note(self, request: Request, outcome: Reply | DatabaseError) -> None:
        self._dry_run |= request.access == "dry-run"
        # The server has made this write, and does not know that its result was refused.
        if isinstance(outcome, DatabaseError) and request.access != "read":
            self._objection = outcome

    def commits(self) -> bool:
        """False for a dry run. Raises the error of a write that must be rolled back, even if the caller caught it."""
        if self._objection:
            raise self._objection
        return not self._dry_run
