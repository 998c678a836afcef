"""Did you mean ...?"""

from __future__ import annotations

import difflib
from collections.abc import Collection
from functools import lru_cache
from itertools import islice

from cypherguard.analysis.budget import Budget

_STEPS_EACH = 30
_MOST_CANDIDATES = 2_000
_LONGEST = 100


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
    forms = [form] if form in by_form else difflib.get_close_matches(form, by_form, 3, 0.75)
    return tuple(candidate for close in forms for candidate in by_form[close])[:3]
