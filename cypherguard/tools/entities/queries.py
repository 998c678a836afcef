"""The queries of the entity tools. Each method takes a tool's checked arguments."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from cypherguard.schema import GraphSchema
from cypherguard.tools.core import Statement
from cypherguard.tools.entities.graph import EntityGraph
from cypherguard.tools.errors import ToolError
from cypherguard.tools.filters import Filter
from cypherguard.tools.fragments import bound, caseless_condition, condition, quoted
from cypherguard.tools.values import typed_filter


class EntityQueries:
    def __init__(self, graph: EntityGraph, schema: GraphSchema | None, limit: int) -> None:
        self._graph, self._schema, self._limit = graph, schema, limit
        self._entity, self._id = quoted(graph.entity_label), quoted(graph.id_property)
        # Without this, two entities would be neighbours because one chunk mentions both.
        self._through_entities = f"all(step IN nodes(path) WHERE step:{self._entity})"

    def search_entity(self, args: Any) -> Statement:
        parameters: dict[str, Any] = {}
        named = Filter(property=self._graph.label_property, value=args.label)
        where = _where(self._tests(args.entity_type, [named], parameters))
        return f"MATCH (e:{self._entity}){where} RETURN {self._shown('e')} AS entity LIMIT {self._limit}", parameters

    def list_entities(self, args: Any) -> Statement:
        parameters: dict[str, Any] = {}
        where = _where(self._tests(args.entity_type, args.filters, parameters))
        return f"MATCH (e:{self._entity}){where} RETURN {self._shown('e')} AS entity LIMIT {args.limit}", parameters

    def get_entity_relations(self, args: Any) -> Statement:
        parameters: dict[str, Any] = {}
        start = self._by_id("origin", args.entity_id, parameters)
        tests = self._tests(args.target_entity_type, args.filters, parameters)
        if args.min_score is not None:
            least = Filter(property=self._graph.score_property, operator="gte", value=args.min_score)
            tests.append(condition("r", least, parameters))
        return (
            f"MATCH {start}-[r{_typed(args.relation_type)}]-(e:{self._entity}){_where(tests)} "
            f"RETURN {self._relation('r')} AS relation, {self._shown('e')} AS entity LIMIT {self._limit}"
        ), parameters

    def get_neighbors(self, args: Any) -> Statement:
        parameters: dict[str, Any] = {}
        start = self._by_id("origin", args.entity_id, parameters)
        tests = ["e <> origin", *self._tests(args.entity_type, args.filters, parameters)]
        # From 0 hops, the planner searches breadth first and visits each node once, not once for each path to it.
        return (
            f"MATCH path = {start}-[{_typed(args.relation_type)}*0..{args.max_hops}]-(e) "
            f"WHERE {self._through_entities} WITH origin, e, min(length(path)) AS hops{_where(tests)} "
            f"RETURN {self._shown('e')} AS entity, hops ORDER BY hops LIMIT {self._limit}"
        ), parameters

    def get_subgraph(self, args: Any) -> Statement:
        parameters: dict[str, Any] = {}
        return (
            f"MATCH path = (origin:{self._entity})-[*0..{args.max_hops}]-(e) "
            f"WHERE origin.{self._id} IN {bound(args.entity_ids, parameters)} AND {self._through_entities} "
            f"WITH e, min(length(path)) AS hops ORDER BY hops LIMIT {self._limit} "
            "WITH collect(e) AS members UNWIND members AS member "
            f"RETURN {self._shown('member')} AS entity, "
            f"[(member)-[r]->(other) WHERE other IN members | {self._relation('r')}] AS relations LIMIT {self._limit}"
        ), parameters

    def get_chunks_for_entity(self, args: Any) -> Statement:
        parameters: dict[str, Any] = {}
        graph = self._graph
        fields = {
            "id": graph.chunk_id_property,
            "text": graph.text_property,
            "document_id": graph.document_property,
            "index": graph.index_property,
        }
        known = self._schema and self._schema.node_properties
        shown = ", ".join(
            f"{key}: c.{quoted(name)}"
            for key, name in fields.items()
            if not known or name in known.get(graph.chunk_label, ())
        )
        return (
            f"MATCH {self._by_id('e', args.entity_id, parameters)}-[{_typed(graph.mention_type)}]->"
            f"(c:{quoted(graph.chunk_label)}) WITH DISTINCT c RETURN {{{shown}}} AS chunk "
            f"ORDER BY chunk.document_id, chunk.index LIMIT {self._limit}"
        ), parameters

    def find_shortest_path(self, args: Any) -> Statement:
        parameters: dict[str, Any] = {}
        source = self._by_id("a", args.source_entity_id, parameters)
        target = self._by_id("b", args.target_entity_id, parameters)
        return (
            f"MATCH {source}, {target}, "
            f"path = shortestPath((a)-[{_typed(args.relation_type)}*0..{args.max_depth}]-(b)) "
            f"WHERE {self._through_entities} RETURN [e IN nodes(path) | {self._shown('e')}] AS entities, "
            f"[r IN relationships(path) | {self._relation('r')}] AS relations, length(path) AS hops LIMIT 1"
        ), parameters

    def _by_id(self, variable: str, entity_id: str | int, parameters: dict[str, Any]) -> str:
        return f"({variable}:{self._entity} {{{self._id}: {bound(entity_id, parameters)}}})"

    def _shown(self, variable: str) -> str:
        hidden = self._graph.embedding_property
        return f"{variable} {{.*{f', {quoted(hidden)}: null' if hidden else ''}}}"

    def _relation(self, variable: str) -> str:
        source, target = (f"{end}({variable}).{self._id}" for end in ("startNode", "endNode"))
        return f"{{source: {source}, type: type({variable}), target: {target}, properties: properties({variable})}}"

    def _tests(self, kind: str | None, filters: Iterable[Filter] | None, parameters: dict[str, Any]) -> list[str]:
        graph, tests = self._graph, []
        by_type = [] if kind is None else [Filter(property=graph.type_property, value=kind)]
        for test in (*(filters or ()), *by_type):
            if test.property not in (graph.label_property, graph.type_property):
                tests.append(condition("e", typed_filter(self._schema, graph.entity_label, test), parameters))
            elif isinstance(test.value, str):
                tests.append(caseless_condition("e", test, parameters))
            else:
                raise ToolError(f"{test.property} is text, so its filter needs a string")
        return tests


def _typed(name: str | None) -> str:
    return "" if name is None else f":{quoted(name)}"


def _where(tests: list[str]) -> str:
    return f" WHERE {' AND '.join(tests)}" if tests else ""
