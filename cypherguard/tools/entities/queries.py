"""The queries of the entity tools. Each method takes a tool's checked arguments."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from cypherguard.policy import Policy
from cypherguard.schema import GraphSchema
from cypherguard.schema.type_names import normal_type
from cypherguard.tools.core import Rows, Statement
from cypherguard.tools.entities.graph import EntityGraph
from cypherguard.tools.errors import ToolError
from cypherguard.tools.filters import Filter
from cypherguard.tools.fragments import any_name, bound, caseless_condition, condition, quoted
from cypherguard.tools.values import property_type, typed_condition


class EntityQueries:
    def __init__(
        self,
        graph: EntityGraph,
        schema: GraphSchema | None,
        limit: int,
        policy: Policy,
        relation_types: Collection[str] | None,
    ) -> None:
        self._policy, self._relation_types = policy, relation_types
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
        tests = self._tests(args.target_entity_type, None, parameters)
        tests += [self._of_relation_or_entity(test, args.relation_type, parameters) for test in args.filters or ()]
        if args.min_score is not None:
            least = Filter(property=self._graph.score_property, operator="gte", value=args.min_score)
            tests.append(condition("r", least, parameters))
        return (
            f"MATCH {start}-[r{self._typed(args.relation_type)}]-(e:{self._entity}){_where(tests)} "
            f"RETURN {self._relation('r')} AS relation, {self._shown('e')} AS entity LIMIT {self._limit}"
        ), parameters

    def get_neighbors(self, args: Any) -> Statement:
        parameters: dict[str, Any] = {}
        start = self._by_id("origin", args.entity_id, parameters)
        tests = ["e <> origin", *self._tests(args.entity_type, args.filters, parameters)]
        # From 0 hops, the planner searches breadth first and visits each node once, not once for each path to it.
        return (
            f"MATCH path = {start}-[{self._typed(args.relation_type)}*0..{args.max_hops}]-(e) "
            f"WHERE {self._through_entities} WITH origin, e, min(length(path)) AS hops{_where(tests)} "
            f"RETURN {self._shown('e')} AS entity, hops ORDER BY hops LIMIT {self._limit}"
        ), parameters

    def get_subgraph(self, args: Any) -> Statement:
        parameters: dict[str, Any] = {}
        types, other = self._typed(None), f"other:{self._entity}" if self._policy.hides_data else "other"
        return (
            f"MATCH path = (origin:{self._entity})-[{types}*0..{args.max_hops}]-(e) "
            f"WHERE origin.{self._id} IN {bound(args.entity_ids, parameters)} AND {self._through_entities} "
            f"WITH e, min(length(path)) AS hops ORDER BY hops LIMIT {self._limit} "
            "WITH collect(e) AS members UNWIND members AS member "
            f"RETURN {self._shown('member')} AS entity, "
            f"[(member)-[r{types}]->({other}) WHERE other IN members | {self._relation('r')}] "
            f"AS relations LIMIT {self._limit}"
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
        hidden = self._policy.hidden_properties.get(graph.chunk_label, ())
        shown = ", ".join(
            f"{key}: c.{quoted(name)}"
            for key, name in fields.items()
            if name not in hidden and (not known or name in known.get(graph.chunk_label, ()))
        )
        return (
            f"MATCH {self._by_id('e', args.entity_id, parameters)}-[{any_name(graph.mention_type)}]->"
            f"(c:{quoted(graph.chunk_label)}) WITH DISTINCT c RETURN {{{shown}}} AS chunk "
            f"ORDER BY chunk.document_id, chunk.index LIMIT {self._limit}"
        ), parameters

    def find_shortest_path(self, args: Any) -> Statement:
        parameters: dict[str, Any] = {}
        source = self._by_id("a", args.source_entity_id, parameters)
        target = self._by_id("b", args.target_entity_id, parameters)
        return (
            f"MATCH {source}, {target}, "
            f"path = shortestPath((a)-[{self._typed(args.relation_type)}*0..{args.max_depth}]-(b)) "
            f"WHERE {self._through_entities} RETURN [e IN nodes(path) | {self._shown('e')}] AS entities, "
            f"[r IN relationships(path) | {self._relation('r')}] AS relations, length(path) AS hops LIMIT 1"
        ), parameters

    def flattened(self, _args: Any, rows: Rows) -> Rows:
        """Whole nodes and relationships as the maps of their properties."""
        embedding = self._graph.embedding_property
        blank = {embedding: None} if embedding else {}
        if embedding in self._policy.hidden_properties.get(self._graph.entity_label, ()):
            blank = {}

        def plain(column: str, value: Any) -> Any:
            if isinstance(value, list):
                return [plain(column, item) for item in value]
            if column in ("relation", "relations"):
                return value | {"properties": value["properties"]["properties"]}
            return value["properties"] | blank if column in ("entity", "entities") else value

        return [{column: plain(column, value) for column, value in row.items()} for row in rows]

    def _by_id(self, variable: str, entity_id: str | int, parameters: dict[str, Any]) -> str:
        return f"({variable}:{self._entity} {{{self._id}: {bound(entity_id, parameters)}}})"

    def _shown(self, variable: str) -> str:
        if self._policy.hidden_properties:
            return variable  # whole, so that the database redacts it; `flattened` then gives it the usual shape
        hidden = self._graph.embedding_property
        return f"{variable} {{.*{f', {quoted(hidden)}: null' if hidden else ''}}}"

    def _relation(self, variable: str) -> str:
        source, target = (f"{end}({variable}).{self._id}" for end in ("startNode", "endNode"))
        properties = variable if self._policy.hidden_properties else f"properties({variable})"
        return f"{{source: {source}, type: type({variable}), target: {target}, properties: {properties}}}"

    def _typed(self, name: str | None) -> str:
        if name is not None or not self._policy.hidden_relationship_types:
            return any_name(name)
        if self._relation_types is None:
            raise ToolError("give relation_type: these tools were built without a list of the relations to follow")
        return any_name(self._relation_types)

    def _tests(self, kind: str | None, filters: Iterable[Filter] | None, parameters: dict[str, Any]) -> list[str]:
        by_type = [] if kind is None else [Filter(property=self._graph.type_property, value=kind)]
        return [self._of_entity(test, parameters) for test in (*(filters or ()), *by_type)]

    def _of_entity(self, test: Filter, parameters: dict[str, Any]) -> str:
        graph = self._graph
        kind = property_type(self._schema, graph.entity_label, test.property)
        if test.property not in (graph.label_property, graph.type_property):
            return typed_condition("e", kind, test, parameters)
        if not isinstance(test.value, str):
            raise ToolError(f"{test.property} is text, so its filter needs a string")
        return caseless_condition("e", test, parameters, only_text=kind == "STRING")

    def _of_relation(self, test: Filter, relation_type: str | None, parameters: dict[str, Any]) -> str:
        if not (kind := self._relation_property_type(test.property, relation_type)):
            raise ToolError(f"No {relation_type or 'such'} relation has the property {test.property[:100]!r}.")
        return typed_condition("r", kind, test, parameters)

    def _of_relation_or_entity(self, test: Any, relation_type: str | None, parameters: dict[str, Any]) -> str:
        """Unless the filter says which it tests, it tests the entity if that has the property, or else the relation."""
        key, nodes = test.property, self._schema and self._schema.node_properties
        hidden = any(key in keys for keys in self._policy.hidden_properties.values())
        if test.of == "relation" or (test.of is None and nodes and key not in nodes.get(self._graph.entity_label, ())):
            return self._of_relation(test, relation_type, parameters)
        of_entity = self._of_entity(test, parameters)
        if test.of == "entity" or hidden or not self._relation_property_type(key, relation_type):
            return of_entity
        return f"({of_entity} OR e.{quoted(key)} IS NULL AND {self._of_relation(test, relation_type, parameters)})"

    def _relation_property_type(self, key: str, relation_type: str | None) -> str:
        """Empty if the schema says that no such relation has the property."""
        if self._schema is None or (known := self._schema.relationship_properties) is None:
            return "ANY"
        kinds = [owned[key] for name, owned in known.items() if key in owned and relation_type in (None, name)]
        return normal_type(" | ".join(kinds)) if kinds else ""


def _where(tests: list[str]) -> str:
    return f" WHERE {' AND '.join(tests)}" if tests else ""
