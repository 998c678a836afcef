"""Split text into the words that are indexed and searched.

The three engines each split text their own way, and each has a query syntax. Handing them only letters and digits
makes them agree on what matches, and leaves no character that could be syntax. Stored indexes depend on this.
"""

from __future__ import annotations

import unicodedata


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if 0x0300 <= code <= 0x036F:  # accents; the vowel signs of other scripts lie elsewhere and stay
            folded = ""
        elif unicodedata.category(character)[0] not in "LMN":
            folded = " "
        elif 0x3040 <= code <= 0x9FFF or 0x0E00 <= code <= 0x0EFF:  # scripts that put no spaces between words
            folded = f" {character} "
        else:
            folded = character
        self[code] = folded
        return folded


_FOLDING = _Folding()
_LONGEST = 60  # PostgreSQL and Elasticsearch each drop or cut longer words, at different lengths


def words(text: str) -> list[str]:
    """The words of `text`, in lower case and without accents."""
    return [word[:_LONGEST] for word in unicodedata.normalize("NFKD", text).casefold().translate(_FOLDING).split()]
