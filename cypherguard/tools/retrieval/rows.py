"""The result of an application's own tool as a listing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from cypherguard.database.shortening import shortened
from cypherguard.tools.core import Outcome
from cypherguard.tools.retrieval.graph import ContextGraph
from cypherguard.tools.retrieval.listing import Line, Listing, Ref, flat, named


def as_listing(outcome: Outcome, graph: ContextGraph) -> Listing:
    """One line a row. A query that reached its LIMIT gives up its last row, which proves that there are more."""
    rows = outcome.value if isinstance(outcome.value, list) else [outcome.value]
    rows = rows[:-1] if outcome.reached_limit and len(rows) > 1 else rows
    return Listing([_line(shortened(row), graph) for row in rows], outcome.reached_limit, remark=outcome.remark)


def _line(row: Any, graph: ContextGraph) -> Line:
    if not isinstance(row, Mapping) or "elementId" in row:
        return list(_parts(row, graph))
    line: list[str | Ref] = []
    for key, value in row.items():
        line += [f"{' | ' * bool(line)}{flat(key)}: ", *_parts(value, graph)]
    return line


def _parts(value: Any, graph: ContextGraph) -> Iterator[str | Ref]:
    if value is None or (isinstance(value, list) and not value):
        yield "none"
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield "; " * bool(at)
            yield from _parts(item, graph)
    elif not isinstance(value, Mapping):
        yield flat(value)
    elif "startNodeElementId" in value:
        yield from (Ref("e", value["elementId"]), f" {flat(value['type'])}")
    elif "labels" in value and "properties" in value and "elementId" in value:
        yield Ref("p" if graph.episode_label in value["labels"] else "n", value["elementId"])
        yield f" {named(value['properties'].get(graph.name))}"
    else:
        rest = dict(sorted(value.items()))
        if isinstance(rest.get("elementId"), str):
            yield from (Ref("n", rest.pop("elementId")), f" {named(rest.pop(graph.name, None))}", " " * bool(rest))
        for at, (key, item) in enumerate(rest.items()):
            yield f"{', ' if at else '('}{flat(key)}: "
            yield from _parts(item, graph)
        yield ")" * bool(rest)
