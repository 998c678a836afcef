"""A query cut out of a file, and the way back from its offsets to the file's."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from cypherguard.diagnostics import Edit
from cypherguard.errors import UsageError

# How sure it is that a string is a whole query:
#   certain   it is a script or an example, is marked as Cypher, or is passed to a call that runs it
#   named     it opens like a query, and its variable or keyword is called `query` or the like
#   likely    it opens like a query
#   sought    it opens like a query, but other text is searched for it, as in a test, so it may be any part of one
#   fragment  it opens like a query, but is joined to other text in a way that cannot be followed
Certainty = Literal["certain", "named", "likely", "sought", "fragment"]
NEEDS_LANGUAGES = (
    "JavaScript, TypeScript and Java need the extra `languages`. "
    'In your clone of cypherguard, run: pip install ".[languages]"'
)


class UnreadableSource(UsageError):
    """A file whose queries cannot be found, such as one that is not valid in its host language."""


class MissingParser(UnreadableSource):
    """A file in a language whose parser is not installed."""

    def __init__(self) -> None:
        super().__init__(NEEDS_LANGUAGES)


class Directive(NamedTuple):
    """One code or rule that a comment suppresses, and where the comment stands in the file."""

    word: str
    start: int
    end: int


# A reader hands each comment of its host language to this: the text, its start and its end.
ReadComment = Callable[[str, int, int], frozenset[Directive]]


class Piece(NamedTuple):
    """`text` stands for `file[start:end]`. The two differ where the file has an escape.

    A hole is where the program or the migration tool puts in text that the file does not show.
    """

    text: str
    start: int
    end: int
    is_hole: bool = False


class Injection(NamedTuple):
    """The expression `source` is written into a query at `file[start:end]`, and may hold anyone's text."""

    source: str
    start: int
    end: int


class Excerpt:
    """Text that is made of pieces of a file."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.pieces = [piece for piece in pieces if piece.text]
        self.text = "".join([piece.text for piece in self.pieces])
        self._offsets = [0, *accumulate([len(piece.text) for piece in self.pieces])]
        self.holes = [(self._offsets[i], self._offsets[i + 1]) for i, piece in enumerate(self.pieces) if piece.is_hole]

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in the file. An empty range clings to the character before it."""
        last = self._character(max(end - 1, 0))[1]
        if start == end and start > 0:
            return last, last
        first = self._character(start)[0]
        return first, max(first, last) if end > start else first  # a constant may be defined further up

    def cut(self, start: int, end: int) -> Iterator[Piece]:
        """The pieces of `text[start:end]`."""
        index = bisect_right(self._offsets, start) - 1
        while index < len(self.pieces) and self._offsets[index] < end:
            piece, offset = self.pieces[index], self._offsets[index]
            first, last = max(start - offset, 0), min(end - offset, len(piece.text))
            if len(piece.text) == piece.end - piece.start:
                yield Piece(piece.text[first:last], piece.start + first, piece.start + last, piece.is_hole)
            else:
                yield piece._replace(text=piece.text[first:last])
            index += 1

    def with_holes(self, placeholder: re.Pattern[str]) -> Excerpt:
        """The same text, in which each placeholder is a hole."""
        pieces: list[Piece] = []
        done = 0
        for found in placeholder.finditer(self.text):
            pieces += *self.cut(done, found.start()), Piece(found[0], *self.locate(*found.span()), is_hole=True)
            done = found.end()
        return Excerpt([*pieces, *self.cut(done, len(self.text))]) if pieces else self

    def inside(self, outer: Excerpt) -> Excerpt:
        """This excerpt of `outer.text`, as one of the file that `outer` comes from."""
        pieces: list[Piece] = []
        for piece in self.pieces:
            if not piece.is_hole and outer.text[piece.start : piece.end] == piece.text:
                pieces += outer.cut(piece.start, piece.end)
            else:
                pieces.append(Piece(piece.text, *outer.locate(piece.start, piece.end), piece.is_hole))
        return Excerpt(pieces)

    def _character(self, offset: int) -> tuple[int, int]:
        if offset >= len(self.text):
            return self.pieces[-1].end, self.pieces[-1].end
        index = bisect_right(self._offsets, offset) - 1
        text, start, end, _ = self.pieces[index]
        if len(text) != end - start:
            return start, end
        start += offset - self._offsets[index]
        return start, start + 1


@dataclass(frozen=True)
class Snippet:
    """Cypher from one place in a file: a whole script, a code block or a string."""

    excerpt: Excerpt
    layout: Literal["statement", "script", "examples"] = "script"
    certainty: Certainty = "certain"
    parameters: Mapping[str, Any] | None = None
    ignored: frozenset[Directive] = frozenset()  # by comments of the host language
    reserved: str = ""  # the characters that a fix cannot write here as they are
    injection: Injection | None = None
    skipped: str | None = None  # why it cannot be checked at all
    is_migration: bool = False
    is_for_neo4j_4: bool = False

    @classmethod
    def unchecked(cls, start: int, end: int, reason: str, ignored: frozenset[Directive] = frozenset()) -> Snippet:
        return cls(Excerpt([Piece("?", start, end)]), "statement", ignored=ignored, skipped=reason)

    @property
    def text(self) -> str:
        return self.excerpt.text

    def locate(self, start: int, end: int) -> tuple[int, int]:
        return self.excerpt.locate(start, end)

    def holes_in(self, start: int, end: int) -> Sequence[tuple[int, int]]:
        """The holes of `text[start:end]`, counted from `start`."""
        holes = self.excerpt.holes
        within = holes[bisect_right(holes, (start, start)) : bisect_right(holes, (end, end))]
        return [(first - start, min(last, end) - start) for first, last in within]

    def edit_in_file(self, edit: Edit, file: str) -> Edit | None:
        """The same edit of the file, unless the host language is in the way."""
        start, end = self.locate(edit.start, edit.end)
        if file[start:end] != self.text[edit.start : edit.end] or set(self.reserved) & set(edit.replacement):
            return None
        return Edit(start, end, edit.replacement)
