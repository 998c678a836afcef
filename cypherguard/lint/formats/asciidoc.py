"""The `cypher` source blocks of an AsciiDoc page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, takewhile

from cypherguard.lint.formats.scripts import LINE
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import Directive, Excerpt, Piece, ReadComment, Snippet

_VERBATIM = re.compile(r"-{4,}|\.{4,}|/{4,}|\+{4,}|```(?=[\w, -]*\Z)")
_SOURCE = re.compile(r"""\[\s*(?:source[^,\]]*(?:,\s*["']?([\w-]+)(?![\w-]*=))?|(?:[#.%][^,\]]*)?,\s*([\w-]+))""")
_DEFAULT_LANGUAGE = re.compile(r":source-language:\s*(\S*)")
_TITLE = re.compile(r"\.[^\s.]")
_SUBSTITUTES_ATTRIBUTES = re.compile(r"\bsubs\s*=.*(?<!-)\b(?:attributes|normal)")
_CALLOUTS = re.compile(r"(?:<(?:\d+|\.)>[ \t]*)+\Z")
_INCLUDE = r"(?<![^\r\n])include::[^\r\n]*"
_CONDITION = re.compile(r"(?:ifn?def|ifeval|endif)::")
_HOLES = {False: re.compile(_INCLUDE), True: re.compile(rf"{_INCLUDE}|\{{\w[\w-]*\}}")}


def snippets(path: str, text: str, settings: Settings, read_comment: ReadComment) -> Iterator[Snippet]:
    lines = LINE.finditer(text)
    default = language = ""
    has_attributes = False
    ignored: frozenset[Directive] = frozenset()
    for line in lines:
        content = line[1].rstrip()
        delimiter = _VERBATIM.match(content) if content.startswith("```") else _VERBATIM.fullmatch(content)
        if delimiter or (language and content == "--"):
            mark = delimiter[0] if delimiter else content
            body = list(takewhile(lambda each: each[1].rstrip() != mark, lines))  # noqa: B023
            if mark[0] in "/+":
                continue
            if mark[0] == "`":
                language = content[3:].partition(",")[0].strip()
            elif mark[0] == "-" and not language:
                language = default
        elif content.startswith("//"):
            ignored |= read_comment(content, *line.span(1))
            continue
        elif content.startswith("[") and content.endswith("]"):
            if source := _SOURCE.match(content):
                language = source[1] or source[2] or default
            has_attributes |= bool(_SUBSTITUTES_ATTRIBUTES.search(content))
            continue
        elif setting := _DEFAULT_LANGUAGE.match(content):
            default = setting[1]
            continue
        elif not content or _TITLE.match(content):
            continue
        else:  # without delimiters, a source block is one paragraph
            body = list(takewhile(lambda each: each[1].strip(), chain([line], lines))) if language else []
        if language.lower() == "cypher":
            excerpt = Excerpt(piece for each in body for piece in _pieces(each))
            yield Snippet(excerpt.with_holes(_HOLES[has_attributes]), "examples", ignored=ignored)
        language, has_attributes, ignored = "", False, frozenset()


def _pieces(line: re.Match[str]) -> list[Piece]:
    """A line without its callouts."""
    if _CONDITION.match(line[1]):
        return []
    code = _CALLOUTS.sub("", line[1])
    return [Piece(code, line.start(), line.start() + len(code)), Piece(line[2], *line.span(2))]
