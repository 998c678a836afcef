"""`cypherguard: ignore[code]` comments. They count in files only: `validate()` never reads them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from cypherguard.diagnostics import Diagnostic
from cypherguard.lint.manual import Page, find_page
from cypherguard.lint.scanner import tokens
from cypherguard.lint.script import Statement
from cypherguard.lint.snippet import Directive, ReadComment, Snippet
from cypherguard.syntax import Source

_DIRECTIVE = re.compile(r"cypherguard:\s*ignore\b(?:\s*\[([^\]\r\n]*)\])?")


class Suppressions:
    """The directives of one file, and which of them have been needed."""

    def __init__(self, source: Source, own_rules: Collection[Page] = ()) -> None:
        self._source, self._own_rules = source, own_rules
        self._faults: list[Diagnostic] = []
        self._rules: dict[Directive, str] = {}
        self._unknown: dict[Directive, str] = {}
        self._needed: set[Directive] = set()

    def read(self, comment: str, start: int, end: int) -> frozenset[Directive]:
        """What the comment at `file[start:end]` suppresses."""
        found = _DIRECTIVE.search(comment)
        if not found:
            return frozenset()
        directives = frozenset(Directive(word, start, end) for word in (found[1] or "").replace(",", " ").split())
        if not directives:
            message = "Name what to ignore, as in `cypherguard: ignore[missing-limit]`."
            self._faults.append(self._warning(message, start, end))
        for directive in sorted(directives):
            try:
                self._rules[directive] = find_page(directive.word, self._own_rules).name
            except ValueError as error:
                self._unknown[directive] = str(error)
        return directives

    def suppress(self, directives: Iterable[Directive], found: Diagnostic) -> bool:
        matching = [directive for directive in directives if directive.word in (found.rule, found.code)]
        self._needed.update(matching)
        for directive in matching:  # a user's rule may report a code that it does not list
            self._unknown.pop(directive, None)
        return bool(matching)

    def excuse(self, directives: Iterable[Directive]) -> None:
        """These cover text that the rules did not see in full, so nobody can tell that they are not needed."""
        self._needed.update(directives)

    def problems(self, idle_rules: Collection[str]) -> Iterator[Diagnostic]:
        """Faulty directives, and those that suppressed nothing although their rule ran."""
        yield from self._faults
        for directive, message in self._unknown.items():
            yield self._warning(message, directive.start, directive.end)
        for directive, rule in self._rules.items():
            if directive not in self._needed and rule not in idle_rules:
                message = f"There is no `{directive.word}` finding here for this comment to suppress."
                yield self._warning(message, directive.start, directive.end, "Remove it.")

    def _warning(self, message: str, start: int, end: int, hint: str | None = None) -> Diagnostic:
        return Diagnostic("file", "bad-suppression", "warning", message, self._source.span(start, end), hint)


class Coverage:
    """Which directives cover which part of one snippet.

    A Cypher comment after code covers its line. One on a line of its own covers the rest of the statement that it
    stands in, or all of the next. A comment of the host language covers the whole snippet.
    """

    def __init__(self, snippet: Snippet, statements: Sequence[Statement], read: ReadComment) -> None:
        text = snippet.text
        self._source, self._everywhere = Source(text), snippet.ignored
        self._by_line: dict[int, set[Directive]] = defaultdict(set)
        self._by_statement: dict[int, dict[Directive, int]] = defaultdict(dict)  # with the offset where each starts
        if not _DIRECTIVE.search(text):
            return
        ends = [statement.end for statement in statements]
        for start, end in _comments(text, ends):
            span = self._source.span(start, end)
            directives = read(text[start:end], *snippet.locate(start, end))
            if text[start - span.column + 1 : start].strip():
                self._by_line[span.line] |= directives
            elif (index := bisect_left(ends, end)) < len(ends):
                self._by_statement[statements[index].start].update(dict.fromkeys(directives, start))

    def over(self, statement: Statement, start: int, end: int) -> Collection[Directive]:
        """The directives that cover a place from `start` to `end` of the statement."""
        if not self._by_line and not self._by_statement:
            return self._everywhere
        start, end = statement.start + start, statement.start + end
        lines = range(self._source.span(start, start).line, self._source.span(end, end).line + 1)
        earlier = [
            directive for directive, first in self._by_statement.get(statement.start, {}).items() if first <= end
        ]
        return self._everywhere.union(earlier, *(self._by_line.get(line, ()) for line in lines))


def _comments(text: str, ends: Sequence[int]) -> list[tuple[int, int]]:
    """Scan afresh after each statement, so that an unclosed quote in one hides no comment in the next."""
    return [
        (first + token.start, first + token.end)
        for first, last in zip([0, *ends], [*ends, len(text)], strict=True)
        for token in tokens(text[first:last])
        if token.kind == "comment"
    ]
