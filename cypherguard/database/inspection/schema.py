"""Read a database's schema from its data, with plain Cypher.

`db.schema.visualization()` invents patterns and the `db.schema.*TypeProperties()` procedures spell types in the
way of each release, so neither is used.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import product

from cypherguard.database.errors import QueryFailed, own_query
from cypherguard.database.steps import Request, Steps
from cypherguard.schema import Constraint, GraphSchema, Index
from cypherguard.schema.content import Covering

# A label with an index or a constraint is listed before any node has it.
_LABELS = "CALL db.labels() YIELD label RETURN label"
_NODES = """
MATCH (n) UNWIND CASE keys(n) WHEN [] THEN [null] ELSE keys(n) END AS key
RETURN DISTINCT labels(n) AS labels, key, valueType(n[key]) AS type
"""
_RELATIONSHIPS = """
MATCH (a)-[r]->(b) UNWIND CASE keys(r) WHEN [] THEN [null] ELSE keys(r) END AS key
RETURN DISTINCT labels(a) AS starts, type(r) AS name, labels(b) AS ends, key, valueType(r[key]) AS type
"""
_SHOW = "SHOW {} YIELD name, type, entityType, labelsOrTypes, properties"

Spellings = dict[str, dict[str, set[str]]]


def pull_schema(timeout: float) -> Steps[GraphSchema]:
    """Scan every node and relationship once."""
    with own_query("read the database's schema", f"schema_timeout ({timeout:g} s)"):
        node_rows = (yield Request(_NODES, {}, timeout)).rows
        relationship_rows = (yield Request(_RELATIONSHIPS, {}, timeout)).rows
        label_rows = (yield Request(_LABELS, {}, timeout)).rows
        indexes = yield from _listed(Index, "INDEXES", timeout)
        constraints = yield from _listed(Constraint, "CONSTRAINTS", timeout)
    nodes: Spellings = defaultdict(dict)
    relationships: Spellings = defaultdict(dict)
    label_sets: set[frozenset[str]] = set()
    patterns: set[tuple[str, str, str]] = set()
    for row in node_rows:
        label_sets.add(frozenset(row["labels"]))
        for label in row["labels"]:
            _note(nodes[label], row["key"], row["type"])
    for row in relationship_rows:
        patterns.update(product(row["starts"], [row["name"]], row["ends"]))
        _note(relationships[row["name"]], row["key"], row["type"])
    return GraphSchema(
        labels=[row["label"] for row in label_rows],
        node_properties=_joined(nodes),
        relationship_properties=_joined(relationships),
        patterns=patterns,
        label_sets=label_sets,
        indexes=indexes,
        constraints=constraints,
    )


def _listed(kind: type[Covering], what: str, timeout: float) -> Steps[list[Covering] | None]:
    """None if the user may not list them. Token lookup indexes, which cover no property, are left out."""
    try:
        rows = (yield Request(_SHOW.format(what), {}, timeout)).rows
    except QueryFailed as error:
        if error.retryable:
            raise
        return None
    # Releases spell a constraint's type differently, as in UNIQUENESS and NODE_PROPERTY_UNIQUENESS.
    return [
        kind(row["name"], name, row["labelsOrTypes"], row["properties"], row["entityType"])
        for row in rows
        if (name := row["type"].rpartition("_")[2]) in kind.KINDS and row["properties"]
    ]


def _note(properties: dict[str, set[str]], key: str | None, spelling: str) -> None:
    if key is not None:
        properties.setdefault(key, set()).add(spelling)


def _joined(section: Spellings) -> dict[str, dict[str, str]]:
    return {owner: {key: " | ".join(sorted(types)) for key, types in keys.items()} for owner, keys in section.items()}
