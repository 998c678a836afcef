"""What `--fix` would change, as a unified diff."""

from __future__ import annotations

import difflib
import re

from cypherguard.lint.files import Content
from cypherguard.lint.terminal import paint, printable

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
# Less is escaped here than elsewhere, so that the diff of an ordinary file still applies as a patch.
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
_STYLES = {"+": "added", "-": "removed", "@": "hint"}


def diff(path: str, before: Content, after: Content, colour: bool) -> str:
    old, new = (_LINE.findall(content.bom + content.text) for content in (before, after))
    lines = []
    for line in difflib.unified_diff(old, new, printable(path), printable(path)):
        shown = paint(
            without_controls(line).removesuffix("\n"), _STYLES.get(line[0], "dim"), colour and line[0] in _STYLES
        )
        lines.append(shown + ("\n" if line.endswith("\n") else "\n\\ No newline at end of file\n"))
    return "".join(lines)


def without_controls(text: str) -> str:
    return _CONTROL.sub(lambda found: printable(found[0]), text)
