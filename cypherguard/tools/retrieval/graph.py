"""`ContextGraph`: which labels and properties of an application's graph are its nodes, edges and episodes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from cypherguard.errors import UsageError
from cypherguard.policy import Policy
from cypherguard.policy.names import name_set
from cypherguard.schema.errors import name_at
from cypherguard.tools.retrieval.indexes import Index, create_indexes

if TYPE_CHECKING:
    from cypherguard.database import Neo4jDatabase

SearchScope = Literal["edges", "nodes", "episodes"]

_PROPERTIES = ("name", "summary", "fact", "content", "embedding")


@dataclass(frozen=True, kw_only=True)
class ContextGraph:
    """Nodes have a `name` and a `summary`, edges a `fact`, and episodes a `name`, `content` and `metadata`.

    `metadata` maps each property by which episodes can be filtered to its values, or to None for any text.
    `graph_id` is the property that tells graphs apart, or None in a database that holds one.
    """

    node_labels: Collection[str]
    edge_types: Collection[str]
    episode_label: str | None = "Episode"
    mentions: str = "MENTIONS"
    metadata: Mapping[str, Collection[str] | None] = field(default_factory=dict)
    graph_id: str | None = "graph_id"
    name: str = "name"
    summary: str = "summary"
    fact: str = "fact"
    content: str = "content"
    embedding: str = "embedding"

    def __post_init__(self) -> None:
        for key in ("node_labels", "edge_types"):
            given = getattr(self, key)
            if not (names := name_set(key, given)):
                raise UsageError(f"{key} must name at least one that the policy does not hide")
            # A node with several labels is shown under the first.
            ordered = dict.fromkeys(given) if isinstance(given, list | tuple) else sorted(names)
            object.__setattr__(self, key, tuple(name_at(key, name) for name in ordered))
        for key in (
            *_PROPERTIES,
            "mentions",
            *(k for k in ("episode_label", "graph_id") if getattr(self, k) is not None),
        ):
            name_at(key, getattr(self, key))
        if not isinstance(self.metadata, Mapping):
            raise UsageError("metadata must map each property to its values, or to None")
        for key, values in self.metadata.items():
            name_set(f"metadata[{name_at('metadata', key)!r}]", () if values is None else values)
        if self.episode_label in self.node_labels or (self.metadata and self.episode_label is None):
            raise UsageError("episodes need a label of their own")

    def create_indexes(self, db: Neo4jDatabase, *, dimensions: int | None = None, analyzer: str = "english") -> None:
        """Create the indexes that are missing, and wait for them. The policy of `db` must allow `schema`.

        With `dimensions`, the length of your embeddings, the vector indexes are created too.
        """
        graph, wanted = self.visible(db.policy), []
        for scope in scopes_of(graph):
            wanted += [*fulltext_indexes(graph, scope, db.policy), *vector_indexes(graph, scope, db.policy)]
            if graph.graph_id and scope != "edges":
                key = frozenset({graph.graph_id})
                wanted += [Index("RANGE", False, frozenset({label}), key) for label in owners_of(graph, scope)]
        create_indexes(db, wanted, dimensions, analyzer)

    def visible(self, policy: Policy) -> ContextGraph:
        """The mapping without what `policy` hides."""
        episodes = None if self.episode_label in policy.hidden_labels else self.episode_label
        hidden = policy.hidden_properties.get(episodes or "", ())
        linked = episodes and self.mentions not in policy.hidden_relationship_types
        return replace(
            self,
            node_labels=[label for label in self.node_labels if label not in policy.hidden_labels],
            edge_types=[name for name in self.edge_types if name not in policy.hidden_relationship_types],
            episode_label=episodes,
            metadata={key: values for key, values in self.metadata.items() if linked and key not in hidden},
        )


def fulltext_indexes(graph: ContextGraph, scope: SearchScope, policy: Policy) -> list[Index]:
    """One index, or none if all that it would cover is hidden: the gate refuses an index over anything hidden."""
    keys = {"edges": {graph.fact}, "nodes": {graph.name, graph.summary}, "episodes": {graph.name, graph.content}}
    owners = owners_of(graph, scope)
    visible = frozenset(keys[scope]).difference(*(policy.hidden_properties.get(owner, ()) for owner in owners))
    return [Index("FULLTEXT", scope == "edges", frozenset(owners), visible)] if visible else []


def vector_indexes(graph: ContextGraph, scope: SearchScope, policy: Policy) -> list[Index]:
    """Neo4j 5 has one for each label or type."""
    return [
        Index("VECTOR", scope == "edges", frozenset({owner}), frozenset({graph.embedding}))
        for owner in owners_of(graph, scope)
        if graph.embedding not in policy.hidden_properties.get(owner, ())
    ]


def owners_of(graph: ContextGraph, scope: SearchScope) -> list[str]:
    episodes = [graph.episode_label] if graph.episode_label else []
    return list({"edges": graph.edge_types, "nodes": graph.node_labels, "episodes": episodes}[scope])


def scopes_of(graph: ContextGraph) -> list[SearchScope]:
    return ["edges", "nodes", "episodes"] if graph.episode_label else ["edges", "nodes"]
