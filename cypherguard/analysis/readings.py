"""Text to facts, in each version in which the text can be read. Recent texts are parsed and analysed only once."""

from __future__ import annotations

from functools import lru_cache

from cypherguard.analysis.budget import OverBudget
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.semantics import analyze
from cypherguard.syntax.errors import Malformed
from cypherguard.syntax.limits import too_complex, too_deep, with_headroom
from cypherguard.syntax.reading import bare_readings

LONGEST_KEPT = 20_000  # characters. Facts take about a hundred bytes for each.


def analysed(text: str, version: int | None) -> tuple[Facts, ...]:
    """The facts of each reading. One that compiles comes first. Raises `Malformed` if there is none."""
    try:
        return with_headroom(text, _recent if len(text) <= LONGEST_KEPT else _analysed, text, version)
    except RecursionError:
        raise Malformed(too_deep()) from None
    except OverBudget:
        raise Malformed(too_complex()) from None


def _analysed(text: str, pinned: int | None) -> tuple[Facts, ...]:
    found = [analyze(text, tree, version) for version, tree in bare_readings(text, pinned)]
    first = found[0]
    if first.problems and len(found) == 1 and first.version == 25 and not (pinned or first.tree.version):
        try:
            found += [analyze(text, tree, 5) for _, tree in bare_readings(text, 5)]
        except Malformed:
            return (first,)
    return tuple(found[::-1] if first.problems and not found[-1].problems else found)


_recent = lru_cache(maxsize=4)(_analysed)
