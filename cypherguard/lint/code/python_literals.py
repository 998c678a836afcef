"""Where each character of a Python string literal stands in the source."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from cypherguard.lint.snippet import Piece

_LINE_END = re.compile(r"\r\n?|\n")
_OPENING = re.compile(r"""(?:\s|\\|#[^\r\n]*[\r\n])*([a-zA-Z]{0,2})('{3}|"{3}|'|")""")
_SPECIAL = re.compile(
    r"""\\(?:\r\n|[0-7]{1,3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[\w -]*\}|[^{}])"""
    r"""|\r\n?|\{\{?|\}\}|['"]"""
)
_IN_FIELD = re.compile(r"""'[^'\r\n]*'|"[^"\r\n]*"|[{}]""")


def literal_pieces(text: str, start: int, end: int, runs: Sequence[str]) -> list[list[Piece]]:
    """The pieces of each run of the literal at `text[start:end]`, or of several that stand side by side."""
    for quote in ('"', "'", '"""', "'''"):
        if len(runs) == 1 and text[start:end] == quote + runs[0] + quote:  # nothing is escaped
            return [[Piece(runs[0], start + len(quote), end - len(quote))]]
    pieces = _scan(text, start, end)
    # Python's own reading is the one to check. If ours differs, only the position is coarse.
    if ["".join(piece.text for piece in run) for run in pieces] == runs:
        return pieces
    return [[Piece(run, start, end)] for run in runs]


def _scan(text: str, position: int, end: int) -> list[list[Piece]]:
    runs: list[list[Piece]] = [[]]
    while opening := _OPENING.match(text, position, end):
        prefix, quote = opening[1].lower(), opening[2]
        position = opening.end()
        while found := _SPECIAL.search(text, position, end):
            runs[-1].append(Piece(text[position : found.start()], position, found.start()))
            position = found.end()
            if text.startswith(quote, found.start()):
                position = found.start() + len(quote)
                break
            if found[0] == "{" and "f" in prefix:
                position = _field_end(text, position, end)
                runs.append([])
            else:
                runs[-1].append(Piece(_meaning(found[0], prefix), found.start(), position))
    return runs


def _field_end(text: str, position: int, end: int) -> int:
    depth = 1
    for found in _IN_FIELD.finditer(text, position, end):
        depth += (found[0] == "{") - (found[0] == "}")
        if not depth:
            return found.end()
    return end


def _meaning(special: str, prefix: str) -> str:
    if special in ("{{", "}}"):
        return special[0] if "f" in prefix else special
    special = _LINE_END.sub("\n", special)
    if special.startswith("\\") and "r" not in prefix:
        return str(ast.literal_eval(f'"{special}"'))
    return special
