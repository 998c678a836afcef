"""An application of LlamaIndex's property graph store, which needs APOC."""

from llama_index.core.graph_stores.types import ChunkNode, EntityNode, Relation
from llama_index.core.vector_stores.types import VectorStoreQuery
from llama_index.graph_stores.neo4j import Neo4jPropertyGraphStore


def work(url, word):
    store, vector = Neo4jPropertyGraphStore("neo4j", "not-checked", url), [1.0, float(len(word)), 0.0]
    person, city = EntityNode(name=word, label="PERSON", embedding=vector), EntityNode(name=f"{word}ton", label="CITY")
    store.upsert_nodes([person, city, ChunkNode(text=f"{word} lives in {word}ton.")])
    store.upsert_relations([Relation(label="LIVES_IN", source_id=person.id, target_id=city.id)])
    assert [node.name for node in store.get(ids=[word])] == [word]
    for triplets in (store.get_triplets(entity_names=[word]), store.get_rel_map([person])):
        assert [(a.name, hop.label, b.name) for a, hop, b in triplets] == [(word, "LIVES_IN", city.name)], triplets
    assert store.vector_query(VectorStoreQuery(query_embedding=vector, similarity_top_k=1))[0][0].name == word
    assert "LIVES_IN" in store.get_schema_str(refresh=True)
    store.close()


def inject(url):
    """The store puts the names of properties into its query as they are."""
    store = Neo4jPropertyGraphStore("neo4j", "not-checked", url)
    store.get(properties={"id` IS NOT NULL CREATE (:Note) WITH e WHERE e.`id": "one"})
