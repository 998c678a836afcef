"""An application of neo4j-graphrag's hybrid retrievers."""

import neo4j
from neo4j_graphrag.indexes import create_fulltext_index, create_vector_index
from neo4j_graphrag.retrievers import HybridCypherRetriever, HybridRetriever

VECTOR = [1.0, 0.5, 0.0]


def work(url, word):
    with neo4j.GraphDatabase.driver(url, auth=("neo4j", "not-checked")) as driver:
        create_vector_index(driver, "meanings", "Passage", "embedding", 3, "cosine")
        create_fulltext_index(driver, "words", "Passage", ["text"])
        driver.execute_query("CALL db.awaitIndexes()")
        driver.execute_query("CREATE (:Passage {text: $word, embedding: $vector})", word=word, vector=VECTOR)
        found = HybridRetriever(driver, "meanings", "words").search(query_text=word, query_vector=VECTOR, top_k=5)
        assert any(word in item.content for item in found.items), found


def inject(url):
    with neo4j.GraphDatabase.driver(url, auth=("neo4j", "not-checked")) as driver:
        retriever = HybridCypherRetriever(driver, "meanings", "words", "CREATE (:Note) RETURN node.text")
        retriever.search(query_text="one", query_vector=VECTOR)
