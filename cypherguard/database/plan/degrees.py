"""How unevenly relationships are spread. The planner knows only averages, so it cannot see a hub."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean, harmonic_mean
from typing import Any, NamedTuple

from cypherguard.database.exchange import Request, Steps
from cypherguard.database.plan.details import Anchor, Direction
from cypherguard.syntax import quote_name

Types = tuple[str, ...]

_SAMPLE = 500
_SCANNED = 1_000_000
_ANCHOR_NODES = 10_000


class Fanout(NamedTuple):
    """The degrees met when walking relationships of some types in one direction."""

    relationships: int
    typical: float  # of a node that has any
    weighted: float  # of a node that was reached by one of them, where a hub counts once for each
    highest: float
    onward: float  # how many can follow one that was just walked


class AnchorDegrees(NamedTuple):
    """How many nodes an anchor really picks, and their mean degree for each kind of hop."""

    nodes: int
    means: dict[tuple[Types, Direction], float]


def sample_fanouts(types: Types, timeout: float) -> Steps[dict[Direction, Fanout]]:
    """The degrees at both ends of a random sample of relationships. Each degree is one look-up."""
    count = f"MATCH (){_arrow(types, 'out')}() RETURN count(*) AS total"
    total = (yield Request(count, {}, timeout)).rows[0]["total"]
    degrees = ", ".join(f"COUNT {{ ({end}){_arrow(types, way)}() }}" for end in "ab" for way in ("out", "in"))
    sample = (
        f"MATCH (a){_arrow(types, 'out')}(b) WITH a, b LIMIT {_SCANNED} "
        f"WITH a, b WHERE rand() < $share RETURN collect([{degrees}]) AS sample"
    )
    share = _SAMPLE / min(max(total, 1), _SCANNED)
    if not total or not (rows := (yield Request(sample, {"share": share}, timeout)).rows[0]["sample"]):
        return {}
    start_out, start_in, end_out, end_in = zip(*rows, strict=True)
    either = [*map(sum, zip(start_out + end_out, start_in + end_in, strict=True))]
    return {
        "out": _fanout(total, start_out, end_out),
        "in": _fanout(total, end_in, start_in),
        "both": _fanout(total, either, [degree - 1 for degree in either]),
    }


def measure_anchor(
    anchor: Anchor, values: list[Any], hops: Sequence[tuple[Types, Direction]], timeout: float
) -> Steps[AnchorDegrees]:
    """Look up the nodes that a query starts from, to learn whether they are hubs."""
    means = ", ".join(f"avg(COUNT {{ (n){_arrow(*hop)}() }})" for hop in hops)
    query = (
        f"MATCH (n:{quote_name(anchor.label)}) WHERE n.{quote_name(anchor.key)} IN $values "
        f"WITH n LIMIT {_ANCHOR_NODES} RETURN count(n) AS nodes, [{means}] AS means"
    )
    row = (yield Request(query, {"values": values}, timeout)).rows[0]
    return AnchorDegrees(row["nodes"], {hop: mean or 0.0 for hop, mean in zip(hops, row["means"], strict=True)})


def _fanout(total: int, degrees: Sequence[int], onward: Sequence[int]) -> Fanout:
    degrees = [max(degree, 1) for degree in degrees]  # a relationship may go while we sample
    return Fanout(total, float(harmonic_mean(degrees)), fmean(degrees), max(degrees), max(fmean(onward), 0))


def _arrow(types: Types, direction: str) -> str:
    inside = f"[:{'|'.join(map(quote_name, types))}]" if types else ""
    return f"{'<' if direction == 'in' else ''}-{inside}-{'>' if direction == 'out' else ''}"
