"""Every graph tool, with a call that uses every one of its arguments."""

from cypherguard import ExtendedAgentTools, GraphSchema
from cypherguard.examples import survey
from cypherguard.tools import entity_tools
from tests.tools.graphs import PEOPLE_SCHEMA

FILTERS = [{"property": "born", "operator": "gte", "value": "1900-01-01"}]
ADA, BOB = {"name": "Ada"}, {"name": "Bob"}
CALLS = {
    "execute_cypher": {
        "cypher": "MATCH (p:Person {name: $name}) RETURN p LIMIT 1",
        "query_type": "read",
        "parameters": ADA,
        "explanation": "Finds Ada.",
    },
    "create_node": {"label": "Person", "properties": {"name": "Eve", "skills": ["maths"]}},
    "create_relationship": {"rel_type": "KNOWS", "source_match": ADA, "target_match": BOB, "properties": {"since": 1}},
    "search_nodes": {
        "label": "Person",
        "filters": [*FILTERS, {"property": "name", "value": "Ada"}],
        "order_by": "name",
        "limit": 5,
    },
    "find_neighbors": {
        "label": "Person",
        "match_properties": ADA,
        "relationship_type": "KNOWS",
        "direction": "out",
        "limit": 5,
    },
    "find_path": {
        "source_label": "Person",
        "source_properties": ADA,
        "target_label": "Person",
        "target_properties": BOB,
        "max_depth": 5,
    },
    "get_graph_schema": {"format": "markdown", "search": "people", "labels": ["Person"], "page": 1},
    "bulk_create_nodes": {"label": "Person", "items": [{"name": "Fay"}]},
    "search_entity": {"label": "Ada", "entity_type": "person"},
    "list_entities": {"entity_type": "person", "filters": FILTERS, "limit": 5},
    "get_entity_relations": {
        "entity_id": "e1",
        "relation_type": "KNOWS",
        "target_entity_type": "person",
        "min_score": 0.5,
        "filters": FILTERS,
    },
    "get_neighbors": {
        "entity_id": "e1",
        "max_hops": 2,
        "entity_type": "person",
        "relation_type": "KNOWS",
        "filters": FILTERS,
    },
    "get_subgraph": {"entity_ids": ["e1", "e2"], "max_hops": 2},
    "get_chunks_for_entity": {"entity_id": "e1"},
    "find_shortest_path": {
        "source_entity_id": "e1",
        "target_entity_id": "e2",
        "relation_type": "KNOWS",
        "max_depth": 5,
    },
    "get_answer_options": {"question": "health"},
    "find_questions_about": {"concept": "trust"},
}
TOOLS = [*ExtendedAgentTools(PEOPLE_SCHEMA), *entity_tools(), *survey.TOOLS]
# With no property section, no enum stands between a name and the query.
LOOSE_TOOLS = list(ExtendedAgentTools(GraphSchema.from_dict([("Person", "KNOWS", "Person")])))
