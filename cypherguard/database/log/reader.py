"""Read a query log back, in constant memory for a log of any length."""

from __future__ import annotations

import heapq
import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, ValidationError

from cypherguard.database.log.writer import FORMAT_VERSION, WITHHELD
from cypherguard.errors import UsageError


class Entry(BaseModel):
    """The fields that a summary needs. The others are kept as they are."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    version: int
    time: str
    verdict: str
    query: str
    codes: list[str] = []
    work: int | None = None
    rows: int | None = None
    milliseconds: NonNegativeFloat = 0
    error: str | None = None
    user: str | None = None
    mode: str = "enforce"
    names: dict[str, list[str]] = {}
    parameter_names: list[str] = []
    parameters: dict[str, Any] | None = None
    truncate: bool = False
    over_cap: bool = False
    gate_error: str | None = None

    @property
    def is_withheld(self) -> bool:
        return self.query == WITHHELD

    @property
    def is_over_cap(self) -> bool:
        """Whether the result was too large, or in observe mode would have been."""
        return self.over_cap or self.error == "ResultTooLarge"


class LogReader:
    """The entries of some logs. A line that is not one, such as the last before a crash, is counted in `damaged`."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = paths
        self.damaged: list[str] = []

    def __iter__(self) -> Iterator[Entry]:
        for path in self._paths:
            read, damaged = 0, len(self.damaged)
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                for number, line in enumerate(file, start=1):
                    if line.strip() and (entry := self._entry(line, f"{path}:{number}")):
                        read += 1
                        yield entry
            if not read and len(self.damaged) > damaged:
                raise UsageError(f"{path}: not a query log: no line is an entry in JSON and UTF-8")

    def _entry(self, line: str, place: str) -> Entry | None:
        try:
            data = json.loads(line)
            version = data.get("version") if isinstance(data, dict) else None
            if not (isinstance(version, int) and version > FORMAT_VERSION):
                return Entry.model_validate(data)
        except (json.JSONDecodeError, ValidationError, RecursionError):
            self.damaged.append(place)
            return None
        raise UsageError(f"{place}: the entry is in format {version}, which needs a later cypherguard")


def summary(entries: Iterable[Entry]) -> dict[str, Any]:
    verdicts, codes, errors = Counter[str](), Counter[str](), Counter[str]()
    times, works = Counter[float](), Counter[float]()
    modes, names = Counter[str](), defaultdict[str, Counter[str]](Counter)
    period: list[str] = []
    for entry in entries:
        period = [min([entry.time, *period]), max([entry.time, *period])]
        verdicts[entry.verdict] += 1
        codes.update(entry.codes)
        modes[entry.mode] += 1
        for code, behind in entry.names.items():
            names[code].update(behind)
        errors.update([entry.error] if entry.error else [])
        errors.update([f"{entry.gate_error} in the gate"] if entry.gate_error else [])
        errors.update(["ResultTooLarge if enforced"] if entry.over_cap else [])
        times[float(f"{entry.milliseconds:.3g}")] += 1
        works.update([] if entry.work is None else [float(f"{entry.work:.3g}")])
    return {
        "queries": verdicts.total(),
        "first": period[0] if period else None,
        "last": period[1] if period else None,
        "modes": dict(modes.most_common()),
        "verdicts": dict(verdicts.most_common()),
        "codes": dict(codes.most_common()),
        "names": {code: dict(counts.most_common()) for code, counts in names.items()},
        "errors": dict(errors.most_common()),
        "milliseconds": spread(times),
        "work": spread(works),
    }


def spread(counts: Counter[float]) -> dict[str, float]:
    """The median, the 95th percentile and the maximum, by nearest rank."""
    found: dict[str, float] = {}
    seen, total = 0, counts.total()
    for value in sorted(counts):
        seen += counts[value]
        for name, percent in (("median", 50), ("p95", 95), ("max", 100)):
            if seen * 100 >= total * percent:
                found.setdefault(name, value)
    return found


def sample(entries: Iterable[Entry], size: int, seed: int | None) -> list[Entry]:
    """`size` entries, each as likely as any other, oldest first."""
    draw = random.Random(seed).random
    return sorted(heapq.nsmallest(size, entries, key=lambda _: draw()), key=lambda entry: entry.time)
