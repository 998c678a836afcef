"""The names in an entity graph, and how they are explained to a model."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cypherguard.policy.names import name_set
from cypherguard.schema.errors import name_at


@dataclass(frozen=True, kw_only=True)
class EntityGraph:
    """What your graph calls the parts of `(:Entity)-[:MENTIONED_IN]->(:Chunk)`. The tools' arguments do not change."""

    entity_label: str = "Entity"
    id_property: str = "id"
    label_property: str = "label"
    type_property: str = "entity_type"
    score_property: str = "score"
    mention_type: str = "MENTIONED_IN"
    chunk_label: str = "Chunk"
    chunk_id_property: str = "id"
    text_property: str = "text"
    document_property: str = "document_id"
    index_property: str = "index"
    # An entity's property that is too large to show a model, such as its embedding. It is returned as null.
    embedding_property: str | None = None

    def __post_init__(self) -> None:
        for field, name in vars(self).items():
            if name is not None or field != "embedding_property":
                name_at(field, name)


def build_graph_schema_prompt(
    entity_types: Iterable[str] | None = None,
    relation_types: Iterable[str] | None = None,
    property_keys: Mapping[str, Iterable[str]] | None = None,
) -> str:
    """A short orientation for a system prompt: what the graph is, and which types and properties it has."""
    lines = [
        "The knowledge graph holds entities, each with an id, a label (its name) and an entity type. Typed relations "
        "join them and may carry a score. Entities are mentioned in chunks of source text.",
        "Find an entity's id with search_entity before calling a tool that takes one.",
    ]
    for title, field, names in (
        ("Entity types", "entity_types", entity_types),
        ("Relation types", "relation_types", relation_types),
    ):
        if listed := _listed(field, names or ()):
            lines.append(f"{title}: {listed}")
    for kind, keys in sorted((property_keys or {}).items()):
        lines.append(f"Properties of {_listed('property_keys', [kind])} to filter on: {_listed('property_keys', keys)}")
    return "\n".join(lines)


def _listed(field: str, names: Iterable[str]) -> str:
    # Quoted as JSON, which is how the model must pass them, and which keeps each on its line.
    checked = name_set(field, names if isinstance(names, str) else list(names))
    return ", ".join(json.dumps(name, ensure_ascii=not name.isprintable()) for name in sorted(checked))
