"""What built-in functions do with the nodes and relationships that they are given."""

from __future__ import annotations

from collections.abc import Callable

from cypherguard.analysis.access import values as v
from cypherguard.analysis.access.values import Value


def _listed(value: Value) -> Value:
    return v.under(v.ITEM, value)


def _on_path(nodes: bool) -> Callable[[Value], Value]:
    return lambda value: _listed(v.being(each for each in v.anywhere(value) if each.is_node == nodes))


def _end(side: int) -> Callable[[Value], Value]:
    return lambda value: v.being(
        node for each in v.itself(value) if not each.is_node for node in each.ends[side] or (v.ANY_NODE,)
    )


# By lower-case name, the result for all the arguments together. A function that is not here may read any property of
# any element in its arguments.
RESULTS: dict[str, Callable[[Value], Value]] = {
    **dict.fromkeys(
        "id elementid labels type count exists length path_length size valuetype coll.indexof".split(),  # noqa: SIM905
        lambda _: v.NOTHING,
    ),
    **dict.fromkeys(("keys", "isempty", "cardinality"), lambda _: v.NOTHING),
    **dict.fromkeys(("coalesce", "nullif", "min", "max"), lambda value: value),
    **dict.fromkeys(("head", "last", "coll.min", "coll.max"), v.items),
    **dict.fromkeys(
        ("tail", "reverse", "coll.distinct", "coll.sort", "coll.remove"), lambda value: _listed(v.items(value))
    ),
    **dict.fromkeys(("coll.flatten", "coll.insert"), v.scattered),
    **dict.fromkeys(("collect", "collect_list"), _listed),
    "startnode": _end(0),
    "endnode": _end(1),
    "nodes": _on_path(True),
    "relationships": _on_path(False),
    "properties": lambda value: frozenset(entry for entry in value if entry[0] != ()),
}
# These read the properties of an argument that is an element, but not of one inside a list or map.
OPENING = frozenset({"properties", "keys", "isempty", "cardinality"})
