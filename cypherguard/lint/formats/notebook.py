"""The Python, Markdown and `%%cypher` cells of a Jupyter notebook. Places are those in the JSON file."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from cypherguard.lint.code import python
from cypherguard.lint.code.search import may_hold_queries
from cypherguard.lint.formats import markdown
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import Excerpt, Injection, Piece, ReadComment, Snippet, UnreadableSource

_Reader = Callable[[str, str, Settings, ReadComment], Iterable[Snippet]]
_STRING = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?')
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_CELL_MAGIC = re.compile(r"\s*%%(\w+)[^\r\n]*")
_RUN_PYTHON = ("time", "timeit", "capture", "prun")
_LINE_MAGIC = re.compile(r"^[ \t]*(?:\w+[ \t]*=[ \t]*)?([%!?].*|[\w.]+\?+$)", re.MULTILINE)
_RESERVED = '\r\n\t\\"'


def snippets(path: str, text: str, settings: Settings, read_comment: ReadComment) -> Iterator[Snippet]:
    def inside(cell: Excerpt, reader: _Reader) -> Iterator[Snippet]:
        for found in reader(path, cell.text, settings, lambda comment, *at: read_comment(comment, *cell.locate(*at))):
            at = found.injection
            yield replace(
                found,
                excerpt=found.excerpt.inside(cell),
                reserved=found.reserved + _RESERVED,
                injection=at and Injection(at.source, *cell.locate(at.start, at.end)),
            )

    # The code cells are one module, so that a query may be defined in one and run in another.
    module: list[Piece] = []
    for kind, cell in _cells(text):
        magic = _CELL_MAGIC.match(cell.text)
        if kind == "markdown":
            yield from inside(cell, markdown.snippets)
        elif kind == "cypher" or (magic and magic[1] == "cypher"):
            yield Snippet(Excerpt(cell.cut(magic.end() if magic else 0, len(cell.text))), reserved=_RESERVED)
        elif kind == "code" and cell.text and (not magic or magic[1] in _RUN_PYTHON):
            code = cell if python.parses(cell.text) else _without_magics(cell)
            if code is cell or python.parses(code.text):
                module += *code.pieces, Piece("\n\n", code.pieces[-1].end, code.pieces[-1].end)
            elif may_hold_queries(cell.text, settings):
                yield Snippet.unchecked(*cell.locate(0, 1), "Its cell is not Python that can be parsed.")
    yield from inside(Excerpt(module), python.snippets)


def _cells(text: str) -> Iterator[tuple[str, Excerpt]]:
    """The kind and the source of each cell."""
    strings: list[re.Match[str]] = []

    def numbered(found: re.Match[str]) -> str:
        strings.append(found)
        return found[0] if found[2] else f'"{len(strings) - 1}"'

    def source(cell: dict[str, Any]) -> Excerpt:
        lines = [cell["source"]] if isinstance(cell["source"], str) else cell["source"]
        return Excerpt(piece for line in lines for piece in _pieces(strings[int(line)]))

    try:
        notebook = json.loads(text)
        # The parser gives no places, so read the file again with each value replaced by its number.
        placed = json.loads(_STRING.sub(numbered, text))
        is_cypher = str(notebook.get("metadata", {}).get("kernelspec", {}).get("language")).lower() == "cypher"
        for cell, numbers in zip(notebook["cells"], placed["cells"], strict=True):
            if (kind := cell["cell_type"]) not in ("code", "markdown", "raw"):
                raise UnreadableSource(f"a cell_type is code, markdown or raw, not {kind!r:.40}")
            yield "cypher" if is_cypher and kind == "code" else kind, source(numbers)
    except UnreadableSource:
        raise
    except json.JSONDecodeError as error:
        raise UnreadableSource(f"line {error.lineno}: a notebook is JSON, and this is not: {error.msg}") from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise UnreadableSource("this is not a notebook of format 4, with a list of cells") from None


def _pieces(string: re.Match[str]) -> Iterator[Piece]:
    text, (position, end) = string.string, string.span(1)
    for escape in _ESCAPE.finditer(text, position, end):
        yield Piece(text[position : escape.start()], position, escape.start())
        yield Piece(json.loads(f'"{escape[0]}"'), *escape.span())
        position = escape.end()
    yield Piece(text[position:end], position, end)


def _without_magics(cell: Excerpt) -> Excerpt:
    pieces: list[Piece] = []
    done = 0
    for magic in _LINE_MAGIC.finditer(cell.text):
        pieces += *cell.cut(done, magic.start(1)), Piece("magic()", *cell.locate(*magic.span(1)))
        done = magic.end()
    return Excerpt([*pieces, *cell.cut(done, len(cell.text))])
