"""What a rule reports."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from cypherguard.syntax import Edit, Span

__all__ = ["Diagnostic", "Edit", "Fix", "Severity", "apply_fixes"]

Severity = Literal["error", "warning"]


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
