"""Rows of JSON values as a table for the terminal."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence

from cypherguard.lint.terminal import printable, width

_WIDEST_PADDING = 60  # a longer cell is printed whole, but does not widen its column


def table(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    lines = [[printable(column) for column in columns], *([_cell(row[column]) for column in columns] for row in rows)]
    widths = [min(max(map(width, cells)), _WIDEST_PADDING) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["-" * size for size in widths])
    padded = ((cell + " " * (size - width(cell)) for cell, size in zip(line, widths, strict=True)) for line in lines)
    return "".join("  ".join(cells).rstrip() + "\n" for cells in padded)


def _cell(value: object) -> str:
    return printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
