"""Where each character of a string literal stands in the source."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from cypherguard.lint.snippet import Piece

_LINE_END = re.compile(r"\r\n?|\n")
_OPENING = re.compile(r"""(?:\s|\\|#[^\r\n]*[\r\n])*([a-zA-Z]{0,2})('{3}|"{3}|'|")""")
_SPECIAL = re.compile(
    r"""\\(?:\r\n|[0-7]{1,3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[\w -]*\}|.)|\r\n?|\{\{|\}\}|['"]""",
    re.DOTALL,
)


class PythonSource:
    def __init__(self, text: str) -> None:
        self.text = text
        self._line_starts = [0, *(found.end() for found in _LINE_END.finditer(text))]

    def offset(self, line: int, byte_column: int) -> int:
        start = self._line_starts[line - 1]
        return start + len(self.text[start : start + byte_column].encode()[:byte_column].decode(errors="ignore"))

    def extent(self, node: ast.expr) -> tuple[int, int]:
        return self.offset(node.lineno, node.col_offset), self.offset(node.end_lineno or 1, node.end_col_offset or 0)

    def pieces(self, node: ast.expr, value: str) -> list[Piece]:
        """The pieces of a literal, or of several that stand side by side, whose value is known."""
        start, end = self.extent(node)
        pieces = list(self._scan(start, end))
        # Python's own reading is the one to check. If ours differs, only the position is coarse.
        return pieces if "".join(piece.text for piece in pieces) == value else [Piece(value, start, end)]

    def _scan(self, position: int, end: int) -> Iterator[Piece]:
        while opening := _OPENING.match(self.text, position, end):
            prefix, quote = opening[1].lower(), opening[2]
            position = opening.end()
            for found in _SPECIAL.finditer(self.text, position, end):
                yield Piece(self.text[position : found.start()], position, found.start())
                if self.text.startswith(quote, found.start()):
                    position = found.start() + len(quote)
                    break
                position = found.end()
                yield Piece(_meaning(found[0], prefix), found.start(), position)


def _meaning(special: str, prefix: str) -> str:
    if special in ("{{", "}}"):
        return special[0] if "f" in prefix else special
    special = _LINE_END.sub("\n", special)
    if special.startswith("\\") and "r" not in prefix:
        return str(ast.literal_eval(f'"{special}"'))
    return special
