"""Check and fix the text of one file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from cypherguard.diagnostics import Diagnostic, Edit, Fix, apply_fixes
from cypherguard.gate import Report, validate
from cypherguard.lint.files import MARKDOWN_SUFFIXES, PYTHON_SUFFIXES
from cypherguard.lint.script import Statement, split_script
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import Piece, Snippet
from cypherguard.lint.suppression import Suppressions
from cypherguard.syntax import Source

Gate = Callable[[Statement, Settings], Report]
_MAX_FIX_ROUNDS = 10
_NEW_PARAGRAPH = re.compile(r"\n\r?\n(?:(?://[^\n]*|\r)?\n)*\Z")


def static_gate(statement: Statement, settings: Settings) -> Report:
    return validate(statement.text, settings.schema, settings.policy, statement.parameters or None)


def snippets_in(path: str, text: str, problems: list[Diagnostic]) -> Iterable[Snippet]:
    """The Cypher in a file. The suffix decides the language; with any other, the file is a script."""
    if path.lower().endswith(PYTHON_SUFFIXES):
        from cypherguard.lint import python

        return python.snippets(text, problems)
    if path.lower().endswith(MARKDOWN_SUFFIXES):
        from cypherguard.lint import markdown

        return markdown.snippets(text, problems)
    return [Snippet([Piece(text, 0, len(text))])]


def statements_in(snippet: Snippet) -> list[Statement]:
    if snippet.is_script:
        return list(split_script(snippet.text))
    return [Statement(snippet.text.rstrip(" \t\r\n"), 0, snippet.parameters or {})]


def check_text(path: str, text: str, settings: Settings, gate: Gate = static_gate) -> list[Diagnostic]:
    """Every finding that is selected and not suppressed, in order, with its span and fix in the file's text."""
    source = Source(text)
    line_end = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    diagnostics: list[Diagnostic] = []
    for snippet in snippets_in(path, text, diagnostics):
        for offset, diagnostic in _check_snippet(snippet, settings, gate):
            span = source.span(*snippet.locate(offset + diagnostic.span.start, offset + diagnostic.span.end))
            fix = diagnostic.fix and _fix_in_file(diagnostic.fix, offset, snippet, text, line_end)
            diagnostics.append(diagnostic._replace(span=span, fix=fix))
    # A string that is passed to the driver twice has each fault once.
    return sorted(dict.fromkeys(filter(settings.wants, diagnostics)), key=lambda diagnostic: diagnostic.span.start)


def _check_snippet(snippet: Snippet, settings: Settings, gate: Gate) -> Iterator[tuple[int, Diagnostic]]:
    """Findings, each with the offset in the snippet from which its span counts."""
    statements = statements_in(snippet)
    suppressions = Suppressions(snippet.text, statements)
    yield from ((0, problem) for problem in suppressions.problems)
    for statement in statements:
        for diagnostic in gate(statement, settings).diagnostics:
            if diagnostic.code == "missing-parameter":
                continue  # a file shows only some of the values; whoever runs the query supplies the rest
            if snippet.ignored.isdisjoint(diagnostic[:2]) and not suppressions.cover(statement, diagnostic):
                yield statement.start, _with_semicolon_hint(diagnostic, statement) if snippet.is_script else diagnostic


def _with_semicolon_hint(diagnostic: Diagnostic, statement: Statement) -> Diagnostic:
    """Queries that are parted only by empty lines are one statement, whose second query is out of place."""
    start = diagnostic.span.start
    if diagnostic.code == "clause-order" and _NEW_PARAGRAPH.search(statement.text, max(start - 1000, 0), start):
        hint = f"If a new query starts here, end the one before with a semicolon. {diagnostic.hint or ''}"
        return diagnostic._replace(hint=hint.rstrip())
    return diagnostic


def _fix_in_file(fix: Fix, offset: int, snippet: Snippet, text: str, line_end: str) -> Fix | None:
    edits = [
        snippet.edit_in_file(Edit(offset + start, offset + end, replacement.replace("\n", line_end)), text)
        for start, end, replacement in fix.edits
    ]
    return None if None in edits else Fix(tuple(filter(None, edits)), fix.safe)


def fix_text(path: str, text: str, settings: Settings, unsafe: bool) -> tuple[str, int]:
    """The text with its fixes applied, and how many findings had one. Each round's result is checked again."""
    diagnostics = check_text(path, text, settings)
    count = 0
    for _ in range(_MAX_FIX_ROUNDS):
        fixes = [found.fix for found in diagnostics if found.fix and (unsafe or found.fix.safe)]
        fixed = apply_fixes(text, fixes)
        if fixed == text:
            break
        remaining = check_text(path, fixed, settings)
        if _syntax_errors(remaining) > _syntax_errors(diagnostics):
            break
        # A fix that overlapped another comes up again in the next round, and counts there.
        count += max(len(fixes) - sum(1 for found in remaining if found.fix and (unsafe or found.fix.safe)), 1)
        text, diagnostics = fixed, remaining
    return text, count


def _syntax_errors(diagnostics: list[Diagnostic]) -> int:
    return sum(diagnostic.rule == "syntax" for diagnostic in diagnostics)
