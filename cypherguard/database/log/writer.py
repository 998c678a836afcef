"""The query log: one JSON object a line, for every query, whether it ran or not."""

from __future__ import annotations

import json
import logging
import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cypherguard.database.results import Assessment

FORMAT_VERSION = 1

_log = logging.getLogger("cypherguard")


@dataclass
class Attempt:
    """What is known so far about one query on its way through the gate."""

    query: str
    parameters: Mapping[str, Any]
    database: str | None
    assessment: Assessment | None = None
    rows: int | None = None
    truncated: bool = False
    trusted: bool = False


class QueryLog:
    """Appends to a JSON Lines file. Parameter values are left out unless `parameters` is true."""

    def __init__(self, path: str | os.PathLike[str], *, parameters: bool = False) -> None:
        self.path = os.path.abspath(path)
        self._with_values = parameters
        self._lock = threading.Lock()
        with open(self.path, "a+b", opener=_private) as file:  # a bad path fails now, not at the first query
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a crash cut the last line short
                    file.write(b"\n")

    def append(self, attempt: Attempt, seconds: float, error: BaseException | None) -> None:
        """Called by the pipeline, once for each query."""
        assessment = attempt.assessment
        findings = assessment.report.diagnostics if assessment else ()
        plan = assessment.plan if assessment else None
        secret = assessment and "admin" in assessment.report.effects and "password" in attempt.query.lower()
        refused = assessment and not assessment.report.ok
        entry: dict[str, Any] = {
            "version": FORMAT_VERSION,
            "time": datetime.now(timezone.utc).isoformat(timespec="milliseconds"),
            "database": attempt.database,
            "verdict": "refused" if refused else "failed" if error else "trusted" if attempt.trusted else "ran",
            "query": "// withheld: an administration command with a password" if secret else attempt.query,
            "parameter_names": sorted(map(str, attempt.parameters)),
            "codes": list(dict.fromkeys(finding.code for finding in findings)),
            "estimated_rows": round(plan.cost.estimated_rows) if plan else None,
            "work": round(assessment.work) if assessment and assessment.work is not None else None,
            "rows": attempt.rows,
            "truncated": attempt.truncated,
            "milliseconds": round(seconds * 1000, 1),
            # Not the message: the server quotes values in it.
            "error": type(error).__name__ if error and not refused else None,
            "error_code": getattr(error, "code", None),
        }
        if self._with_values and not secret:
            from cypherguard.database.transport.values import to_json_value

            entry["parameters"] = to_json_value(attempt.parameters)
        try:
            # One write to a file opened for appending: processes can share the log, and it can be rotated.
            with self._lock, open(self.path, "ab", buffering=0, opener=_private) as file:
                file.write(json.dumps(entry, skipkeys=True).encode() + b"\n")
        except OSError as failure:  # the query has run by now, and raising would say that it had not
            _log.error("A line of the query log was lost: %s", failure)


@contextmanager
def recorded(log: QueryLog | None, attempt: Attempt) -> Iterator[Attempt]:
    """Log `attempt` as it stands when the block ends, however it ends."""
    started, error = time.perf_counter(), None
    try:
        yield attempt
    except BaseException as raised:
        error = raised
        raise
    finally:
        if log:
            log.append(attempt, time.perf_counter() - started, error)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
