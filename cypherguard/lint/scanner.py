"""Find the comments, quoted text and punctuation of a script. This only cuts text up: the gate judges every part."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

# Whatever is left open takes the rest of the text, so that no input is scanned twice.
COMMENT = r"//[^\r\n]*|/\*.*?(?:\*/|\Z)"
_QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'?|"[^"\\]*(?:\\.[^"\\]*)*"?|`[^`]*`?"""
_TOKEN = re.compile(
    rf"""(?P<comment>{COMMENT})|(?P<template>(?<![\w$])[sS]['"])|(?P<quoted>{_QUOTED})|(?P<mark>[;\r\n(){{}}\[\]])""",
    re.DOTALL,
)
_IN_TEMPLATE = re.compile(r"""\\.|['"{]""", re.DOTALL)


class Token(NamedTuple):
    kind: Literal["comment", "quoted", "mark"]
    start: int
    end: int


def tokens(text: str, position: int = 0) -> Iterator[Token]:
    """Comments, strings and backticked names; and, outside them, semicolons, brackets and line ends."""
    while found := _TOKEN.search(text, position):
        if found.lastgroup == "template":
            position = _template_end(text, found.end())
            yield Token("quoted", found.start(), position)
        else:
            position = found.end()
            yield Token(found.lastgroup, found.start(), position)  # type: ignore[arg-type]


def _template_end(text: str, position: int) -> int:
    """The end of an interpolated string, whose expressions may hold strings of their own."""
    opened = [text[position - 1]]
    while opened:
        in_expression = opened[-1] == "{"
        found = (_TOKEN if in_expression else _IN_TEMPLATE).search(text, position)
        if not found:
            return len(text)
        position = found.end()
        if found[0] == ("}" if in_expression else opened[-1]):
            opened.pop()
        elif found[0] == "{" or found.lastgroup == "template":
            opened.append(found[0][-1])
    return position
