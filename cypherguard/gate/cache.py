"""Reports of queries that were seen before."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Mapping
from typing import Any

from cypherguard.gate.report import Report

_MOST_CHARACTERS = 500_000  # of query text. A tree, once asked for, takes about 40 bytes for each.
_LONGEST_QUERY = 20_000
_SMALLEST_ENTRY = 100


class ReportCache:
    """Keyed by text, schema, policy and the parameters that can change a verdict. The oldest go first."""

    def __init__(self) -> None:
        self._reports: dict[Hashable, Report] = {}
        self._size = 0
        self._lock = threading.Lock()

    def get(
        self, query: str, schema: Hashable, policy: Hashable, parameters: Mapping[str, Any] | None
    ) -> Report | None:
        if parameters is None:
            return self._reports.get((query, schema, policy))
        # Any earlier report of this text can say which parameters matter.
        sample = self._reports.get((query, schema, policy, None))
        return (
            None
            if sample is None
            else self._reports.get((query, schema, policy, sample._origin.inputs.key(parameters)))
        )

    def put(self, report: Report, schema: Hashable, policy: Hashable, parameters: Mapping[str, Any] | None) -> None:
        # Without a tree, nothing says which parameters the report's fixes will need.
        if len(report.query) > _LONGEST_QUERY or (parameters is not None and not report._origin.versions):
            return
        key = (report.query, schema, policy)
        keys = [key] if parameters is None else [(*key, None), (*key, report._origin.inputs.key(parameters))]
        with self._lock:
            for each in keys:
                if self._reports.setdefault(each, report) is report:
                    self._size += _weight(report)
            if self._size > _MOST_CHARACTERS:
                kept = list(self._reports.items())[len(self._reports) // 2 :]
                self._reports = dict(kept)
                self._size = sum(_weight(report) for _, report in kept)


def _weight(report: Report) -> int:
    return max(len(report.query), _SMALLEST_ENTRY)
