"""How unevenly relationships are spread. The planner knows only averages, so it cannot see a hub."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from cypherguard.database.plan.details import Direction
from cypherguard.syntax import quote_name

Types = tuple[str, ...]
Way = tuple[Types, Direction]

_SAMPLE = 500
_SCANNED = 1_000_000


class Fanout(NamedTuple):
    """The degrees met when walking relationships of some types in one direction."""

    relationships: int
    typical: float  # of a node that has any
    weighted: float  # of a node that was reached by one of them, where a hub counts once for each
    highest: float
    onward: float  # how many can follow one that was just walked
    nodes: tuple[str, ...] = ()  # the element ids of the sample, where a hub is as frequent as its relationships


Fanouts = Mapping[Direction, Fanout]
# The mean degree along the second way, of a node that counts once for each relationship along the first.
Crossings = Mapping[tuple[Way, Way], float]


def sample_query(types: Types, total: int) -> tuple[str, dict[str, float]]:
    """It gives the degrees at both ends of a random sample of relationships. Each degree is one look-up."""
    degrees = ", ".join(f"COUNT {{ ({end}){arrow(types, way)}() }}" for end in "ab" for way in ("out", "in"))
    text = (
        f"MATCH (a){arrow(types, 'out')}(b) WITH a, b LIMIT {_SCANNED} "
        f"WITH a, b WHERE rand() < $share RETURN collect([elementId(a), elementId(b), {degrees}]) AS sample"
    )
    return text, {"share": _SAMPLE / min(total, _SCANNED)}


def crossing_query(way: Way) -> str:
    """It gives the mean degree of the sampled `$nodes`."""
    return f"UNWIND $nodes AS id MATCH (n) WHERE elementId(n) = id RETURN avg(COUNT {{ (n){arrow(*way)}() }}) AS degree"


def fanouts_in(sample: Sequence[Sequence[Any]], total: int) -> Fanouts:
    if not sample:
        return {}
    starts, ends, start_out, start_in, end_out, end_in = zip(*sample, strict=True)
    either = [*map(sum, zip(start_out + end_out, start_in + end_in, strict=True))]
    return {
        "out": _fanout(total, starts, start_out, end_out),
        "in": _fanout(total, ends, end_in, start_in),
        "both": _fanout(total, starts + ends, either, [degree - 1 for degree in either]),
    }


def arrow(types: Types, direction: str, variable: str = "") -> str:
    inside = variable + (f":{'|'.join(map(quote_name, types))}" if types else "")
    return f"{'<' if direction == 'in' else ''}-{inside and f'[{inside}]'}-{'>' if direction == 'out' else ''}"


def _fanout(total: int, nodes: tuple[str, ...], degrees: Sequence[int], onward: Sequence[int]) -> Fanout:
    degrees = [max(degree, 1) for degree in degrees]  # a relationship may go while we sample
    typical = len(degrees) / sum(1 / degree for degree in degrees)
    return Fanout(total, typical, fmean(degrees), max(degrees), max(fmean(onward), 0), nodes)
