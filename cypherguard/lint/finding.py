"""A diagnostic placed in a file, with as much of its line as a reporter needs."""

from __future__ import annotations

import re
import zlib
from typing import NamedTuple

from cypherguard.diagnostics import Diagnostic
from cypherguard.syntax import Source

_LINE_END = re.compile(r"[\r\n]|\Z")
_CONTEXT = 80  # characters shown on either side of a finding, so that a megabyte line is not printed
_FINGERPRINTED = 400


class Finding(NamedTuple):
    """The diagnostic's span and fix are in the file's text. `excerpt` is its line: before, in and after the span."""

    path: str
    diagnostic: Diagnostic
    end_line: int
    end_column: int
    excerpt: tuple[str, str, str]
    fingerprint: str  # of its text and the rest of its line, less white space

    @classmethod
    def of(cls, path: str, source: Source, diagnostic: Diagnostic) -> Finding:
        text, (start, end, _, column) = source.text, diagnostic.span
        before = ("..." if column - 1 > _CONTEXT else "") + text[start - min(column - 1, _CONTEXT) : start]
        window = text[start : start + min(end - start, _CONTEXT) + _CONTEXT + 1]
        rest = _LINE_END.split(window, maxsplit=1)[0]
        marked, after = rest[: min(end - start, _CONTEXT)], rest[min(end - start, _CONTEXT) :]
        if len(after) > _CONTEXT:
            after = after[:_CONTEXT] + "..."
        last = source.span(end, end)
        line = "".join(text[start - min(column - 1, _FINGERPRINTED) : start].split())[-_CONTEXT:]
        rest = _LINE_END.split(text[end : end + _FINGERPRINTED], maxsplit=1)[0]
        content = "\0".join([line, "".join(text[start:end].split()), "".join(rest.split())[:_CONTEXT]])
        fingerprint = f"{zlib.crc32(content.encode(errors='replace')):08x}"
        return cls(path, diagnostic, last.line, last.column, (before, marked, after), fingerprint)
