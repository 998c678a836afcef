"""The query log: one JSON object a line, for every query, whether it ran or not."""

from __future__ import annotations

import json
import logging
import os
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from cypherguard.analysis import catalog
from cypherguard.database.forking import fork_safe_lock
from cypherguard.database.known.shapes import fingerprint, trees_of
from cypherguard.database.log.names import names_by_code
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

if TYPE_CHECKING:
    from cypherguard.database.log.attempt import Attempt

FORMAT_VERSION = 1
WITHHELD = "// withheld: the text may hold a password"

_log = logging.getLogger("cypherguard")
_lock = fork_safe_lock()

# The last finds a keyword that is written with a Unicode escape.
_SIGNS_OF_PASSWORD = ("password", "create user", "replace user", "alter user", "current user set", "\\u")


class QueryLog:
    """Appends to a JSON Lines file. Parameter values are left out unless `parameters` is true."""

    def __init__(self, path: str | os.PathLike[str], *, parameters: bool = False) -> None:
        self.path = os.path.abspath(path)
        self._with_values = parameters
        self._write(b"")  # a bad path fails now, not at the first query

    def append(self, attempt: Attempt) -> None:
        """Called by the pipeline, once for each query."""
        assessment, error = attempt.assessment, attempt.error
        findings = assessment.report.diagnostics if assessment else ()
        plan = assessment.plan if assessment else None
        secret = _may_hold_password(attempt)
        refused = attempt.verdict == "refused" and attempt.mode == "enforce"
        entry: dict[str, Any] = {
            "version": FORMAT_VERSION,
            "time": datetime.now(timezone.utc).isoformat(timespec="milliseconds"),
            "database": attempt.target.database,
            "user": attempt.target.user,
            "tenant": attempt.tenant,
            "request_id": attempt.request_id,
            "mode": attempt.mode,
            "verdict": attempt.verdict,
            "query": WITHHELD if secret else attempt.query,
            "fingerprint": None if secret else fingerprint(attempt.query),
            "parameter_names": sorted(map(str, attempt.parameters)),
            "codes": list(dict.fromkeys(finding.code for finding in findings)),
            "names": names_by_code(assessment.report) if assessment and not secret else {},
            "estimated_rows": round(plan.cost.estimated_rows) if plan else None,
            "work": round(assessment.work) if assessment and assessment.work is not None else None,
            "rows": attempt.rows,
            "truncate": attempt.truncate,
            "truncated": attempt.truncated,
            "over_cap": attempt.over_cap,
            "changes": attempt.changes.to_dict(),
            "dry_run": attempt.dry_run,
            "milliseconds": round(attempt.seconds * 1000, 1),
            # Not the message: the server quotes values in it.
            "error": type(error).__name__ if error and not refused else None,
            "error_code": getattr(error, "code", None),
            "gate_error": attempt.gate_error,
        }
        if self._with_values and not secret:
            from cypherguard.database.values import to_json_value

            try:
                entry["parameters"] = to_json_value(attempt.parameters)
            except RecursionError:
                _log.warning("The query log leaves out parameters that are nested too deeply.")
        try:
            self._write(json.dumps(entry, skipkeys=True, default=str).encode() + b"\n")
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
    """A text that does not parse may be an administration command too."""
    words = " ".join(attempt.query.casefold().split())
    if not any(sign in words for sign in _SIGNS_OF_PASSWORD):
        return False
    trees = trees_of(attempt.query)
    every = [node for tree in trees for node in walk(tree)]
    calls = (".".join(node.name) for node in every if isinstance(node, n.ProcedureCall))
    is_command = any(isinstance(node, n.AdminCommand) for node in every)
    return not trees or is_command or any(catalog.risk_of(name) == "admin" for name in calls)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
