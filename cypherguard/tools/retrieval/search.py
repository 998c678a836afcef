"""`search_context`: candidates from the indexes and from a neighbourhood, fused and then reranked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cypherguard.database import QueryFailed
from cypherguard.tools.errors import ToolError
from cypherguard.tools.fragments import quoted
from cypherguard.tools.retrieval.graph import SearchScope, fulltext_indexes, vector_indexes
from cypherguard.tools.retrieval.indexes import Index, IndexNames
from cypherguard.tools.retrieval.listing import Kind, Listing, Ref
from cypherguard.tools.retrieval.reader import Item, Reader, either

Embedder = Callable[[str], Iterable[float]]
Reranker = Callable[[str, Sequence[str]], Iterable[float]]

CANDIDATES = 40  # from each source
_RERANKED = 60
# A vector index picks its nearest before any filter, the graph id included, so it is asked for many more.
_NEAREST = 1000
_FUSION_OFFSET = 60  # the usual constant of reciprocal rank fusion
_KINDS: dict[SearchScope, Kind] = {"edges": "e", "nodes": "n", "episodes": "p"}
_LUCENE_SYNTAX = frozenset('+-&|!(){}[]^"~*?:\\/<>=')


@dataclass(frozen=True)
class Question:
    query: str
    scope: SearchScope
    node_labels: Sequence[str]
    edge_types: Sequence[str]
    metadata: Mapping[str, str]
    near: Sequence[Ref]
    limit: int


@dataclass(frozen=True)
class Search:
    reader: Reader
    indexes: IndexNames
    embedder: Embedder | None
    reranker: Reranker | None

    def __call__(self, asked: Question) -> Listing:
        if asked.scope == "episodes" and asked.edge_types:
            raise ToolError("Episodes have no edge types: leave out edge_types.")
        if asked.scope == "episodes" and asked.node_labels and not self.reader.mentions:
            raise ToolError("Episodes cannot be filtered by node_labels here: leave it out.")
        try:
            rankings = [self._by_words(asked), self._by_meaning(asked), self._by_nearness(asked)]
        except QueryFailed:
            self.indexes.forget()  # one may have been dropped or renamed
            raise
        items = _fused(rankings)[:_RERANKED]
        if self.reranker and items:
            scores = list(self.reranker(asked.query, [item.text for item in items]))
            items = [item for _, item in sorted(zip(scores, items, strict=True), key=lambda pair: -pair[0])]
        return Listing([item.line for item in items[: asked.limit]], ranked=True)

    def _by_words(self, asked: Question) -> list[Item]:
        indexes = fulltext_indexes(self.reader.graph, asked.scope, self.reader.db.policy)
        source = _index_call("fulltext", asked.scope, "$index, $words")
        return self._best(asked, indexes, source, {"words": _as_words(asked.query)})

    def _by_meaning(self, asked: Question) -> list[Item]:
        if self.embedder is None:
            return []
        indexes = vector_indexes(self.reader.graph, asked.scope, self.reader.db.policy)
        if narrowed := {"edges": asked.edge_types, "nodes": asked.node_labels}.get(asked.scope):
            indexes = [index for index in indexes if not index.owners.isdisjoint(narrowed)]
        source = _index_call("vector", asked.scope, f"$index, {_NEAREST}, $vector")
        return self._best(asked, indexes, source, {"vector": [float(part) for part in self.embedder(asked.query)]})

    def _best(self, asked: Question, indexes: list[Index], source: str, parameters: dict[str, Any]) -> list[Item]:
        found = [
            pair
            for index in indexes
            for pair in self._matches(asked, source, parameters | {"index": self.indexes[index]})
        ]
        return list({item.ref: item for _, item in sorted(found, key=lambda pair: -pair[0])}.values())[:CANDIDATES]

    def _by_nearness(self, asked: Question) -> list[Item]:
        """What lies within two steps of the handles, nearest first."""
        if not asked.near:
            return []
        reader, steps = self.reader, dict.fromkeys(self._nodes_of(asked.near), 0)
        for step in range(1, 3 if asked.scope == "nodes" else 2):
            frontier = [node for node, distance in steps.items() if distance == step - 1]
            hop = f"(n:{reader.labels})-[:{reader.types}]-(m:{reader.labels})"
            for node in self._ids(f"{hop} WHERE elementId(n) IN $ids", frontier):
                steps.setdefault(node, step)
        if asked.scope == "episodes" and not reader.mentions:
            return []
        reach = {
            "nodes": "",
            "edges": f"-[x:{reader.types}]-(:{reader.labels})",
            "episodes": f"<-[:{reader.mentions}]-(x:{reader.episodes})",
        }[asked.scope]
        start = "n" if reach else "x"
        source = (
            f"UNWIND $reached AS at MATCH ({start}:{reader.labels}){reach} WHERE elementId({start}) = at.id "
            "WITH x, -min(at.steps) AS score"
        )
        parameters = {"reached": [{"id": node, "steps": distance} for node, distance in steps.items()]}
        return [item for _, item in self._matches(asked, source, parameters)] if steps else []

    def _nodes_of(self, refs: Sequence[Ref]) -> list[str]:
        reader = self.reader
        ids = {kind: [ref.element_id for ref in refs if ref.kind == kind] for kind in "nep"}
        ends = f"(:{reader.labels})-[r:{reader.types}]-(m:{reader.labels}) WHERE elementId(r) IN $ids"
        mentioned = f"(p:{reader.episodes})-[:{reader.mentions}]->(m:{reader.labels}) WHERE elementId(p) IN $ids"
        return [*ids["n"], *self._ids(ends, ids["e"]), *self._ids(mentioned, ids["p"] if reader.mentions else [])]

    def _ids(self, match: str, ids: list[str]) -> list[str]:
        if not ids:
            return []
        rows, _ = self.reader.rows(f"MATCH {match} RETURN DISTINCT elementId(m) AS id", {"ids": ids}, CANDIDATES)
        return [row["id"] for row in rows]

    def _matches(self, asked: Question, source: str, parameters: dict[str, Any]) -> list[tuple[float, Item]]:
        """The best of what `source` gives as `x` and `score` that passes the filters."""
        reader, kind = self.reader, _KINDS[asked.scope]
        labels, types = either(asked.node_labels), either(asked.edge_types)
        filters = {f"metadata{at}": value for at, value in enumerate(asked.metadata.values())}
        episode = "x" if kind == "p" else "p"
        tests = [
            f"any(v IN [] + {episode}.{quoted(key)} WHERE toLower(toStringOrNull(v)) = toLower($metadata{at}))"
            for at, key in enumerate(asked.metadata)
        ]
        if tests and kind != "p":
            mentions = f"-[:{reader.mentions}]-"
            link = (
                f"(a)<{mentions}(p:{reader.episodes}){mentions}>(b)"
                if kind == "e"
                else f"(x)<{mentions}(p:{reader.episodes})"
            )
            tests = [f"EXISTS {{ MATCH {link} WHERE {' AND '.join(tests)} }}"]
        if kind == "e":
            match = f"(a:{reader.labels})-[x:{types or reader.types}]->(b:{reader.labels})"
            tests += [f"(a:{labels} OR b:{labels})"] if labels else []
        elif kind == "n":
            match = f"(x:{labels or reader.labels})"
            if types:
                tests.append(f"EXISTS {{ MATCH (x)-[:{types}]-(:{reader.labels}) }}")
        else:
            match = f"(x:{reader.episodes})"
            if labels:
                tests.append(f"EXISTS {{ MATCH (x)-[:{reader.mentions}]->(:{labels}) }}")
        where = f" WHERE {' AND '.join(tests)}" if tests else ""
        cypher = f"{source} MATCH {match}{where} RETURN {reader.columns(kind)}, score ORDER BY score DESC, text, id"
        rows, _ = reader.rows(cypher, parameters | filters, CANDIDATES)
        return [(row["score"], reader.item(kind, row)) for row in rows]


def _index_call(kind: str, scope: SearchScope, arguments: str) -> str:
    what, column = ("Relationships", "relationship") if scope == "edges" else ("Nodes", "node")
    return f"CALL db.index.{kind}.query{what}({arguments}) YIELD {column} AS x, score"


def _as_words(query: str) -> str:
    """A Lucene query for any of the words. Nothing in them is an operator, a wildcard or the name of a field."""
    words = (word.lower() if word in ("AND", "OR", "NOT") else word for word in query.split())
    return " ".join("".join("\\" * (letter in _LUCENE_SYNTAX) + letter for letter in word) for word in words)


def _fused(rankings: list[list[Item]]) -> list[Item]:
    scores: dict[Ref, float] = defaultdict(float)
    items = {item.ref: item for ranking in rankings for item in ranking}
    for ranking in rankings:
        for rank, item in enumerate(ranking):
            scores[item.ref] += 1 / (_FUSION_OFFSET + rank)
    return sorted(items.values(), key=lambda item: -scores[item.ref])
