"""What is known of one reading of a statement. None of it depends on a schema, a policy or parameter values."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from cypherguard.analysis.entities import Entity, Link, PatternGraph, PropertyUse, elements_in
from cypherguard.analysis.scopes import Definition, VariableScope
from cypherguard.analysis.types import Type
from cypherguard.diagnostics import Diagnostic
from cypherguard.syntax import nodes as n

# A label or type, and whether it is a node's. That is None where the subject could be a node or a relationship.
LabelUse = tuple[n.Label | n.DynamicLabel, bool | None]


class Facts:
    """Tables that are keyed by a node use `id(node)`, since equal nodes can stand in different places."""

    def __init__(self, text: str, tree: n.Statement, version: int) -> None:
        self.text = text
        self.tree = tree
        self.version = version
        self.problems: list[Diagnostic] = []  # what the server rejects at compile time
        self.work = 0  # the steps of the budget that were spent on these facts
        self.derived: dict[Hashable, Any] = {}  # what later analyses found, so that each runs once

        # From the binder
        self.definitions: dict[int, Definition] = {}  # of each variable, and each projected or yielded item
        self.scopes: dict[int, VariableScope] = {}  # in which each clause stands
        self.columns: dict[int, dict[str, Definition]] = {}  # of each projection, and each query that returns rows
        # The items that hold aggregates, with those. Also the projections that group.
        self.aggregating: dict[int, list[n.Expression]] = {}
        self.has_optional = False  # whether there is an OPTIONAL MATCH
        self.graphs: dict[int, PatternGraph] = {}  # of each clause or expression with patterns
        self.elements: dict[int, Entity] = {}  # of each node and relationship pattern
        self.parameters: list[n.Parameter] = []

        # From the type check
        self.types: dict[int, Type] = {}  # of each expression, and each map entry that stands for a property
        self.entities: list[Entity] = []  # all that a pattern or a condition makes, parents first
        self.links: list[Link] = []
        self.labels: list[LabelUse] = []
        self.properties: list[PropertyUse] = []
        self.comparisons: list[tuple[n.Node, Type, Type]] = []  # those with a stored property on one side

    def is_standalone(self, clause: n.Clause) -> bool:
        """Whether the clause is the whole statement, apart from a USE."""
        query = self.tree.query
        if not (type(query) is n.SingleQuery and query.clauses[-1] is clause):
            return False
        return len(query.clauses) == 1 or (len(query.clauses) == 2 and type(query.clauses[0]) is n.Use)

    def variables_in(self, part: n.Node) -> dict[Definition, Entity]:
        """The variables of the nodes and relationships in one part of a pattern."""
        named = (element for element in elements_in(part) if element.variable)
        return {self.definitions[id(element.variable)]: self.elements[id(element)] for element in named}


def branches(query: n.Union | n.Conditional) -> tuple[n.Query, ...]:
    if isinstance(query, n.Union):
        return query.branches
    return *(branch.query for branch in query.branches), *([query.default] if query.default else [])


def last_clauses(query: n.Query) -> list[n.Clause]:
    """The clause that ends each way through `query`."""
    match query:
        case n.SingleQuery():
            return [query.clauses[-1]]
        case n.Block():
            return last_clauses(query.query)
        case n.Next():
            return last_clauses(query.steps[-1])
        case n.Union() | n.Conditional():
            return [clause for branch in branches(query) for clause in last_clauses(branch)]
    raise NotImplementedError(type(query))
