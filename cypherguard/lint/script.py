"""Split a script into statements as cypher-shell and Neo4j Browser do, and follow its `:param` commands."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cypherguard.lint.parameters import after_command
from cypherguard.lint.scanner import COMMENT, tokens
from cypherguard.syntax import CypherSyntaxError, parse

_BLANK = re.compile(rf"[\s;]+|{COMMENT}", re.DOTALL)
_ESCAPE = re.compile(r"\\\\|\\u([0-9a-fA-F]{4})")
_COMMAND = re.compile(r":([A-Za-z][\w-]*)")
_LAST_ON_LINE = re.compile(r";(?=[ \t]*(?://[^\r\n]*)?[\r\n])")
# What follows these on the line is a statement. What follows the others is their argument.
_PREFIXES = frozenset({"auto", "begin", "commit", "rollback"})
_COMMANDS = frozenset(
    {"access-mode", "clear", "config", "connect", "dbs", "disconnect", "exit", "guide", "help", "history"}
    | {"impersonate", "play", "queries", "quit", "schema", "server", "source", "style", "sysinfo", "use", "welcome"}
)


class Statement(NamedTuple):
    """One query without its semicolon, where it starts in the script, and the `:param` values then in force."""

    text: str
    start: int
    parameters: Mapping[str, Any]

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def split_script(text: str) -> Iterator[Statement]:
    """The statements of a script. An unknown `:command` counts as one, so that it is reported."""
    parameters: Mapping[str, Any] = {}
    start = 0
    while (start := skip_blank(text, start)) < len(text):
        command = _COMMAND.match(text, start)
        if not command:
            end = _statement_end(text, start)
            yield Statement(text[start:end].rstrip(" \t\r\n"), start, parameters)
        elif (name := command[1].lower()) in _PREFIXES:
            end = command.end()
        else:
            end = _command_end(text, start)
            if name in ("param", "params") and (known := after_command(parameters, text[command.end() : end])):
                parameters = known.values
            elif name not in _COMMANDS:
                yield Statement(text[start:end], start, parameters)
        start = end


def skip_blank(text: str, position: int) -> int:
    """Skip space, semicolons and comments, but not a comment that the server would end elsewhere."""
    while found := _BLANK.match(text, position):
        if found[0].startswith("/") and not _is_whole_comment(found[0]):
            break
        position = found.end()
    return position


def _is_whole_comment(comment: str) -> bool:
    # The server decodes \uXXXX first, so an escaped line end or `*/` would let a statement hide in a comment.
    decoded = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else found[0], comment)
    if comment.startswith("//"):
        return "\n" not in decoded and "\r" not in decoded
    return decoded.find("*/", 2) == len(decoded) - 2 >= 2


def _statement_end(text: str, start: int) -> int:
    end = len(text)
    swallowed = None
    for kind, first, last in tokens(text, start):
        if kind == "mark" and text[first] == ";":
            end = first
            break
        if kind == "quoted" and not swallowed:
            swallowed = _LAST_ON_LINE.search(text, first, last)
    # A quote that was never closed swallows the statement's semicolon, and would hide the statements after it.
    return swallowed.start() if swallowed and not _parses(text[start:end]) else end


def _parses(text: str) -> bool:
    try:
        parse(text, version=None)
    except CypherSyntaxError:
        return False
    return True


def _command_end(text: str, start: int) -> int:
    """A command ends with its line or at a semicolon, but runs on over lines while a bracket is open."""
    depth = 0
    for kind, first, last in tokens(text, start):
        if kind == "mark":
            depth += (text[first] in "([{") - (text[first] in ")]}")
            if text[first] == ";" or (text[first] in "\r\n" and depth <= 0):
                return first
        elif kind == "quoted" and depth <= 0 and (line_end := re.search(r"[\r\n]", text[first:last])):
            return first + line_end.start()
    return len(text)
