"""What a rule reports."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from cypherguard.diagnostics.codes import WARNINGS
from cypherguard.syntax import Edit, Source, Span
from cypherguard.syntax.nodes import Node

Severity = Literal["error", "warning"]
Place = Node | tuple[int, int]  # a node, or a start and an end in the text

MAX_PER_CODE = 100


class Fix(NamedTuple):
    """Edits that repair one finding. A safe fix keeps the meaning; an unsafe one changes the result."""

    edits: tuple[Edit, ...]
    safe: bool


class Diagnostic(NamedTuple):
    """One finding. `rule` names the rule that made it; `code` is finer, such as `unknown-label`."""

    rule: str
    code: str
    severity: Severity
    message: str
    span: Span
    hint: str | None = None
    fix: Fix | None = None

    def __str__(self) -> str:
        hint = f" {self.hint}" if self.hint else ""
        return f"{self.span.line}:{self.span.column} {self.severity}[{self.code}] {self.message}{hint}"

    def to_dict(self) -> dict[str, Any]:
        """The finding as JSON. `start` and `end` count characters from 0; `line` and `column` count from 1."""
        fix = self.fix and {"safe": self.fix.safe, "edits": [edit._asdict() for edit in self.fix.edits]}
        fields = {name: getattr(self, name) for name in ("rule", "code", "severity", "message", "hint")}
        return fields | self.span._asdict() | {"fix": fix}


class Findings:
    """Collects the diagnostics on one text for `rule`, and keeps at most 100 of each code."""

    def __init__(self, text: str, rule: str) -> None:
        self.text = text
        self.rule = rule
        self.found: list[Diagnostic] = []
        self._source = Source(text)
        self._counts: dict[tuple[str, str], int] = {}

    def report(self, at: Place, code: str, message: str, hint: str | None = None, fix: Fix | None = None) -> None:
        """Add a finding with the severity that its code has by default."""
        self._add("warning" if code in WARNINGS else "error", at, code, message, hint, fix)

    def error(self, at: Place, code: str, message: str, hint: str | None = None, fix: Fix | None = None) -> None:
        """Refuse the query. `at` is a node, or a start and an end in the text."""
        self._add("error", at, code, message, hint, fix)

    def warning(self, at: Place, code: str, message: str, hint: str | None = None, fix: Fix | None = None) -> None:
        """Let the query pass, with a warning."""
        self._add("warning", at, code, message, hint, fix)

    def has_enough(self, code: str) -> bool:
        """Whether further errors of this code would be dropped. Ask before working out a costly hint."""
        return self._counts.get(("error", code), 0) >= MAX_PER_CODE

    def _add(self, severity: Severity, at: Place, code: str, message: str, hint: str | None, fix: Fix | None) -> None:
        count = self._counts[severity, code] = self._counts.get((severity, code), 0) + 1
        if count <= MAX_PER_CODE:
            span = self._source.span(*at) if isinstance(at, tuple) else self._source.span(at.start, at.end)
            self.found.append(Diagnostic(self.rule, code, severity, message, span, hint, fix))


def apply_fixes(text: str, fixes: Iterable[Fix]) -> str:
    """`text` with each fix applied whole. A fix that overlaps one further left waits for another round."""
    pieces: list[str] = []
    done = 0
    for edits in sorted({tuple(sorted(fix.edits)) for fix in fixes}):
        if edits[0].start < done:
            continue
        for edit in edits:
            pieces += text[done : edit.start], edit.replacement
            done = edit.end
    return "".join(pieces) + text[done:]
