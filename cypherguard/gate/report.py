"""The verdict on one query."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from cypherguard.diagnostics import Diagnostic, apply_fixes
from cypherguard.gate.footprint import Footprint, footprint
from cypherguard.gate.inputs import NO_INPUTS, Inputs
from cypherguard.syntax.nodes import Statement
from cypherguard.syntax.reading import Reading, readings

_MOST_ROUNDS = 50
_MOST_FEEDBACK = 8


class Origin(NamedTuple):
    """How a report came about. It holds no tree: thousands of cached ones would slow the garbage collector."""

    versions: tuple[int, ...] = ()
    inputs: Inputs = NO_INPUTS
    parameters: Mapping[str, Any] | None = None
    recheck: Callable[..., Report] | None = None


_NO_ORIGIN = Origin()
_set = object.__setattr__
_START, _SEVERITY = attrgetter("span.start"), attrgetter("severity")


class Report:
    """What `validate()` found. True if the query may run. Reports are cached, so they are frozen."""

    query: str
    diagnostics: tuple[Diagnostic, ...]
    ok: bool
    _origin: Origin

    def __init__(self, query: str, diagnostics: Iterable[Diagnostic], _origin: Origin = _NO_ORIGIN) -> None:
        ordered = tuple(diagnostics)
        if len(ordered) > 1:
            ordered = tuple(sorted(ordered, key=_START))
        _set(self, "query", query)
        _set(self, "diagnostics", ordered)
        _set(self, "ok", not ordered or "error" not in map(_SEVERITY, ordered))
        _set(self, "_origin", _origin)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Report cannot be changed")

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return f"<Report {'ok' if self.ok else 'refused'} {[found.code for found in self.diagnostics]}>"

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(found for found in self.diagnostics if found.severity == "error")

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(found for found in self.diagnostics if found.severity != "error")

    @property
    def tree(self) -> Statement | None:
        """None if the text does not parse."""
        return self._readings[0].tree if self._readings else None

    def raise_for_errors(self) -> None:
        if not self.ok:
            raise QueryRejected(self)

    def extended(self, diagnostics: Iterable[Diagnostic]) -> Report:
        """This report with more findings."""
        return Report(self.query, (*self.diagnostics, *diagnostics), self._origin)

    def fixed(self, unsafe: bool = False, codes: Collection[str] | None = None) -> str:
        """The text with fixes applied, in rounds. Validate it before you run it."""
        report, seen = self, {self.query}
        for _ in range(_MOST_ROUNDS):
            wanted = (found.fix for found in report.diagnostics if codes is None or found.code in codes)
            text = apply_fixes(report.query, [fix for fix in wanted if fix and (fix.safe or unsafe)])
            if text in seen or self._origin.recheck is None:
                return text
            seen.add(text)
            report = self._origin.recheck(text, parameters=self._origin.parameters)
        return report.query

    def feedback(self) -> str:
        """A short text from which a model can repair its query. Empty if there are no findings."""
        unique = list({(found.message, found.hint): found for found in (*self.errors, *self.warnings)}.values())
        lines = [
            f"- {'Line' if found.severity == 'error' else 'Warning, line'} {found.span.line}, "
            f"column {found.span.column}: {found.message}{f' {found.hint}' if found.hint else ''}"
            for found in unique[:_MOST_FEEDBACK]
        ]
        if len(unique) > _MOST_FEEDBACK:
            lines.append(f"- And {len(unique) - _MOST_FEEDBACK} more.")
        return "\n".join(["The query was refused:"] * (not self.ok) + lines)

    # What the query touches. All are empty if it does not parse.

    @property
    def labels(self) -> frozenset[str]:
        return self._footprint.labels

    @property
    def relationship_types(self) -> frozenset[str]:
        return self._footprint.relationship_types

    @property
    def properties(self) -> frozenset[str]:
        return self._footprint.properties

    @property
    def procedures(self) -> frozenset[str]:
        return self._footprint.procedures

    @property
    def parameters(self) -> frozenset[str]:
        return self._footprint.parameters

    @property
    def effects(self) -> frozenset[str]:
        """`read`, `write`, and the kinds that `Policy.allow` names."""
        return self._footprint.effects

    @cached_property
    def _footprint(self) -> Footprint:
        return footprint(self.query, self._readings, self._origin.parameters)

    @cached_property
    def _readings(self) -> list[Reading]:
        return [readings(self.query, version)[0] for version in self._origin.versions]


class QueryRejected(ValueError):
    """The gate refused a query. `report` says why."""

    def __init__(self, report: Report) -> None:
        super().__init__(report.feedback())
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,)
