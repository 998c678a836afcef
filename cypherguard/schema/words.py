"""Names and questions as comparable terms: `ACTED_IN`, "actors" and "acting" all give `act`."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Scripts that put no space between words: Thai, kana, and Chinese characters.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+)")
_STOP_WORDS = (
    "a an and any are as at be been by did do does for from had has have how in is it its me of on or that the their "
    "there these they this those to was were what when where which who whose with"
)
_STOP = frozenset(_STOP_WORDS.split())
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "written": "wrote"}
_ENDINGS = ("ing", "ed", "er", "or", "ion", "ment")


@lru_cache(maxsize=65_536)
def terms(text: str) -> tuple[str, ...]:
    """The stems of the words that carry meaning, or of all words if none does."""
    words = _words(text)
    return tuple(dict.fromkeys(map(_stem, [word for word in words if word not in _STOP] or words)))


def compounds(text: str) -> list[str]:
    """The stems of neighbouring words written as one, by which "page rank" finds `pagerank`."""
    return [_stem(first + second) for first, second in pairwise(_words(text))]


def _words(text: str) -> list[str]:
    if text.isascii():
        return _WORD.findall(_HUMP.sub(" ", text).lower())
    words = []
    for at, part in enumerate(_UNSPACED.split(text)):
        if at % 2:
            words += ["".join(pair) for pair in pairwise(part)] or [part]
        else:
            plain = "".join(c for c in unicodedata.normalize("NFKD", part) if unicodedata.category(c)[0] != "M")
            words += _WORD.findall(_HUMP.sub(" ", plain).casefold())
    return words


@lru_cache(maxsize=65_536)
def _stem(word: str) -> str:
    word = _IRREGULAR.get(word, word)
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-1]
    word = next((word[: -len(end)] for end in _ENDINGS if word.endswith(end) and len(word) - len(end) >= 3), word)
    if len(word) > 3:
        word = word.removesuffix("e")
        word = word[:-1] + "i" if word.endswith("y") else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word.isalpha() else word
