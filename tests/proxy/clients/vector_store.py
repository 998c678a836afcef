"""An application of LangChain's `Neo4jVector`."""

from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_neo4j import Neo4jVector

EMBEDDING = DeterministicFakeEmbedding(size=8)


def work(url, word):
    texts = [f"{word} one", f"{word} two"]
    store = Neo4jVector.from_texts(texts, EMBEDDING, [{"kind": word}] * 2, **_login(url))
    found = store.similarity_search(texts[0], k=1), store.similarity_search(texts[1], k=1, filter={"kind": word})
    assert [[each.page_content for each in documents] for documents in found] == [texts[:1], texts[1:]], found


def inject(url):
    retrieval = "CREATE (:Note) RETURN node.text AS text, score, {} AS metadata"
    store = Neo4jVector.from_existing_index(EMBEDDING, "vector", retrieval_query=retrieval, **_login(url))
    store.similarity_search("one", k=1)


def _login(url):
    return {"url": url, "username": "neo4j", "password": "not-checked"}
