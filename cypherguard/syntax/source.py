"""Places in a text."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import NamedTuple

_LINE_END = re.compile(r"\r\n?|\n")
_NEAR = 1_000  # this close to the start, counting lines is cheaper than a table of them


class Span(NamedTuple):
    """The characters `text[start:end]`, and the 1-based line and column of the first."""

    start: int
    end: int
    line: int
    column: int


class Source:
    """A text that turns offsets into spans. Lines end at LF, CR or CRLF, as they do for the server."""

    __slots__ = ("_line_starts", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._line_starts: list[int] | None = None

    def span(self, start: int, end: int) -> Span:
        text = self.text
        if start < _NEAR and "\r" not in text[:start]:
            return Span(start, end, text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start))
        if self._line_starts is None:
            self._line_starts = [0, *(found.end() for found in _LINE_END.finditer(text))]
        line = bisect_right(self._line_starts, start)
        return Span(start, end, line, start - self._line_starts[line - 1] + 1)
