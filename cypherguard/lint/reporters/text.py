"""Findings for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from cypherguard.diagnostics import Diagnostic
from cypherguard.lint.finding import Finding
from cypherguard.lint.terminal import paint, printable, width
from cypherguard.syntax import Source


def concise(finding: Finding, colour: bool = False) -> str:
    hint = finding.diagnostic.hint
    return _heading(finding, colour) + (f" {printable(hint)}" if hint else "") + "\n"


def full(finding: Finding, colour: bool = False) -> str:
    """The heading, the source line with carets under the fault, the hint and an empty line."""
    diagnostic = finding.diagnostic
    before, marked, after = (printable(part.replace("\t", "    ")) for part in finding.excerpt)
    number = str(diagnostic.span.line)
    margin = " " * len(number)
    carets = paint("^" * max(width(marked), 1), diagnostic.severity, colour)
    lines = [
        _heading(finding, colour),
        f"  {paint(f'{number} |', 'dim', colour)} {before}{marked}{after}".rstrip(),
        f"  {paint(f'{margin} |', 'dim', colour)} {' ' * width(before)}{carets}",
    ]
    if diagnostic.hint:
        lines.append(f"  {paint(f'{margin} =', 'dim', colour)} {paint(printable(diagnostic.hint), 'hint', colour)}")
    return "\n".join(lines) + "\n\n"


def render(path: str, text: str, diagnostics: Iterable[Diagnostic], colour: bool = False) -> str:
    """`full` for each of a report's diagnostics, whose spans are in `text`."""
    source = Source(text)
    return "".join(full(Finding.of(path, source, diagnostic), colour) for diagnostic in diagnostics)


def _heading(finding: Finding, colour: bool) -> str:
    diagnostic = finding.diagnostic
    place = paint(f"{printable(finding.path)}:{diagnostic.span.line}:{diagnostic.span.column}:", "bold", colour)
    label = paint(f"{diagnostic.severity}[{diagnostic.code}]", diagnostic.severity, colour)
    return f"{place} {label} {printable(diagnostic.message)}"


def tally(findings: Sequence[Finding]) -> list[tuple[int, str, str]]:
    """(count, rule, code), the commonest first."""
    counts = Counter((finding.diagnostic.rule, finding.diagnostic.code) for finding in findings)
    return sorted(((count, *key) for key, count in counts.items()), key=lambda row: (-row[0], row[2]))


def statistics(findings: Sequence[Finding]) -> str:
    rows = tally(findings)
    return "".join(f"{count:>{len(str(rows[0][0]))}}  {code} ({rule})\n" for count, rule, code in rows)


def summary(findings: Sequence[Finding], fixed: int, unsafe: bool) -> str:
    """What was fixed, what is left and what could be fixed. Nothing, if there is nothing to say."""
    severities = Counter(finding.diagnostic.severity for finding in findings)
    fixes = Counter(unsafe or finding.diagnostic.fix.safe for finding in findings if finding.diagnostic.fix)
    sentences = [f"Fixed {counted(fixed, 'finding')}."] if fixed else []
    if findings:
        found = " and ".join(counted(severities[kind], kind) for kind in sorted(severities))
        sentences.append(f"Found {found} in {counted(len({finding.path for finding in findings}), 'file')}.")
    if fixes[True]:
        sentences.append(f"{fixes[True]} can be fixed with --fix{' --unsafe-fixes' * unsafe}.")
    if fixes[False]:
        sentences.append(f"{fixes[False]}{' more' * bool(fixes[True])} can be fixed with --fix --unsafe-fixes.")
    return " ".join(sentences) + "\n" if sentences else ""


def coverage(statuses: Iterable[str]) -> str:
    """How many queries were checked and skipped."""
    counts = Counter(statuses)
    checked = counts["checked"] + counts["template"]
    templates = f", {counts['template']} of them as templates," if counts["template"] else ""
    return f"Checked {checked} {'query' if checked == 1 else 'queries'}{templates} and skipped {counts['skipped']}."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
