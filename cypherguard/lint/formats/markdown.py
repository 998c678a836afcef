"""The `cypher` fences of a Markdown or MDX page."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from cypherguard.lint.formats.scripts import LINE
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import Directive, Excerpt, Piece, ReadComment, Snippet

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LANGUAGE = re.compile(r"\s*\{?\.?cypher(?![\w-])", re.IGNORECASE)
_MAY_HOLD_QUERIES = re.compile(rf"(?:```|~~~){_LANGUAGE.pattern}", re.IGNORECASE)
_TAG_LINE = re.compile(r"^[ \t]*</?[A-Za-z][^\r\n]*>[ \t]*(?=[\r\n])", re.MULTILINE)
_COMMENT = re.compile(r"\s*(?:<!--|\{\s*/\*)")


@cache
def _parser(is_mdx: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt

    # In MDX, indentation does not make code, and a fence may stand right inside a component's tags.
    return MarkdownIt("commonmark", {"maxNesting": 100}).disable(["inline", *["code", "html_block"] * is_mdx])


def snippets(path: str, text: str, settings: Settings, read_comment: ReadComment) -> Iterator[Snippet]:
    if not _MAY_HOLD_QUERIES.search(text):
        return
    lines = list(LINE.finditer(text))
    is_mdx = path.lower().endswith(".mdx")
    ignored: frozenset[Directive] = frozenset()
    for token in _parser(is_mdx).parse(_TAG_LINE.sub("", text) if is_mdx else text):
        first = token.map[0] if token.map else 0
        if token.type == "fence" and _LANGUAGE.match(token.info):
            contents = token.content.removesuffix("\n").split("\n") if token.content else []
            pieces = [_piece(lines[first + 1 + index], content) for index, content in enumerate(contents)]
            # In a list or a quotation, a new line would need the prefix of the others.
            yield Snippet(Excerpt(pieces), "examples", ignored=ignored, reserved="\r\n" if token.level else "")
        if token.type == ("inline" if is_mdx else "html_block") and _COMMENT.match(token.content):
            ignored = read_comment(token.content, *lines[first].span(1))
        elif token.type != "paragraph_close":
            ignored = frozenset()


def _piece(line: re.Match[str], content: str) -> Piece:
    """A line of the file less its indentation and `>` marks: the end that it shares with the fence's content."""
    shared = len(os.path.commonprefix([line[1].replace("\0", "\ufffd")[::-1], content[::-1]]))  # noqa: RUF071
    start = line.end(1) - shared
    return Piece(line.string[start : line.end()], start, line.end())
