"""The verdict on one query."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from cypherguard.analysis.facts import Facts
from cypherguard.analysis.parameters import Parameters
from cypherguard.analysis.readings import LONGEST_KEPT, analysed
from cypherguard.diagnostics import Diagnostic, apply_fixes
from cypherguard.errors import CypherGuardError
from cypherguard.gate.footprint import Footprint, footprint
from cypherguard.syntax.limits import with_headroom
from cypherguard.syntax.nodes import Statement

if TYPE_CHECKING:
    from cypherguard.gate.validation import Gate
    from cypherguard.gate.writes import WriteSummary

_MOST_ROUNDS = 50
_MOST_FEEDBACK = 8
_LIMIT_CODES = ("missing-limit", "limit-too-high")
_ON_REQUEST = ("logic", "deprecated")
_START, _SEVERITY = attrgetter("span.start"), attrgetter("severity")


class Report:
    """What `validate()` found. True if the query may run. Reports are cached, so they are frozen."""

    query: str
    diagnostics: tuple[Diagnostic, ...]
    ok: bool
    parses: bool
    _gate: Gate | None
    _parameters: Parameters | None
    _held: tuple[Facts, ...]

    def __init__(
        self,
        query: str,
        diagnostics: Iterable[Diagnostic],
        _gate: Gate | None = None,
        _parameters: Parameters | None = None,
        _readings: tuple[Facts, ...] = (),
    ) -> None:
        ordered = tuple(diagnostics)
        if len(ordered) > 1:
            ordered = tuple(sorted(ordered, key=_START))
        ok = not ordered or "error" not in map(_SEVERITY, ordered)
        # Thousands of cached trees would slow the garbage collector, so only a report too long to cache holds its own.
        held = _readings if len(query) > LONGEST_KEPT else ()
        vars(self).update(query=query, diagnostics=ordered, ok=ok, parses=bool(_readings))
        vars(self).update(_gate=_gate, _parameters=_parameters, _held=held)

    def __getstate__(self) -> dict[str, Any]:
        """Facts are keyed by the ids of nodes, so they stay behind."""
        return vars(self) | {"_held": ()}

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
    def for_model(self) -> tuple[Diagnostic, ...]:
        """The findings to tell a model. A deprecation warning is for whoever maintains the query."""
        return tuple(found for found in self.diagnostics if found.severity == "error" or found.rule != "deprecated")

    @cached_property
    def tree(self) -> Statement | None:
        """None if the text does not parse."""
        return self.readings[0].tree if self.parses else None

    @property
    def readings(self) -> tuple[Facts, ...]:
        """The facts of each way to read the text. They are for cypherguard's own packages, and may change."""
        return self._held or (
            analysed(self.query, self._gate.policy.cypher_version) if self._gate and self.parses else ()
        )

    def raise_for_errors(self) -> None:
        if not self.ok:
            raise QueryRejected(self)

    def extended(self, diagnostics: Iterable[Diagnostic]) -> Report:
        """This report with more findings."""
        return self.with_diagnostics((*self.diagnostics, *diagnostics))

    def with_diagnostics(self, diagnostics: Iterable[Diagnostic]) -> Report:
        """A report on the same query with other findings."""
        other = Report(self.query, diagnostics)
        vars(other).update({key: value for key, value in vars(self).items() if key not in ("diagnostics", "ok")})
        return other

    def with_parameters(self, parameters: Parameters) -> Report:
        """The same findings, for parameters that give the same verdict."""
        other = self.extended(())
        vars(other)["_parameters"] = parameters
        return other

    def fixed(self, unsafe: bool = False, codes: Collection[str] | None = None) -> str:
        """The text with fixes applied, in rounds. Validate it before you run it.

        Those of the rules `logic` and `deprecated` change a query that runs as it is, so `codes` must name them.
        """
        report, seen = self, {self.query}
        for _ in range(_MOST_ROUNDS):
            wanted = (
                found.fix
                for found in report.diagnostics
                if (found.rule not in _ON_REQUEST if codes is None else found.code in codes)
            )
            text = apply_fixes(report.query, [fix for fix in wanted if fix and (fix.safe or unsafe)])
            if text in seen or self._gate is None:
                return text
            seen.add(text)
            report = self._gate.validate(text, self._parameters)
        return report.query

    @property
    def limit_errors(self) -> tuple[Diagnostic, ...]:
        """The errors that a LIMIT is missing or too high."""
        return tuple(found for found in self.errors if found.code in _LIMIT_CODES)

    def limited(self, rows: int | None = None, *, lower: bool = True) -> str:
        """The text with a LIMIT of `rows` where one is missing or, with `lower`, higher. The default is `max_limit`."""
        report = self
        if self._gate and rows is not None:
            report = self._gate.with_policy(replace(self._gate.policy, max_limit=rows)).validate(
                self.query, self._parameters
            )
        return report.fixed(unsafe=True, codes=_LIMIT_CODES if lower else _LIMIT_CODES[:1])

    def to_dict(self) -> dict[str, Any]:
        """The verdict as JSON. Members may be added; `version` changes if one is removed or changes its meaning."""
        return {"version": 1, "ok": self.ok, "diagnostics": [found.to_dict() for found in self.diagnostics]}

    def feedback(self) -> str:
        """A short text from which a model can repair its query. Empty if there are no findings."""
        unique = list({(found.message, found.hint): found for found in sorted(self.for_model, key=_SEVERITY)}.values())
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
    def writes(self) -> WriteSummary:
        """What the query may create, update and delete, for callers who ask a person first."""
        from cypherguard.gate.writes import write_summary

        return with_headroom(self.query, write_summary, self.readings, self._parameters)

    @cached_property
    def _footprint(self) -> Footprint:
        return footprint(self.readings, self._parameters)


class QueryRejected(CypherGuardError, ValueError):
    """The gate refused a query. `report` says why."""

    def __init__(self, report: Report) -> None:
        super().__init__(report.feedback())
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,)
