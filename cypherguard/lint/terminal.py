"""Put untrusted text on a terminal."""

from __future__ import annotations

import os
import unicodedata
from typing import TextIO

_STYLES = {"bold": "1", "dim": "2", "error": "1;31", "warning": "1;33", "hint": "36", "added": "32", "removed": "31"}


def printable(text: str) -> str:
    """`text` on one line, with every control, direction or invisible character written as an escape."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def width(text: str) -> int:
    """How many terminal cells printable `text` takes."""
    return sum(
        0 if unicodedata.category(char) in ("Mn", "Me") else 2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
    )


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text
