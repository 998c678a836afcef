"""Build queries from models and values: `Query`, `Traversal` and `BulkOps`."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

from cypherguard.errors import UsageError
from cypherguard.gate import validate
from cypherguard.policy import Policy
from cypherguard.schema import NodeModel, RelationshipModel
from cypherguard.schema.models import label_of, stored_properties
from cypherguard.tools.arguments import validated
from cypherguard.tools.core import Statement
from cypherguard.tools.errors import ToolError
from cypherguard.tools.filters import Filter
from cypherguard.tools.fragments import any_name, bound, condition, quoted, whole

Label = type[NodeModel] | str
Types = type[RelationshipModel] | str | Collection[str] | None
Test = Filter | Mapping[str, Any]

_ARROWS = {"out": "-{}->", "in": "<-{}-", "both": "-{}-"}
# Limits are for the policy of whoever runs the query to judge.
_ANY_READ = Policy(require_limit=False, max_limit=sys.maxsize, functions={"*"})


def _node(variable: str, model: Label, properties: Mapping[str, Any] | None, parameters: dict[str, Any]) -> str:
    entries = ", ".join(f"{quoted(key)}: {bound(value, parameters)}" for key, value in (properties or {}).items())
    return f"({quoted(variable)}:{quoted(label_of(model))}{f' {{{entries}}}' if entries else ''})"


def _types(given: Types) -> str:
    return any_name(given.__rel_type__ if isinstance(given, type) else given)


class Query:
    """A read, built one call at a time.

    Labels, property maps and filters are safe for any input. A string given to `where`, `return_` or `order_by` is
    your own Cypher: never put a user's text in one.
    """

    def __init__(self) -> None:
        self._matches: list[tuple[str, list[str]]] = []
        self._variable = ""
        self._items: tuple[str, ...] = ()
        self._distinct = False
        self._order: tuple[str, ...] = ()
        self._paging: dict[str, int | None] = {"SKIP": None, "LIMIT": None}
        self._parameters: dict[str, Any] = {}

    def match(self, model: Label, var: str = "n", props: Mapping[str, Any] | None = None) -> Query:
        """Match the nodes of a model or label that have these property values."""
        self._matches.append((_node(var, model, props, self._parameters), []))
        self._variable = quoted(var)
        return self

    def where(self, test: str | Test | Iterable[Test], /, **parameters: Any) -> Query:
        """Add conditions to the last match: filters on its node, or a Cypher predicate and its parameters."""
        if not self._matches:
            raise UsageError("where() must follow match()")
        if taken := parameters.keys() & self._parameters.keys():
            raise UsageError(f"the parameter {min(taken)} is already in use")
        self._parameters |= parameters
        conditions = self._matches[-1][1]
        if isinstance(test, str):
            conditions.append(f"({test})")
        else:
            tests = [test] if isinstance(test, Filter | Mapping) else test
            conditions += [condition(self._variable, validated(Filter, one), self._parameters) for one in tests]
        return self

    def return_(self, *items: str, distinct: bool = False) -> Query:
        self._items, self._distinct = items, distinct
        return self

    def order_by(self, *items: str) -> Query:
        self._order += items
        return self

    def skip(self, count: int) -> Query:
        self._paging["SKIP"] = whole("skip", count)
        return self

    def limit(self, count: int) -> Query:
        self._paging["LIMIT"] = whole("limit", count)
        return self

    def build(self) -> Statement:
        """`(cypher, params)`. Raises `QueryRejected` unless the text is a well-formed read."""
        if not self._items:
            raise UsageError("a query needs return_() with at least one item")
        parts = [f"MATCH {node}" + (f" WHERE {' AND '.join(tests)}" if tests else "") for node, tests in self._matches]
        parts.append(f"RETURN {'DISTINCT ' * self._distinct}{', '.join(self._items)}")
        if self._order:
            parts.append(f"ORDER BY {', '.join(self._order)}")
        parts += [f"{word} {count}" for word, count in self._paging.items() if count is not None]
        cypher = " ".join(parts)
        validate(cypher, policy=_ANY_READ, parameters=self._parameters).raise_for_errors()
        return cypher, dict(self._parameters)


class Traversal:
    """Bounded walks from nodes that a map of property values picks out."""

    @staticmethod
    def neighbors(
        model: Label,
        *,
        match_props: Mapping[str, Any] | None = None,
        rel_type: Types = None,
        neighbor_labels: Collection[str] | None = None,
        direction: Literal["out", "in", "both"] = "both",
        limit: int = 25,
    ) -> Statement:
        """A row of `n`, `r`, `direction` and `neighbor` for each relationship of the matching nodes."""
        if direction not in _ARROWS:
            raise ToolError(f"direction must be out, in or both, not {direction!r}")
        parameters: dict[str, Any] = {}
        hop = _ARROWS[direction].format(f"[r{_types(rel_type)}]")
        return (
            f"MATCH {_node('n', model, match_props, parameters)}{hop}(neighbor{any_name(neighbor_labels)}) "
            "RETURN n, r, CASE WHEN startNode(r) = n THEN 'out' ELSE 'in' END AS direction, neighbor "
            f"LIMIT {whole('limit', limit)}"
        ), parameters

    @staticmethod
    def shortest_path(
        src: Label,
        tgt: Label,
        src_props: Mapping[str, Any],
        tgt_props: Mapping[str, Any],
        *,
        max_depth: int = 5,
        rel_type: Types = None,
        via_labels: Collection[str] | None = None,
    ) -> Statement:
        """One row of `path` and `hops` for the shortest path in any direction, or none within `max_depth`."""
        if not src_props or not tgt_props:
            raise ToolError("both ends need at least one property to match: an empty map matches every node")
        parameters: dict[str, Any] = {}
        ends = f"{_node('a', src, src_props, parameters)}, {_node('b', tgt, tgt_props, parameters)}"
        # From 0, because the server raises an error if a path of at least one hop has the same node at both ends.
        hop = f"[{_types(rel_type)}*0..{whole('max_depth', max_depth, 1)}]"
        via = "" if via_labels is None else f"WHERE all(step IN nodes(path) WHERE step{any_name(via_labels)}) "
        return (
            f"MATCH {ends}, path = shortestPath((a)-{hop}-(b)) {via}"
            "RETURN path, length(path) AS hops ORDER BY hops LIMIT 1"
        ), parameters


class BulkOps:
    """Writes of many items in one statement."""

    @staticmethod
    def bulk_create_nodes(model: type[NodeModel], items: Iterable[Mapping[str, Any] | NodeModel]) -> Statement:
        """Create a node for each item, once all have been checked against the model. Returns the count, `created`."""
        rows = [stored_properties(validated(model, item, f"items[{at}]")) for at, item in enumerate(items)]
        cypher = f"UNWIND $items AS item CREATE (n:{quoted(label_of(model))}) SET n = item RETURN count(n) AS created"
        return cypher, {"items": rows}
