"""One graph as the tools may see it: the pinned database, and the Cypher and the lines that all of them share."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from cypherguard.database.shortening import long_list_length
from cypherguard.policy.scope import Tenant
from cypherguard.schema import GraphSchema
from cypherguard.tools.core import Rows, read_only, shortening_view
from cypherguard.tools.fragments import quoted
from cypherguard.tools.retrieval.graph import ContextGraph
from cypherguard.tools.retrieval.listing import Kind, Line, Ref, flat, named
from cypherguard.tools.retrieval.pins import Pin, PinnedDatabase

if TYPE_CHECKING:
    from cypherguard.database import Neo4jDatabase

_PROCEDURES = {f"db.index.{kind}.query{what}" for kind in ("fulltext", "vector") for what in ("Nodes", "Relationships")}
_BRIEF = 240
_RANKED_CHARS = 2000  # more than a cross-encoder reads


class Item(NamedTuple):
    """`text` is what a reranker reads."""

    ref: Ref
    line: Line
    text: str


class Reader:
    """In its queries a node or episode is `x`, and an edge is `(a)-[x]->(b)`."""

    def __init__(
        self, db: Neo4jDatabase, graph: ContextGraph, graph_id: Tenant | None, security: Mapping[str, Tenant]
    ) -> None:
        self.graph, self._policy = graph.visible(db.policy), db.policy
        pins = [Pin(graph.graph_id, graph_id, inherited=True)] if graph.graph_id and graph_id is not None else []
        pins += [Pin(key, value) for key, value in security.items()]
        self.db = PinnedDatabase(
            shortening_view(db.without_exceptions().with_options(policy=read_only(db.policy))), pins
        )
        # The mapping may name what the data does not have yet, which a schema read from the data would refuse.
        episodes = [graph.episode_label] if graph.episode_label else []
        schema = GraphSchema(
            labels=[*graph.node_labels, *episodes], relationship_types=[*graph.edge_types, graph.mentions]
        )
        policy = replace(self.db.policy, procedures={*db.policy.procedures, *_PROCEDURES})
        self._view = self.db.with_options(schema=schema, policy=policy)
        self.labels, self.types = either(self.graph.node_labels), either(self.graph.edge_types)
        self.episodes = either([self.graph.episode_label] if self.graph.episode_label else [])
        self.mentions = "" if graph.mentions in db.policy.hidden_relationship_types else quoted(graph.mentions)
        self.pinned_keys = {*(pin.key for pin in pins), *([db.policy.scope.property] if db.policy.scope else ())}

    def rows(self, cypher: str, parameters: Mapping[str, Any], limit: int) -> tuple[Rows, bool]:
        """At most `limit` rows, and whether there are more: one more is fetched to know."""
        result = self._view.fetch(f"{cypher} LIMIT {limit + 1}", parameters, truncate=True)
        return result.rows[:limit], result.truncated or len(result.rows) > limit

    def attributes(self, element: Mapping[str, Any]) -> dict[str, Any]:
        """The properties of a whole node or edge that tell a model something."""
        return {
            key: value
            for key, value in element["properties"].items()
            if key != self.graph.embedding and key not in self.pinned_keys and not long_list_length(value)
        }

    def columns(self, kind: Kind) -> str:
        """Not whole elements, which would bring their embeddings."""
        graph, labels = self.graph, self.graph.node_labels
        if kind == "n":
            label = " ".join(f"WHEN x:{quoted(label)} THEN {at}" for at, label in enumerate(labels))
            own = {"label": f"CASE {label} END", "name": self._property("x", graph.name, labels)}
            own["text"] = self._text("x", graph.summary, labels)
        elif kind == "e":
            own = {"type": "type(x)", "text": self._text("x", graph.fact, graph.edge_types)}
            for end in "ab":
                own |= {f"{end}_id": f"elementId({end})", f"{end}_name": self._property(end, graph.name, labels)}
        else:
            episodes = [graph.episode_label or ""]
            own = {"name": self._property("x", graph.name, episodes), "text": self._text("x", graph.content, episodes)}
            own |= {f"metadata{at}": f"x.{quoted(key)}" for at, key in enumerate(graph.metadata)}
        return ", ".join(f"{value} AS {name}" for name, value in {"id": "elementId(x)", **own}.items())

    def item(self, kind: Kind, row: Mapping[str, Any]) -> Item:
        ref, text = Ref(kind, row["id"]), row["text"] or ""
        said = f": {flat(text, _BRIEF)}" if text else ""
        if kind == "e":
            start, end = Ref("n", row["a_id"]), Ref("n", row["b_id"])
            line: Line = [ref, " ", start, f" {named(row['a_name'])} -{flat(row['type'])}-> ", end]
            line = [*line, f" {named(row['b_name'])}{said}"]
            return Item(ref, line, text or f"{row['a_name']} {row['type']} {row['b_name']}")
        if kind == "n":
            title = f" {flat(list(self.graph.node_labels)[row['label']])} {named(row['name'])}"
        else:
            values = ((key, row[f"metadata{at}"]) for at, key in enumerate(self.graph.metadata))
            metadata = ", ".join(f"{flat(key)}={flat(value, 60)}" for key, value in values if value is not None)
            title = f" {named(row['name'])}{f' [{metadata}]' if metadata else ''}"
        return Item(ref, [ref, title + said], ". ".join(str(part) for part in (row["name"], text) if part))

    def _property(self, variable: str, key: str, owners: Collection[str]) -> str:
        hidden = any(key in self._policy.hidden_properties.get(owner, ()) for owner in owners)
        return "null" if hidden else f"{variable}.{quoted(key)}"

    def _text(self, variable: str, key: str, owners: Collection[str]) -> str:
        return f"left(toStringOrNull({self._property(variable, key, owners)}), {_RANKED_CHARS})"


def either(names: Collection[str]) -> str:
    return "|".join(map(quoted, names))
