"""Reports of queries that were seen before."""

from __future__ import annotations

import os
import threading
from collections.abc import Hashable
from typing import Any

from cypherguard.analysis.parameters import Parameters, Read, RecordedParameters, Uncacheable, replayed
from cypherguard.analysis.readings import LONGEST_KEPT
from cypherguard.gate.report import Report

_MOST_CHARACTERS = 500_000  # of query text. A tree, once asked for, takes about 40 bytes for each.
_SMALLEST_ENTRY = 100
_MOST_WAYS = 4

Key = tuple[Any, ...]  # the text first


class ReportCache:
    """A report is kept under what the rules read of the parameters, and what they found there. The oldest go first."""

    def __init__(self) -> None:
        self._entries: dict[Key, Any] = {}
        self._size = 0
        self._renew_lock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew_lock)

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Key, parameters: Parameters | None) -> Report | None:
        if parameters is None:
            return self._entries.get(key)
        for reads in self._entries.get((*key, None), ()):
            try:
                report: Report | None = self._entries.get((*key, reads, replayed(reads, parameters)))
            except Uncacheable:
                continue
            if report is not None:
                return report
        return None

    def put(self, key: Key, parameters: RecordedParameters | None, report: Report) -> Report:
        """Returns the report as it is kept: with none of the caller's data that the verdict does not rest on."""
        # Without a tree, nothing says which parameters the report's fixes will need.
        if len(report.query) > LONGEST_KEPT or (parameters is not None and not report.parses):
            return report
        if parameters is None:
            self._add(key, report)
            return report
        reads: tuple[Read, ...] = tuple(parameters.reads)
        try:
            found: Hashable = replayed(reads, parameters.given)
        except Uncacheable:
            return report
        report = report.with_parameters(parameters.essentials())
        ways = self._entries.get((*key, None), ())
        if reads not in ways:
            self._add((*key, None), (reads, *ways)[:_MOST_WAYS])
        self._add((*key, reads, found), report)
        return report

    def _add(self, key: Key, entry: object) -> None:
        with self._lock:
            self._entries[key] = entry
            self._size += max(len(key[0]), _SMALLEST_ENTRY)
            if self._size > _MOST_CHARACTERS:
                self._entries = dict(list(self._entries.items())[len(self._entries) // 2 :])
                self._size = sum(max(len(each[0]), _SMALLEST_ENTRY) for each in self._entries)

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()
