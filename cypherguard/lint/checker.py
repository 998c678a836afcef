"""Check and fix the text of one file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cypherguard.diagnostics import Diagnostic, Edit, Fix, apply_fixes
from cypherguard.lint.formats import read_snippets
from cypherguard.lint.outline import code_start
from cypherguard.lint.script import Statement, split_script
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import Injection, Snippet
from cypherguard.lint.suppression import Coverage, Suppressions
from cypherguard.lint.verdict import Planner, Status, examples_in, judge
from cypherguard.syntax import Source, shown

_MAX_FIX_ROUNDS = 10
_NEW_PARAGRAPH = re.compile(r"\n\r?\n(?:(?://[^\n]*|\r)?\n)*\Z")
_LINE_END = re.compile(r"\r\n?|\n")
_MIGRATION_HINT = "--fix leaves a migration alone, since its tool has recorded its checksum."


class Query(NamedTuple):
    """A query that was found, and what was done with it. `text` is what the gate saw."""

    line: int
    column: int
    status: Status
    reason: str
    text: str


class Checked(NamedTuple):
    """Every finding that is selected and not suppressed, with its span and fix in the file's text; and every query."""

    diagnostics: list[Diagnostic]
    queries: list[Query]


def snippets_in(path: str, text: str) -> Iterable[Snippet]:
    """Only the Cypher that is certainly run and that no program adds to, for commands that use queries."""
    suppressions = Suppressions(Source(text))
    snippets = read_snippets(path, text, Settings(), suppressions.read)
    return [
        snippet
        for snippet in snippets
        if snippet.certainty == "certain"
        and not snippet.skipped
        and (snippet.is_migration or not snippet.excerpt.holes)
    ]


def statements_in(snippet: Snippet) -> list[Statement]:
    if snippet.layout == "statement":
        return [Statement(snippet.text.rstrip(" \t\r\n"), 0, snippet.parameters or {})]
    return list(split_script(snippet.text))


def check_file(path: str, text: str, settings: Settings, planner: Planner | None = None) -> Checked:
    file = _File(text, settings, planner)
    found = [
        diagnostic
        for snippet in read_snippets(path, text, settings, file.suppressions.read)
        for diagnostic in file.check(snippet)
    ]
    idle_rules = ["schema"] * (not settings.schema) + ["plan"] * (not planner)
    found += settings.policy.graded([*file.suppressions.problems(idle_rules)])
    # A string that is passed to the driver twice is one query, and has each fault once.
    ordered = sorted(dict.fromkeys(filter(settings.wants, found)), key=lambda diagnostic: diagnostic.span.start)
    return Checked(ordered, sorted(set(file.queries)))


def check_text(path: str, text: str, settings: Settings) -> list[Diagnostic]:
    return check_file(path, text, settings).diagnostics


class _File:
    def __init__(self, text: str, settings: Settings, planner: Planner | None) -> None:
        self._source, self._settings, self._planner = Source(text), settings, planner
        self.suppressions = Suppressions(self._source, settings.rules)
        self.queries: list[Query] = []

    def check(self, snippet: Snippet) -> Iterator[Diagnostic]:
        statements = statements_in(snippet)
        if snippet.layout == "examples":
            statements = [example for statement in statements for example in examples_in(statement, self._settings)]
        coverage = Coverage(snippet, statements, self.suppressions.read)
        for statement in statements:
            verdict = judge(snippet, statement, self._settings, self._planner)
            start = statement.start + min(code_start(statement.text), len(statement.text) - 1)
            place = self._source.span(*snippet.locate(start, start + 1))
            self.queries.append(Query(place.line, place.column, verdict.status, verdict.reason, verdict.text))
            everywhere = coverage.over(statement, 0, len(statement.text))
            if verdict.status == "skipped" or any(found.rule == "syntax" for found in verdict.diagnostics):
                self.suppressions.excuse(everywhere)
            for found in verdict.diagnostics:
                if not self.suppressions.suppress(coverage.over(statement, found.span.start, found.span.start), found):
                    yield self._placed(found, statement, snippet)
            if snippet.injection and (snippet.certainty == "certain" or verdict.status != "skipped"):
                for found in self._settings.policy.graded([self._injection_warning(snippet.injection)]):
                    if not self.suppressions.suppress(everywhere, found):
                        yield found

    def _injection_warning(self, injection: Injection) -> Diagnostic:
        message = f"{shown(injection.source)} is written into this query, so whoever supplies it can write Cypher."
        span = self._source.span(injection.start, injection.end)
        return Diagnostic("file", "built-query", "warning", message, span, "Pass values as $parameters.")

    def _placed(self, found: Diagnostic, statement: Statement, snippet: Snippet) -> Diagnostic:
        start, end, hints = found.span.start, found.span.end, [found.hint]
        # Queries that are parted only by empty lines are one statement, whose second query is out of place.
        is_out_of_place = found.code == "clause-order" and snippet.layout != "statement"
        if is_out_of_place and _NEW_PARAGRAPH.search(statement.text, max(start - 1000, 0), start):
            hints.insert(0, "If a new query starts here, end the one before with a semicolon.")
        if found.fix and snippet.is_migration:
            hints.append(_MIGRATION_HINT)
        return found._replace(
            span=self._source.span(*snippet.locate(statement.start + start, statement.start + end)),
            hint=" ".join(filter(None, hints)) or None,
            fix=self._fix(found.fix, statement.start, snippet) if found.fix and not snippet.is_migration else None,
        )

    def _fix(self, fix: Fix, offset: int, snippet: Snippet) -> Fix | None:
        text = self._source.text
        line_end = found[0] if (found := _LINE_END.search(text)) else "\n"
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
