"""How unevenly relationships are spread. The planner knows only averages, so it cannot see a hub."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean, harmonic_mean
from typing import Any, NamedTuple

from cypherguard.analysis.access.conditions import in_scopes, lacking
from cypherguard.database.errors import own_query
from cypherguard.database.plan.details import Anchor, Direction
from cypherguard.database.steps import Request, Steps
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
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


class Bounds(NamedTuple):
    """What the node `n` must satisfy to be counted, so that a count reveals no node that access rules exclude."""

    tests: Sequence[str] = ()
    parameters: Mapping[str, Any] = {}


_NO_BOUNDS = Bounds()


def bounds_of(anchor: Anchor, policy: Policy, parameters: Mapping[str, Any]) -> Bounds:
    node = n.Variable("n")
    hiding = {owner for owner, keys in policy.hidden_properties.items() if anchor.key in keys}
    if any(scope.property == anchor.key for scope in policy.scopes.values()):
        hiding = set()  # the rewrite's own test
    tests = in_scopes(node, policy) + lacking(node, hiding.union(policy.hidden_labels))
    return Bounds([test.to_cypher() for test in tests], {name: parameters[name] for name in policy.scopes})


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


def count_label(label: str, timeout: float) -> Steps[int]:
    with own_query("count the nodes of a label", "the policy's timeout"):
        rows = (yield Request(f"MATCH (n:{quote_name(label)}) RETURN count(n) AS nodes", {}, timeout)).rows
    return int(rows[0]["nodes"])


def measure_anchor(
    anchor: Anchor,
    values: Mapping[str, list[Any]],
    hops: Sequence[tuple[Types, Direction]],
    most: int,
    timeout: float,
    bounds: Bounds = _NO_BOUNDS,
) -> Steps[AnchorDegrees]:
    """Look up the nodes that a query starts from: how many they are, up to `most`, and whether they are hubs.

    `values` holds what the property is compared with, by operator.
    """
    key, tests = f"n.{quote_name(anchor.key)}", []
    parameters: dict[str, Any] = dict(bounds.parameters)
    for operator, options in values.items():
        named = {f"v{len(parameters) + i}": each for i, each in enumerate([options] if operator == "=" else options)}
        tests.append(" OR ".join(f"{key} {'IN' if operator == '=' else operator} ${name}" for name in named))
        parameters |= named
    tests += bounds.tests
    match = f"MATCH (n:{quote_name(anchor.label)}) WHERE ({') AND ('.join(tests)})"
    means = ", ".join(f"avg(COUNT {{ (n){_arrow(*hop)}() }})" for hop in hops)
    query = f"{match} WITH n LIMIT {_ANCHOR_NODES} RETURN count(n) AS nodes, [{means}] AS means"
    # Without hops `[]` is a grouping key, so that no match gives no row.
    if not (rows := (yield Request(query, parameters, timeout)).rows):
        return AnchorDegrees(0, {})
    row = rows[0]
    if row["nodes"] == _ANCHOR_NODES < most:
        row |= (yield Request(f"{match} WITH n LIMIT {most} RETURN count(n) AS nodes", parameters, timeout)).rows[0]
    return AnchorDegrees(row["nodes"], {hop: mean or 0.0 for hop, mean in zip(hops, row["means"], strict=True)})


def _fanout(total: int, degrees: Sequence[int], onward: Sequence[int]) -> Fanout:
    degrees = [max(degree, 1) for degree in degrees]  # a relationship may go while we sample
    return Fanout(total, float(harmonic_mean(degrees)), fmean(degrees), max(degrees), max(fmean(onward), 0))


def _arrow(types: Types, direction: str) -> str:
    inside = f"[:{'|'.join(map(quote_name, types))}]" if types else ""
    return f"{'<' if direction == 'in' else ''}-{inside}-{'>' if direction == 'out' else ''}"
