"""The grain of the rows: which nodes and relationships make up one row, how they join, and which may be null.

It serves warnings, so it keeps only what it is sure of, and starts afresh where a query grows too wide.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from cypherguard.analysis.budget import Budget
from cypherguard.analysis.dataflow import Dataflow, subquery
from cypherguard.analysis.entities import Entity, Link, PatternGraph, selects
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.predicates import conjuncts, tests_of
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

# One component of a row: the entity that first matched a node or a relationship, or the id of what else adds rows.
Part = Entity | int
NO_PARTS: frozenset[Any] = frozenset()

_WIDEST = 60
_NULL_IF_ALL_ARE = ("min", "max", "avg")
_KEEP_NULL = ("tofloat", "tointeger", "date", "datetime", "localdatetime", "round", "abs", "size", "tolower")


class Value(NamedTuple):
    """`parts` are those that the value is computed from, and `part` the one that it is, if any."""

    parts: frozenset[Part] = NO_PARTS
    part: Part | None = None
    optional: n.Match | None = None  # the OPTIONAL MATCH that leaves it null, or as a collected list empty
    is_matched: bool = False  # never null
    stored: n.Property | None = None  # it is null if this property is missing
    is_positive: bool = False  # a count of at least 1


class Hop(NamedTuple):
    """`between` is the relationship, or the whole of a path that repeats."""

    link: Link
    left: Part
    between: Part
    right: Part
    is_shortest: bool


class Rows(NamedTuple):
    parts: tuple[Part, ...] = ()
    hops: tuple[Hop, ...] = ()
    ties: tuple[frozenset[Part], ...] = ()  # parts that go together in some other way, such as by a condition
    pinned: tuple[tuple[Part, n.Node | None], ...] = ()  # equal to a constant, in this property if it is known
    filtered: frozenset[Part] = NO_PARTS
    tested: frozenset[tuple[Part, str]] = NO_PARTS  # the properties that a condition reads
    optional: tuple[n.Match, ...] = ()  # those whose unmatched rows are still there
    unwound: tuple[n.Unwind, ...] = ()

    def is_optional(self, value: Value) -> bool:
        return any(clause is value.optional for clause in self.optional)


class Grain(Dataflow[Value, Rows]):
    unknown = Value()
    rows = Rows()

    def __init__(self, facts: Facts, budget: Budget) -> None:
        super().__init__(facts, budget)
        self.before: dict[int, Rows] = {}  # each clause
        self.sorted: dict[int, Rows] = {}  # the rows that each ORDER BY sorts
        self.conditions: dict[int, Rows] = {}  # the rows that each part of a WHERE judges
        self.parts: dict[Entity, Part] = {}
        self.has_written = False
        self._seen: dict[int, Value] = {}

    def value(self, node: n.Node) -> Value:
        return self._seen.get(id(node), self.unknown)

    def visit(self, node: n.Node) -> Value:
        if isinstance(node, n.Clause):
            self.before[id(node)] = self.rows
            self.has_written |= node.effect == "write"
        value = self._seen[id(node)] = super().visit(node) or self.unknown
        return value

    def unhandled(self, node: n.Node) -> Value:
        parts = NO_PARTS.union(*[each.parts for each in self.descend(node)])
        if type(node) is n.ProcedureCall:
            for item in node.yields.items if node.yields else ():
                self.assign(item, Value(frozenset({id(node)})))
            self._add_unknown(id(node))
        return Value(parts)

    def result(self, node: n.Expression, item: Value, source: Value) -> Value:
        """What a loop or a subquery reads is not followed, so it may be any part of the row."""
        return Value(frozenset(self.rows.parts))

    def rows_into(self, owner: n.Node, source: Value) -> Rows:
        """A body runs for one row at a time, which holds its parts fixed."""
        return Rows(
            self.rows.parts, pinned=tuple((part, None) for part in self.rows.parts), filtered=frozenset(self.rows.parts)
        )

    def rows_out_of(self, owner: n.Node, ends: Sequence[Rows]) -> Rows:
        return Rows() if isinstance(owner, n.Query) else self.rows

    def rows_after(self, clause: n.Clause) -> Rows:
        self.budget.spend(len(self.rows.parts))
        is_wide = max(len(self.rows.parts), len(self.rows.hops), len(self.rows.tested)) > _WIDEST
        return Rows() if is_wide else self.rows

    def patterns(self, owner: n.Node, graph: PatternGraph) -> None:
        optional = owner if isinstance(owner, n.Match) and owner.optional else None
        rows, new, own = self.rows, {}, {entity: definition for definition, entity in graph.singles.items()}
        if len(graph.elements) > _WIDEST:
            self.rows = Rows()
            return
        for _, entity in graph.elements:
            definition = own.get(entity)
            if definition is None or definition.is_inside(owner):
                new[entity] = self.parts[entity] = entity
                if definition:
                    self.values[definition] = Value(frozenset({entity}), entity, optional, not optional)
            else:
                bound = self.values.get(definition, self.unknown)
                self.parts[entity] = bound.part or next(iter(bound.parts), id(definition))
                if not optional and bound.optional:
                    rows = rows._replace(optional=tuple(each for each in rows.optional if each is not bound.optional))
        for definition in (*graph.lists, *graph.paths):
            self.values[definition] = Value(
                frozenset(self.parts[entity] for _, entity in graph.elements), optional=optional
            )
        shortest = any(pattern.shortest or selects(pattern) for pattern in graph.patterns)
        hops = [
            Hop(link, self.parts[link.left], self.parts[link.steps[0].relationship], self.parts[link.right], shortest)
            for link in graph.links
            if type(link.syntax) is n.RelationshipPattern
        ]
        is_opaque = graph.parenthesized or not isinstance(owner, n.Match) or owner.search
        ties = (frozenset((*rows.parts, *new)),) if is_opaque else ()
        added = (optional,) if optional else ()
        self.rows = rows._replace(
            parts=(*rows.parts, *new), hops=(*rows.hops, *hops), ties=rows.ties + ties, optional=rows.optional + added
        )
        for element, entity in graph.elements:
            for test in tests_of(element):
                part = self.parts[entity]
                self._narrow(self.visit(test.value).parts | {part}, {(part, test.subject.key)}, test.subject)  # type: ignore[union-attr]
            if element.where:
                self.condition(element.where, optional)
        if graph.where:
            self.condition(graph.where, optional)

    def condition(self, node: n.Expression, optional: n.Match | None = None) -> None:
        for each in conjuncts(node)[:_WIDEST]:
            self.conditions[id(each)] = self.rows
            value, inside = self.visit(each), walk(each, (n.Query, n.Pattern))
            self.budget.spend(len(inside))
            read = [part for part in inside if type(part) is n.Property or self.value(part).stored]
            stored = [part for part in (self.value(part).stored for part in read) if part]
            keys = {(owner, part.key) for part in stored if (owner := self.value(part.subject).part)}
            test = next((test for test in tests_of(each) if test.operator == "="), None)
            self._narrow(value.parts, keys, test and test.subject)
            if not optional:  # most conditions drop the rows in which what they read is null
                gone = {id(self.value(part).optional) for part in inside}
                self.rows = self.rows._replace(optional=tuple(one for one in self.rows.optional if id(one) not in gone))

    def _narrow(self, parts: frozenset[Part], keys: set[tuple[Part, str]], equal: n.Node | None) -> None:
        rows = self.rows
        self.rows = rows._replace(
            ties=(*rows.ties[-_WIDEST:], parts) if len(parts) > 1 else rows.ties,
            pinned=(*rows.pinned[-_WIDEST:], (*parts, equal)) if equal and len(parts) == 1 else rows.pinned,  # type: ignore[arg-type]
            filtered=rows.filtered | parts,
            tested=rows.tested | keys,
        )

    def _add_unknown(self, part: Part) -> None:
        parts = (*self.rows.parts, part)
        self.rows = self.rows._replace(
            parts=parts, ties=(*self.rows.ties, frozenset(parts)), filtered=self.rows.filtered | {part}
        )

    def column(self, clause: n.Projection | n.Let, item: n.ProjectionItem) -> Value:
        value = self.visit(item.expression)
        if id(item) not in self.facts.aggregating:
            return value
        has_keys = any(id(each) not in self.facts.aggregating for each in clause.items)
        if not has_keys:
            return self.unknown
        return Value(
            frozenset({id(clause)}), optional=value.optional, is_positive=value.is_positive, stored=value.stored
        )

    def sort_and_filter(self, clause: n.Projection | n.Paging | n.Yield) -> None:
        if isinstance(clause, n.Projection) and (clause.distinct or id(clause) in self.facts.aggregating):
            kept = [self.lookup(item).parts for item in clause.items]
            groups = frozenset({id(clause)}).union(*kept, self.rows.parts if clause.star else ())
            parts = tuple(groups) if any(kept) or clause.star else ()
            self.rows = self.rows._replace(parts=parts, hops=(), ties=(groups,), unwound=())
        elif getattr(clause, "limit", None):  # which rows are left is no longer known
            self.rows = self.rows._replace(
                hops=(), ties=(frozenset(self.rows.parts),), filtered=frozenset(self.rows.parts)
            )
        if getattr(clause, "limit", None) == n.IntegerLiteral(1):
            self.rows = self.rows._replace(pinned=tuple((part, None) for part in self.rows.parts))
        self.sorted[id(clause)] = self.rows
        super().sort_and_filter(clause)

    def add_subquery(self, clause: n.Subquery) -> None:
        subquery(self, clause)
        for definition in self.facts.columns.get(id(clause.query), {}).values():
            self.values[definition] = Value(frozenset({id(clause)}))
        self._add_unknown(id(clause))

    def add_items(self, clause: n.Unwind) -> None:
        self.visit(clause.source)
        self.assign(clause.variable, Value(frozenset({id(clause)}), id(clause)))
        self._add_unknown(id(clause))
        self.rows = self.rows._replace(unwound=(*self.rows.unwound[-_WIDEST:], clause))


handles = Grain.handles
handles(n.Subquery)(Grain.add_subquery)
handles(n.Unwind)(Grain.add_items)


@handles(n.StringLiteral, n.IntegerLiteral, n.FloatLiteral, n.BooleanLiteral, n.NullLiteral, n.Parameter)
def literal(flow: Grain, _node: n.Expression) -> Value:
    return flow.unknown


@handles(n.Property)
def property_(flow: Grain, node: n.Property) -> Value:
    subject = flow.visit(node.subject)
    return Value(subject.parts, optional=subject.optional, stored=node if subject.part else subject.stored)


@handles(n.CountStar)
def count_star(_flow: Grain, _node: n.CountStar) -> Value:
    return Value(is_positive=True)


@handles(n.FunctionCall)
def call(flow: Grain, node: n.FunctionCall) -> Value:
    arguments, name = [flow.visit(each) for each in node.arguments], ".".join(node.name).lower()
    parts = NO_PARTS.union(*[each.parts for each in arguments])
    first = arguments[0] if arguments else flow.unknown
    optional = first.optional if flow.rows.is_optional(first) else None
    if name == "count":
        return Value(parts, is_positive=first.is_matched)
    if name == "collect":
        return Value(parts, optional=optional)
    if name == "size" and flow.facts.types[id(node.arguments[0])].item:  # of a collected list, which is never null
        return Value(parts)
    if name in _KEEP_NULL or name in _NULL_IF_ALL_ARE:
        return Value(parts, optional=optional, stored=first.stored if name in _KEEP_NULL else None)
    return Value(parts)
