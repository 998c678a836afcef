"""What is known of one query on its way through the pipeline."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from cypherguard.database.changes import NO_CHANGES, Changes

if TYPE_CHECKING:
    from cypherguard.database.results import Assessment
    from cypherguard.database.steps import Target
    from cypherguard.policy.scope import Tenant

Mode = Literal["enforce", "observe"]

_LONGEST_REQUEST_ID = 200


@dataclass
class Attempt:
    """`admitted_as` is set if the query skipped the rules. `gate_error` names why an observed one was not judged."""

    query: str
    parameters: Mapping[str, Any]
    target: Target
    tenant: Tenant | None = None
    mode: Mode = "enforce"
    request_id: str | None = None
    truncate: bool = False
    dry_run: bool = False
    changes: Changes = NO_CHANGES
    assessment: Assessment | None = None
    admitted_as: Literal["trusted", "known"] | None = None
    gate_error: str | None = None
    rows: int | None = None
    truncated: bool = False
    over_cap: bool = False
    error: BaseException | None = None
    seconds: float = 0

    @property
    def verdict(self) -> str:
        """In observe mode, a query that is "refused" has run all the same."""
        if self.assessment and not self.assessment.report.ok:
            return "refused"
        return "failed" if self.error else self.admitted_as or "ran"


def request_id_in(metadata: object) -> str | None:
    """A driver's caller gives the id as `request_id` in the metadata of the transaction."""
    given = metadata.get("request_id") if isinstance(metadata, Mapping) else None
    return str(given)[:_LONGEST_REQUEST_ID] if isinstance(given, str | int) else None
