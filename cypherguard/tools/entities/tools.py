"""The names, descriptions and arguments of the entity tools."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, Literal

from pydantic import StrictInt

from cypherguard.errors import UsageError
from cypherguard.policy import Policy
from cypherguard.policy.names import name_set
from cypherguard.schema import GraphSchema
from cypherguard.tools.arguments import Text, arguments_model, limit_field, one_of, optional, required, row_cap
from cypherguard.tools.core import Tool, read_only
from cypherguard.tools.entities.graph import EntityGraph
from cypherguard.tools.entities.queries import EntityQueries
from cypherguard.tools.filters import filter_list
from cypherguard.tools.toolbox import Toolbox

_Id = Text | StrictInt


def entity_tools(
    graph: EntityGraph | None = None,
    *,
    entity_types: Collection[str] | None = None,
    relation_types: Collection[str] | None = None,
    schema: GraphSchema | None = None,
    policy: Policy | None = None,
) -> Toolbox:
    """A new toolbox of the seven entity tools. Types that are listed, or that `schema` knows, become enums."""
    graph, policy = graph or EntityGraph(), read_only(policy or Policy())
    hidden = policy.hidden_properties.get(graph.entity_label, ())
    if graph.entity_label in policy.hidden_labels or {graph.id_property, graph.label_property} & set(hidden):
        raise UsageError(
            "the policy hides the entities, their ids or their labels, which these tools cannot do without"
        )
    schema = schema and policy.visible(schema)
    if relation_types is None and schema is not None:
        relation_types = schema.relationship_types - {graph.mention_type}
    if relation_types is not None:
        relation_types = name_set("relation_types", relation_types).difference(policy.hidden_relationship_types)
    kind = one_of(name_set("entity_types", entity_types or ()), any_case=True)
    keys = schema.node_properties.get(graph.entity_label) if schema and schema.node_properties else None
    cap = row_cap(policy)
    queries = EntityQueries(graph, schema, cap, policy, relation_types)
    present = queries.flattened if policy.hidden_properties else None

    entity_id = required(_Id, "An entity's id, as search_entity returns it. Not its label.")
    relation_type = optional(one_of(name_set("relation_types", relation_types or ())), "Follow only this relation.")
    filters = optional(filter_list(keys), "Tests that the properties of each returned entity must all pass.")
    of_relations = schema.relationship_properties if schema else None
    either_keys = None if keys is None or of_relations is None else set(keys).union(*of_relations.values())
    side = optional(Literal["relation", "entity"], "Whose property it is. Needed only if both have one of that name.")
    complete = f"Fewer than {cap} rows means that the result is complete."

    def define(name: str, description: str, /, **fields: Any) -> Tool:
        translator, arguments = getattr(queries, name), arguments_model(**fields)
        return Tool(
            name=name,
            description=description,
            arguments=arguments,
            translator=translator,
            present=present,
            schema=schema,
            policy=policy,
        )

    tools = [
        define(
            "search_entity",
            "Return the entities that have exactly this label, in any letter case, with their ids and properties. "
            "Call it first, to turn a name into an id. For part of a name, call list_entities with a contains "
            f"filter on {graph.label_property}. {complete}",
            label=required(Text, "The entity's whole name."),
            entity_type=optional(kind, "Only entities of this type."),
        ),
        define(
            "list_entities",
            "Return entities with their ids and properties, in no particular order. Call it to find entities by "
            "type or by property values. Fewer rows than `limit` means that the result is complete.",
            entity_type=optional(kind, "Only entities of this type."),
            filters=filters,
            limit=limit_field(policy),
        ),
        define(
            "get_entity_relations",
            "Return an entity's relations in both directions, each with the entity at its other end. Call it to "
            f"learn how an entity is related to others. {complete}",
            entity_id=entity_id,
            relation_type=relation_type,
            target_entity_type=optional(kind, "Only relations whose other entity has this type."),
            min_score=optional(float, "Only relations that have a score of at least this."),
            filters=optional(
                filter_list(either_keys, of=side),
                "Tests that must all pass, on properties of the relation or of the entity at its other end.",
            ),
        ),
        define(
            "get_neighbors",
            "Return the entities within some hops of one, nearest first, with their distances but not the "
            f"relations between them. Call it to explore around an entity. {complete}",
            entity_id=entity_id,
            max_hops=optional(int, "How many relations away to look.", 1, ge=1, le=5),
            entity_type=optional(kind, "Return only entities of this type. The way there may cross others."),
            relation_type=relation_type,
            filters=filters,
        ),
        define(
            "get_subgraph",
            "Return some entities and those near them, each with its outgoing relations to the others. Call it "
            f"to see how several entities fit together. {complete}",
            entity_ids=required(list[_Id], "The ids to start from.", min_length=1, max_length=cap),
            max_hops=optional(int, "How many relations away to look. 0 keeps to the given ones.", 1, ge=0, le=3),
        ),
        define(
            "get_chunks_for_entity",
            "Return the chunks of source text that mention an entity, in document order. Call it for evidence, "
            f"or for details that the graph lacks. {complete}",
            entity_id=entity_id,
        ),
        define(
            "find_shortest_path",
            "Return one shortest chain of relations between two entities, in any direction; there may be others. "
            "Call it to learn how two entities are connected. No row means no chain within max_depth.",
            source_entity_id=entity_id,
            target_entity_id=entity_id,
            relation_type=relation_type,
            max_depth=optional(int, "The most relations in the chain.", 5, ge=1, le=10),
        ),
    ]
    no_chunks = graph.chunk_label in policy.hidden_labels or graph.mention_type in policy.hidden_relationship_types
    return Toolbox(tool for tool in tools if not (no_chunks and tool.name == "get_chunks_for_entity"))
