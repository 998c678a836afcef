"""From the root down: how much of each operator's output is really asked for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cypherguard.database.plan import operators
from cypherguard.database.plan.cardinality import Cardinality
from cypherguard.database.plan.limits import Streams
from cypherguard.database.plan.operators import kind
from cypherguard.database.plan.tree import Plan


class OperatorWork(NamedTuple):
    """What one operator does in the end: its own `work`, on `rows` that reach or leave it."""

    operator: Plan
    work: float
    rows: float


def work_by_operator(
    cardinality: Cardinality, streams: Streams, marker: str, share: float = 1, runs: float = 1
) -> Iterator[OperatorWork]:
    """`share` of the operator's rows are wanted, in `runs` of the runs that were estimated for it."""
    operator, name = cardinality.operator, kind(cardinality.operator)
    is_limit = name in ("Limit", "PartialTop") or (name == "Top" and f"${marker}" in operator.details)
    drops = streams.drops(operator) and not cardinality.is_steady
    if is_limit:
        wanted = share * _part(cardinality.rows, cardinality.inputs[0].rows)
    elif name in operators.EAGER or drops:
        wanted = runs
    elif name == "Skip":
        wanted = runs - (runs - share) * _part(cardinality.rows, cardinality.inputs[0].rows)
    else:
        wanted = share
    reaching = cardinality.inputs[0].rows * wanted if cardinality.inputs else cardinality.rows * share
    # A search between two given nodes walks as far for one row as for all.
    yield OperatorWork(operator, cardinality.work * (wanted if drops else share), reaching)

    if not operators.runs_right_per_row(operator):
        for source in cardinality.inputs:
            yield from work_by_operator(source, streams, marker, wanted, runs)
        return
    left, right = cardinality.inputs
    begun = min(runs, max(wanted, _part(1, left.rows)))
    yield from work_by_operator(left, streams, marker, begun, runs)
    if operators.tests_existence(operator):
        share = begun * _part(left.rows, right.rows)
    elif name not in ("Apply", "CartesianProduct", "Repeat") or drops:
        share = begun
    yield from work_by_operator(right, streams, marker, share, share if name == "Repeat" else begun)


def _part(some: float, whole: float) -> float:
    return min(1, some / whole) if whole > 0 else 1
