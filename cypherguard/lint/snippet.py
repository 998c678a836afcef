"""A query cut out of a file, and the way back from its offsets to the file's."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cypherguard.diagnostics import Edit


class UnreadableSource(ValueError):
    """A file that is not valid in its host language, so that its queries cannot be found."""


class Piece(NamedTuple):
    """`text` stands for `file[start:end]`. The two differ where the file has an escape."""

    text: str
    start: int
    end: int


class Snippet:
    """Cypher from one place in a file: a whole script, a fence or a string.

    `ignored` holds the codes that a comment of the host language suppresses. `reserved` holds the characters
    that a fix cannot write there as they are.
    """

    def __init__(
        self,
        pieces: Iterable[Piece],
        *,
        is_script: bool = True,
        parameters: Mapping[str, Any] | None = None,
        ignored: frozenset[str] = frozenset(),
        reserved: str = "",
    ) -> None:
        self.is_script, self.parameters, self.ignored, self._reserved = is_script, parameters, ignored, reserved
        self._pieces = [piece for piece in pieces if piece.text]
        self.text = "".join(piece.text for piece in self._pieces)
        self._offsets = [0]
        for piece in self._pieces:
            self._offsets.append(self._offsets[-1] + len(piece.text))

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in the file. An empty range clings to the character before it."""
        last = self._character(max(end - 1, 0))[1]
        if start == end and start > 0:
            return last, last
        first = self._character(start)[0]
        return first, last if end > start else first

    def edit_in_file(self, edit: Edit, file: str) -> Edit | None:
        """The same edit of the file, unless the host language is in the way."""
        start, end = self.locate(edit.start, edit.end)
        if file[start:end] != self.text[edit.start : edit.end] or set(self._reserved) & set(edit.replacement):
            return None
        return Edit(start, end, edit.replacement)

    def _character(self, offset: int) -> tuple[int, int]:
        if offset >= len(self.text):
            return self._pieces[-1].end, self._pieces[-1].end
        index = bisect_right(self._offsets, offset) - 1
        text, start, end = self._pieces[index]
        if len(text) != end - start:
            return start, end
        start += offset - self._offsets[index]
        return start, start + 1
