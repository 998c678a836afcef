"""`cypherguard: ignore[code]` comments. They count in files only: `validate()` never reads them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from cypherguard.diagnostics import Diagnostic
from cypherguard.lint.manual import find_page
from cypherguard.lint.scanner import tokens
from cypherguard.lint.script import Statement
from cypherguard.syntax import Source, Span

_DIRECTIVE = re.compile(r"cypherguard:\s*ignore\b(?:\s*\[([^\]\r\n]*)\])?")


def read_directive(comment: str, span: Span, problems: list[Diagnostic]) -> frozenset[str]:
    """The codes and rules that a comment suppresses. A faulty directive adds a warning to `problems`."""
    found = _DIRECTIVE.search(comment)
    if not found:
        return frozenset()
    words = frozenset((found[1] or "").replace(",", " ").split())
    messages = [] if words else ["Name what to ignore, as in `cypherguard: ignore[missing-limit]`."]
    for word in sorted(words):
        try:
            find_page(word)
        except ValueError as error:
            messages.append(str(error))
    problems += [Diagnostic("file", "bad-suppression", "warning", message, span) for message in messages]
    return words


class Suppressions:
    """The comments of one script.

    A comment after code covers its line. One on a line of its own covers the rest of the statement that it
    stands in, or all of the next.
    """

    def __init__(self, text: str, statements: Sequence[Statement]) -> None:
        self.problems: list[Diagnostic] = []
        self._source = Source(text)
        self._by_line: dict[int, set[str]] = defaultdict(set)
        self._by_statement: dict[int, dict[str, int]] = defaultdict(dict)  # word -> the offset where it starts to count
        if not _DIRECTIVE.search(text):
            return
        ends = [statement.end for statement in statements]
        for start, end in _comments(text, ends):
            span = self._source.span(start, end)
            words = read_directive(text[start:end], span, self.problems)
            if words and text[start - span.column + 1 : start].strip():
                self._by_line[span.line] |= words
            elif (index := bisect_left(ends, end)) < len(ends):
                for word in words:
                    self._by_statement[statements[index].start].setdefault(word, start)

    def cover(self, statement: Statement, diagnostic: Diagnostic) -> bool:
        """Whether a comment suppresses this finding, whose span is in the statement's own text."""
        if not self._by_line and not self._by_statement:
            return False
        offset = statement.start + diagnostic.span.start
        on_line = self._by_line.get(self._source.span(offset, offset).line, ())
        starts = self._by_statement.get(statement.start, {})
        return any(word in on_line or starts.get(word, offset + 1) <= offset for word in diagnostic[:2])


def _comments(text: str, ends: Sequence[int]) -> list[tuple[int, int]]:
    """Scan afresh after each statement, so that an unclosed quote in one hides no comment in the next."""
    return [
        (first + token.start, first + token.end)
        for first, last in zip([0, *ends], [*ends, len(text)], strict=True)
        for token in tokens(text[first:last])
        if token.kind == "comment"
    ]
