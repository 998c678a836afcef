"""The query log: one JSON object a line, for every query, whether it ran or not."""

from __future__ import annotations

import json
import logging
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from cypherguard.database.forking import fork_safe_lock

if TYPE_CHECKING:
    from cypherguard.database.results import Assessment

FORMAT_VERSION = 1

_log = logging.getLogger("cypherguard")
_lock = fork_safe_lock()

# The last finds a keyword that is written with a Unicode escape.
_SIGNS_OF_PASSWORD = ("password", "create user", "replace user", "alter user", "current user set", "\\u")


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
        self._write(b"")  # a bad path fails now, not at the first query

    def append(self, attempt: Attempt, seconds: float, error: BaseException | None) -> None:
        """Called by the pipeline, once for each query."""
        assessment = attempt.assessment
        findings = assessment.report.diagnostics if assessment else ()
        plan = assessment.plan if assessment else None
        secret = _may_hold_password(attempt)
        refused = assessment and not assessment.report.ok
        entry: dict[str, Any] = {
            "version": FORMAT_VERSION,
            "time": datetime.now(timezone.utc).isoformat(timespec="milliseconds"),
            "database": attempt.database,
            "verdict": "refused" if refused else "failed" if error else "trusted" if attempt.trusted else "ran",
            "query": "// withheld: the text may hold a password" if secret else attempt.query,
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

            try:
                entry["parameters"] = to_json_value(attempt.parameters)
            except RecursionError:
                _log.warning("The query log leaves out parameters that are nested too deeply.")
        try:
            self._write(json.dumps(entry, skipkeys=True).encode() + b"\n")
        except OSError as failure:  # the query has run by now, and raising would say that it had not
            _log.error("A line of the query log was lost: %s", failure)

    def _write(self, line: bytes) -> None:
        """One write to a file opened for appending: processes can share the log, and it can be rotated."""
        with _lock, open(self.path, "a+b", buffering=0, opener=_private) as file:
            if file.seekable() and file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a crash or a full disk cut the last line short
                    line = b"\n" + line
            if (written := file.write(line)) != len(line):
                raise OSError(f"only {written} of {len(line)} bytes were written to {self.path}; is the disk full?")


def _may_hold_password(attempt: Attempt) -> bool:
    """A text that did not parse, or was never parsed, may be an administration command too."""
    words = " ".join(attempt.query.casefold().split())
    if not any(sign in words for sign in _SIGNS_OF_PASSWORD):
        return False
    report = attempt.assessment.report if attempt.assessment else None
    return report is None or report.tree is None or "admin" in report.effects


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
