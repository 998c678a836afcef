"""Invented schemas, and a schema laid out for choosing from."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from cypherguard.schema import GraphSchema
from cypherguard.strategies.choices import Chooser

DEFAULT_SCHEMA = GraphSchema(
    node_properties={
        "Person": {"name": "STRING", "born": "INTEGER", "active": "BOOLEAN", "set": "STRING"},
        "Movie": {"title": "STRING", "released": "DATE", "rating": "FLOAT", "tags": "LIST<STRING>"},
    },
    relationship_properties={"ACTED_IN": {"role": "STRING", "fee": "INTEGER"}},
    patterns=[("Person", "ACTED_IN", "Movie"), ("Person", "FOLLOWS", "Person")],
)

# Plain names come first. The later ones are keywords, or need backticks.
_LABELS = ("Person", "Movie", "City", "Order", "Set", "Call", "Bank Account", "Größe", "a`b", "x) DELETE (y")
_TYPES = ("KNOWS", "LIKES", "IN", "HAS_PART", "CREATE", "MERGE", "is-a", "属于", "]->(")
_KEYS = ("name", "age", "score", "id", "created", "limit", "delete", "null", "first name", "prénom", "a.b", "it's")
_PROPERTY_TYPES = (
    *("STRING", "INTEGER", "STRING", "INTEGER", "FLOAT", "BOOLEAN", "DATE"),
    *("LIST<STRING>", "LIST<INTEGER>", "ZONED DATETIME", "DURATION", "POINT"),
)


def schema(choose: Chooser) -> GraphSchema:
    # A key has one type throughout, as in most real graphs.
    types: dict[str, str] = {}

    def properties(least: int) -> dict[str, str]:
        keys = choose.several(lambda: choose.pick(_KEYS), least, 5, 2)
        return {key: types.setdefault(key, choose.pick(_PROPERTY_TYPES)) for key in keys}

    nodes = dict(choose.several(lambda: (choose.pick(_LABELS), properties(2)), 2, 5, 2))
    labels = list(nodes)
    patterns = choose.several(lambda: (choose.pick(labels), choose.pick(_TYPES), choose.pick(labels)), 2, 6, 2)
    relationships = {name: properties(0) for _, name, _ in patterns}
    return GraphSchema(node_properties=nodes, relationship_properties=relationships, patterns=patterns)


class Hop(NamedTuple):
    type: str
    outgoing: bool
    end: str


class Graph:
    """Everything is sorted, so that a seed gives the same query in every process."""

    def __init__(self, schema: GraphSchema) -> None:
        self.schema = schema
        self.labels = sorted(schema.labels)
        self.types = sorted(schema.relationship_types)
        self.hops: dict[str | None, list[Hop]] = {label: [] for label in (None, *self.labels)}
        patterns = schema.patterns
        if patterns is None:  # unknown, so any will do
            patterns = frozenset((label, name, label) for label in self.labels for name in self.types)
        for start, name, end in sorted(patterns):
            self.hops[start].append(Hop(name, True, end))
        for start, name, end in sorted(patterns):
            self.hops[end].append(Hop(name, False, start))


@lru_cache(maxsize=32)
def graph_of(schema: GraphSchema | None) -> Graph:
    return Graph(DEFAULT_SCHEMA if schema is None else schema)
