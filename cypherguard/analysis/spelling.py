"""Did you mean ...? For names, and for stored strings."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import groupby, islice

from cypherguard.analysis.budget import Budget

_STEPS_EACH = 30
_MOST_CANDIDATES = 2_000
_LONGEST = 100
_LEAST_FOR_NAMES, _LEAST_FOR_VALUES = 75, 84  # similarity, out of 100


def _folded(name: str) -> str:
    return name.casefold().replace("_", "").replace(" ", "")


def near_misses(name: str, candidates: Collection[str], budget: Budget | None = None) -> tuple[str, ...]:
    """Up to three candidates that look like `name`, best first. One that differs only in case or `_` stands alone."""
    if budget and not budget.affords(_STEPS_EACH * min(len(candidates), _MOST_CANDIDATES)):
        return ()
    return _near_misses(name[:_LONGEST], frozenset(islice(candidates, _MOST_CANDIDATES)))


@lru_cache(maxsize=256)  # models make the same slips again and again
def _near_misses(name: str, candidates: frozenset[str]) -> tuple[str, ...]:
    by_form: dict[str, list[str]] = {}
    for candidate in sorted(candidates):
        by_form.setdefault(_folded(candidate[:_LONGEST]), []).append(candidate)
    form = _folded(name)
    forms = [form] if form in by_form else _closest(form, by_form, _LEAST_FOR_NAMES)
    return tuple(candidate for close in forms for candidate in by_form[close])[:3]


def _closest(text: str, candidates: Iterable[str], least: int) -> list[str]:
    from rapidfuzz import fuzz, process

    return [
        found for found, _, _ in process.extract(text, list(candidates), scorer=fuzz.ratio, limit=3, score_cutoff=least)
    ]


def words_of(text: str) -> tuple[str, ...]:
    """The runs of letters and digits, without case and accents."""
    plain = (c for c in unicodedata.normalize("NFKD", text[: 2 * _LONGEST].casefold()) if not unicodedata.combining(c))
    return tuple("".join(run) for is_word, run in groupby(plain, str.isalnum) if is_word)


def near_values(text: str, values: Iterable[str]) -> list[str]:
    """Up to three stored strings that `text` may stand for: in another spelling, with a slip, or abbreviated."""
    words = words_of(text)
    form = "".join(words)
    stored = {value: words_of(value) for value in sorted(values)}
    if not form or (same := [value for value, own in stored.items() if "".join(own) == form]):
        return same[:3] if form else []
    # K-100 is no slip for K-200: another number names another thing.
    digits = [c for c in form if c.isdigit()]
    by_form = {
        "".join(own): value for value, own in stored.items() if [c for c in "".join(own) if c.isdigit()] == digits
    }
    similar = [by_form[each] for each in _closest(form, by_form, _LEAST_FOR_VALUES if len(form) > 5 else 80)]
    short = [value for value, own in stored.items() if own and (_abbreviates(words, own) or _abbreviates(own, words))]
    return similar or (short if len(short) <= 3 else [])


def _abbreviates(short: tuple[str, ...], long: tuple[str, ...]) -> bool:
    """As in Sci-Fi for Science Fiction, USA for United States, Matrix for The Matrix, and Acme for Acme Tools Ltd."""
    joined, initials = "".join(short), "".join(word[0] for word in long)
    if len(short) == len(long) and len(joined) > 1:
        return all(
            word == part if part.isdigit() else word.startswith(part) for part, word in zip(short, long, strict=True)
        )
    if 1 < len(initials) <= len(joined) <= len(initials) + 1 and joined.isalpha() and joined.startswith(initials):
        return True
    is_most_of_it = 2 * len(joined) >= len("".join(long)) and set(short) < set(long)
    return len(joined) > 3 and not joined.isdigit() and (is_most_of_it or short == long[: len(short)])
