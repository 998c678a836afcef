"""`ContextGraph`: which labels and properties of an application's graph are its nodes, edges and episodes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from cypherguard.policy import Policy
from cypherguard.policy.names import name_set
from cypherguard.schema.errors import name_at

if TYPE_CHECKING:
    from cypherguard.database import Neo4jDatabase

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
                raise ValueError(f"{key} must name at least one that the policy does not hide")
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
            raise ValueError("metadata must map each property to its values, or to None")
        for key, values in self.metadata.items():
            name_set(f"metadata[{name_at('metadata', key)!r}]", () if values is None else values)
        if self.episode_label in self.node_labels or (self.metadata and self.episode_label is None):
            raise ValueError("episodes need a label of their own")

    def create_indexes(self, db: Neo4jDatabase, *, dimensions: int | None = None, analyzer: str = "english") -> None:
        """Create the indexes that are missing, and wait for them. The policy of `db` must allow `schema`.

        With `dimensions`, the length of your embeddings, the vector indexes are created too.
        """
        from cypherguard.tools.retrieval.indexes import create_indexes

        create_indexes(self, db, dimensions, analyzer)

    def _visible(self, policy: Policy) -> ContextGraph:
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
