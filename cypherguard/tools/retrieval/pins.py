"""The graph id and the security filters, held for nodes and relationships in every query of a toolset.

A database's scope tests nodes. `PinnedDatabase` also adds a test to each relationship pattern of a query, and the gate
then judges the new text like any other.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from cypherguard.analysis import catalog
from cypherguard.database import Neo4jDatabase, QueryResult
from cypherguard.policy import Scope
from cypherguard.policy.scope import Tenant
from cypherguard.schema import GraphSchema, SchemaText
from cypherguard.syntax import CypherSyntaxError, parse, transform, walk
from cypherguard.syntax import nodes as n
from cypherguard.tools.errors import ToolError

_PREFIX = "_pin"  # of the variables and parameters that are added


class Pin(NamedTuple):
    """A value that a property must have. With `inherited`, a relationship may lack it and go by its two nodes."""

    key: str
    value: Tenant
    inherited: bool = False


class PinnedDatabase(Neo4jDatabase):
    """A view of `db` in which a node or relationship that fails one of `pins` does not exist."""

    def __init__(self, db: Neo4jDatabase, pins: Iterable[Pin]) -> None:
        self.pins: tuple[Pin, ...] = (*pins, *(db.pins if isinstance(db, PinnedDatabase) else ()))
        for pin in self.pins:
            db = db.scoped_to(Scope(pin.key), pin.value)
        vars(self).update(vars(db.with_options()), pins=self.pins)  # a view, as copy.copy would make one

    def fetch(
        self,
        cypher: str,
        params: Mapping[str, Any] | None = None,
        *,
        truncate: bool = False,
        tenant: Tenant | None = None,
    ) -> QueryResult:
        if not self.pins or isinstance(cypher, SchemaText):
            return super().fetch(cypher, params, truncate=truncate, tenant=tenant)
        try:
            text, added = _pinned(cypher, self.pins)
        except CypherSyntaxError:
            self.check(cypher, params).raise_for_errors()
            raise
        values = {**(params or {}), **{f"{_PREFIX}{at}": pin.value for at, pin in enumerate(self.pins)}}
        view = self.with_options(schema=self._schema_with_pins())
        result = Neo4jDatabase.fetch(view, text, values, truncate=truncate, tenant=tenant)
        columns = tuple(name for name in result.columns if name not in added)  # RETURN * takes them in
        return replace(result, columns=columns, rows=[{name: row[name] for name in columns} for row in result.rows])

    def _schema_with_pins(self) -> GraphSchema | None:
        if self.pipeline.schema == "live":
            self.load_schema()
        schema = self.pipeline.known_schema(self.target)
        return schema and _with_keys(schema, tuple(pin.key for pin in self.pins))


@lru_cache(maxsize=16)
def _with_keys(schema: GraphSchema, keys: tuple[str, ...]) -> GraphSchema:
    """The gate must not refuse the added tests because no relationship of some type has the property yet."""
    known = schema.relationship_properties
    return schema.replace(
        relationship_properties=known and {name: {**dict.fromkeys(keys, "ANY"), **known[name]} for name in known}
    )


@lru_cache(maxsize=256)
def _pinned(cypher: str, pins: tuple[Pin, ...]) -> tuple[str, frozenset[str]]:
    """The text with the tests, and the names of the variables that it adds."""
    tree = parse(cypher)
    rewrite = _Rewrite(cypher, tree, pins)
    changed = transform(tree, rewrite.changed)
    return cypher if changed == tree else changed.to_cypher(), frozenset(rewrite.added)


class _Rewrite:
    def __init__(self, text: str, tree: n.Statement, pins: tuple[Pin, ...]) -> None:
        self.added: list[str] = []
        self._text, self._pins = text, pins
        self._expressions: dict[str, n.Node] = {}
        nodes = walk(tree)
        self._taken = {node.name for node in nodes if isinstance(node, n.Variable)}
        self._groups_by_star = any(
            isinstance(node, n.Projection) and node.star and (node.distinct or _may_aggregate(node)) for node in nodes
        )

    def changed(self, node: n.Node) -> n.Node:
        match node:
            case n.Match():
                tests: list[n.Expression] = []
                patterns = tuple(self._pattern(pattern, tests) for pattern in node.patterns)
                return node.replace(patterns=patterns, where=_all_of(tests, node.where))
            case n.PatternExpression() | n.PatternComprehension() | n.SubqueryExpression():
                # Equal expressions must get the same variables, or ORDER BY would no longer name a grouping key.
                return self._expressions.setdefault(self._source(node), self._expression(node))
            case n.FunctionCall((name,), (n.SubqueryExpression("EXISTS") as test,)) if name.lower() == "exists":
                return test
            case n.Return():
                return node.replace(items=tuple(map(self._named, node.items)))
            case n.ProcedureCall() if node.name[-1].lower() == "queryrelationships":
                return self._index_search(node)
        return node

    def _pattern(self, pattern: n.Pattern, after: list[n.Expression], selected: bool = False) -> n.Pattern:
        """`after` receives the tests that belong in the WHERE that follows the pattern."""
        selected |= pattern.selector is not None
        elements = []
        for element in pattern.elements:
            if isinstance(element, n.ParenthesizedPath):
                inside: list[n.Expression] = []
                inner = self._pattern(element.pattern, inside, selected)
                element = element.replace(pattern=inner, where=_all_of(inside, element.where))
            elif isinstance(element, n.RelationshipPattern):
                if selected and element.length:  # a WHERE after the selector would come too late
                    raise ToolError("After a path selector, write a quantifier such as -[:R]->{1,3}, not -[:R*1..3]->.")
                variable = element.variable or self._stands_for_a_relationship()
                element = element.replace(variable=variable)
                if element.length:
                    step = self._variable()
                    after.append(n.ListPredicate("all", step, variable, _all_of(self._tests(step))))
                elif pattern.shortest:
                    after += self._tests(variable)
                else:
                    element = element.replace(where=_all_of(self._tests(variable), element.where))
            elements.append(element)
        return pattern.replace(elements=tuple(elements))

    def _expression(self, node: n.PatternExpression | n.PatternComprehension | n.SubqueryExpression) -> n.Node:
        if isinstance(node, n.SubqueryExpression):
            return node
        tests: list[n.Expression] = []
        pattern = self._pattern(node.pattern, tests)
        if isinstance(node, n.PatternComprehension):
            return node.replace(pattern=pattern, where=_all_of(tests, node.where))
        if not pattern.shortest:  # a bare pattern cannot introduce a variable
            return n.SubqueryExpression("EXISTS", n.SingleQuery((n.Match((pattern,), _all_of(tests)),)))
        path = self._variable()
        clauses = n.Match((pattern.replace(variable=path),), _all_of(tests)), n.Return((n.ProjectionItem(path),))
        paths = n.SubqueryExpression("COLLECT", n.SingleQuery(clauses))
        return n.FunctionCall(("head",), (paths,)) if pattern.shortest == "shortestPath" else paths

    def _index_search(self, call: n.ProcedureCall) -> n.ProcedureCall:
        yields = call.yields or n.Yield()
        items = yields.items or (n.YieldItem("relationship"), n.YieldItem("score"))
        found = [item.alias or n.Variable(item.column) for item in items if item.column == "relationship"]
        if not found:
            found = [self._stands_for_a_relationship()]
            items = (*items, n.YieldItem("relationship", found[0]))
        return call.replace(yields=yields.replace(items=items, where=_all_of(self._tests(found[0]), yields.where)))

    def _named(self, item: n.ProjectionItem) -> n.ProjectionItem:
        """The server names a column by its text, which printing the tree may change."""
        if item.alias or isinstance(item.expression, n.Variable):
            return item
        if isinstance(item.expression, n.MapProjection):
            return item.replace(alias=item.expression.subject)
        return item.replace(alias=n.Variable(self._source(item)))

    def _tests(self, relationship: n.Variable) -> list[n.Expression]:
        tests: list[n.Expression] = []
        for at, pin in enumerate(self._pins):
            own: n.Expression = n.Property(relationship, pin.key)
            wanted = n.Parameter(f"{_PREFIX}{at}")
            own = n.FunctionCall(("coalesce",), (own, wanted)) if pin.inherited else own
            tests.append(n.Comparison((own, wanted), ("=",)))
        return tests

    def _stands_for_a_relationship(self) -> n.Variable:
        if self._groups_by_star:
            raise ToolError("In a query that groups or removes duplicates, name the variables in place of *.")
        return self._variable()

    def _variable(self) -> n.Variable:
        name = f"{_PREFIX}{len(self.added)}"
        while name in self._taken:
            name += "_"
        self.added.append(name)
        return n.Variable(name)

    def _source(self, node: n.Node) -> str:
        return self._text[node.start : node.end]


def _may_aggregate(clause: n.Projection) -> bool:
    parts = [node for item in clause.items for node in walk(item, n.SubqueryExpression)]
    names = (".".join(node.name) for node in parts if isinstance(node, n.FunctionCall))
    functions = (catalog.function(name, 25) or catalog.function(name, 5) for name in names)
    return any(isinstance(node, n.CountStar) for node in parts) or any(not f or f.aggregating for f in functions)


def _all_of(tests: list[n.Expression], rest: n.Expression | None = None) -> n.Expression | None:
    parts = (*tests, *([rest] if rest else ()))
    return n.Logical("AND", parts) if len(parts) > 1 else next(iter(parts), None)
