"""Did you mean ...?"""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from itertools import islice

_MOST_CANDIDATES = 2_000
_LONGEST = 100


def _folded(name: str) -> str:
    return name.casefold().replace("_", "").replace(" ", "")


def near_misses(name: str, candidates: Iterable[str]) -> list[str]:
    """Up to three candidates that look like `name`, best first. One that differs only in case or `_` stands alone."""
    by_form: dict[str, list[str]] = {}
    for candidate in sorted(islice(candidates, _MOST_CANDIDATES)):
        by_form.setdefault(_folded(candidate[:_LONGEST]), []).append(candidate)
    form = _folded(name[:_LONGEST])
    forms = [form] if form in by_form else difflib.get_close_matches(form, by_form, 3, 0.75)
    return [candidate for close in forms for candidate in by_form[close]][:3]
