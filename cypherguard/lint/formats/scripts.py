"""Cypher scripts, among them those of neo4j-migrations and Liquibase's formatted change logs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cypherguard.lint.outline import code_start, opens_like_cypher
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import Excerpt, Piece, ReadComment, Snippet

LINE = re.compile(r"([^\r\n]*)(\r\n?|\n|\Z)")
_SHELL_COMMAND = re.compile(r":(?:params?|begin|use|auto)\b|\Z")

_PLACEHOLDER = re.compile(r"\$\{nm:[^{}\r\n]*\}")
_PRECONDITION = re.compile(r"//\s*(?:assume|assert) (?:that (?:version|edition) is|q')", re.IGNORECASE)
_ONLY_NEO4J_4 = re.compile(
    r"//\s*(?:assume|assert) that version is (?:lt 5(?:\.0)*|(?:lt )?[34][\d.]*(?:, *[34][\d.]*)*)[ \t]*(?![^\r\n])",
    re.IGNORECASE,
)

_CHANGE_LOG = re.compile(r"\s*--\s*liquibase\s+formatted\b", re.IGNORECASE)
_PROPERTY = re.compile(r"\$\{[^{}\r\n]*\}")
# A line that starts with `--(` or `-->` goes on with a pattern.
_COMMENT = re.compile(r"\s*--(?![(>])\s*(\w*):?[ \t]*")
_NO_QUERY = re.compile(r"(?:empty|not required)\s*\Z|changeSet(?:Id|Author|Path):", re.IGNORECASE)
_DELIMITER = re.compile(r"""\b(rollback)?endDelimiter:["']?([^\s"']+)""", re.IGNORECASE)


def looks_like_script(text: str) -> bool:
    return bool(opens_like_cypher(text) or _CHANGE_LOG.match(text) or _SHELL_COMMAND.match(text, code_start(text)))


def snippets(path: str, text: str, settings: Settings, read_comment: ReadComment) -> Iterator[Snippet]:
    if _CHANGE_LOG.match(text):
        for pieces in _change_sets(text):
            yield Snippet(Excerpt(pieces).with_holes(_PROPERTY), is_migration=True)
    else:
        excerpt = Excerpt([Piece(text, 0, len(text))]).with_holes(_PLACEHOLDER)
        is_migration = bool(excerpt.holes or _PRECONDITION.search(text))
        yield Snippet(excerpt, is_migration=is_migration, is_for_neo4j_4=bool(_ONLY_NEO4J_4.search(text)))


def _change_sets(text: str) -> Iterator[list[Piece]]:
    """The lines of each change set, and then those of its rollback."""
    change: list[Piece] = []
    rollback: list[Piece] = []
    delimiters: dict[bool, str] = {}
    ignoring = 0.0
    for line in LINE.finditer(text):
        comment = _COMMENT.match(text, *line.span(1))
        word, rest = (comment[1].lower(), text[comment.end() : line.end(1)].strip()) if comment else ("", "")
        if word == "ignorelines":
            ignoring = float("inf") if rest == "start" else int(rest) if rest.isdecimal() else 0
        elif ignoring:
            ignoring -= 1
        elif not comment:
            change += _line(line, line.start(), delimiters.get(False))
        elif word == "rollback" and not _NO_QUERY.match(rest):
            rollback += _line(line, comment.end(), delimiters.get(True))
        elif word == "changeset":
            yield from (change, rollback)
            change, rollback = [], []
            delimiters = {bool(of_rollback): mark for of_rollback, mark in _DELIMITER.findall(rest)}
    yield from (change, rollback)


def _line(line: re.Match[str], start: int, delimiter: str | None) -> list[Piece]:
    """A line from `start`, with a semicolon for the change set's own delimiter."""
    text = line.string
    end = start + len(text[start : line.end(1)].rstrip())
    if not (delimiter and text.endswith(delimiter, start, end)):
        return [Piece(text[start : line.end()], start, line.end())]
    mark = end - len(delimiter)
    return [Piece(text[start:mark], start, mark), Piece(";", mark, end), Piece(text[end : line.end()], end, line.end())]
