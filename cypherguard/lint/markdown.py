"""The `cypher` fences of a Markdown page."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from cypherguard.diagnostics import Diagnostic
from cypherguard.lint.snippet import Piece, Snippet
from cypherguard.lint.suppression import read_directive
from cypherguard.syntax import Source

_LINE = re.compile(r"([^\r\n]*)(\r\n?|\n|\Z)")
_LANGUAGE = re.compile(r"\s*\{?\.?cypher(?![\w-])", re.IGNORECASE)
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 100}).disable("inline")


def snippets(text: str, problems: list[Diagnostic]) -> Iterator[Snippet]:
    source, lines = Source(text), list(_LINE.finditer(text))
    ignored: frozenset[str] = frozenset()
    for token in _BLOCKS.parse(text):
        first = token.map[0] if token.map else 0
        if token.type == "fence" and _LANGUAGE.match(token.info):
            contents = token.content.removesuffix("\n").split("\n") if token.content else []
            pieces = [_piece(lines[first + 1 + index], content) for index, content in enumerate(contents)]
            # In a list or a quotation, a new line would need the prefix of the others.
            yield Snippet(pieces, ignored=ignored, reserved="\r\n" if token.level else "")
        is_comment = token.type == "html_block" and token.content.lstrip().startswith("<!--")
        ignored = read_directive(token.content if is_comment else "", source.span(*lines[first].span(1)), problems)


def _piece(line: re.Match[str], content: str) -> Piece:
    """A line of the file less its indentation and `>` marks: the end that it shares with the fence's content."""
    shared = len(os.path.commonprefix([line[1].replace("\0", "\ufffd")[::-1], content[::-1]]))  # noqa: RUF071
    start = line.end(1) - shared
    return Piece(line.string[start : line.end()], start, line.end())
