"""Derive a schema from the statements that write a graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from cypherguard.analysis.catalog import risk_of
from cypherguard.lint.shapes import Shape, Variables, items_of, property_types, shapes_of
from cypherguard.schema import GraphSchema
from cypherguard.syntax import nodes, walk

Types = dict[str, set[str]]


@dataclass(eq=False, repr=False)
class _Element:
    """A node or relationship that a statement makes or finds."""

    is_node: bool
    names: set[str]
    place: str
    is_new: bool
    sought: frozenset[str] = frozenset()  # the keys by which a MATCH finds it
    added: set[str] = field(default_factory=set)  # the labels that SET gives one that was found
    properties: Types = field(default_factory=lambda: defaultdict(set))


class Inference:
    """Collects what statements write. Where a script does not say, the schema errs towards accepting queries."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._elements: list[_Element] = []
        self._links: list[tuple[_Element, _Element, _Element]] = []
        self._parameters: Mapping[str, Any] = {}
        self._place = ""

    def add(self, tree: nodes.Statement, parameters: Mapping[str, Any], place: str) -> None:
        """Take in one statement. `place` starts each warning about it."""
        self._parameters, self._place = parameters, place
        self._query(tree.query, {})

    def schema(self) -> GraphSchema:
        linked = {end for start, _, stop in self._links for end in (start, stop)}
        written = [e for e in self._elements if e.is_new or e.properties or e.added or e in linked]
        label_sets = {frozenset(e.names | e.added) for e in written if e.is_node}
        labels: dict[str, Types] = {}
        types: dict[str, Types] = {}
        for element in sorted(written, key=lambda element: not element.names):  # guesses need the facts first
            owners = labels if element.is_node else types
            if not element.names and not element.is_new:
                self._guess(element, owners)
                label_sets |= {frozenset({name, *element.added}) for name in element.names}
            for name in element.names | element.added:
                _merge(owners.setdefault(name, {}), element.properties)
        patterns = {triple for link in self._links for triple in product(*(end.names | end.added for end in link))}
        # A node that gains a label keeps the properties and relationships that it had.
        for old, new in dict.fromkeys(pair for e in written for pair in product(sorted(e.names), sorted(e.added))):
            _merge(labels[new], labels[old])
            patterns |= {(new, kind, end) for start, kind, end in patterns if start == old}
            patterns |= {(start, kind, new) for start, kind, end in patterns if end == old}
        return GraphSchema(
            node_properties=_spelt(labels),
            relationship_properties=_spelt(types),
            patterns=patterns,
            label_sets=label_sets,
        )

    def _guess(self, element: _Element, owners: Mapping[str, Types]) -> None:
        element.names = {name for name in owners if element.sought <= owners[name].keys()} or set(owners)
        if len(element.names) != 1:
            kind = "node has no label" if element.is_node else "relationship has no type"
            self.warnings.append(f"{element.place}: a matched {kind}, so it counts for each one that fits")

    def _query(self, query: nodes.Query, scope: Variables) -> Variables:
        """Follow a query from `scope`, and return the variables at its end."""
        scope = dict(scope)
        match query:
            case nodes.SingleQuery(clauses):
                for clause in clauses:
                    scope = self._clause(clause, scope)
            case nodes.Next(steps):
                for step in steps:
                    scope = self._query(step, scope)
            case nodes.Block(inner):
                scope = self._query(inner, scope)
            case nodes.Union(branches):
                scope = _either([self._query(branch, scope) for branch in branches])
            case nodes.Conditional(whens, default):
                branches = (*(when.query for when in whens), *([default] if default else ()))
                scope = _either([self._query(branch, scope) for branch in branches])
        return scope

    def _clause(self, clause: nodes.Clause, scope: Variables) -> Variables:
        match clause:
            case nodes.Match(patterns) | nodes.Create(patterns):
                for pattern in patterns:
                    self._pattern(pattern, scope, isinstance(clause, nodes.Create))
            case nodes.Merge(pattern, actions):
                self._pattern(pattern, scope, True)
                for action in actions:
                    self._clause(action.update, scope)
            case nodes.Set(items):
                for item in items:
                    self._set(item, scope)
            case nodes.Projection() | nodes.Let():
                named = [(item.alias or item.expression, item.expression) for item in clause.items]
                new = {
                    name.name: self._shapes(value, scope) for name, value in named if isinstance(name, nodes.Variable)
                }
                return scope | new if isinstance(clause, nodes.Let) or clause.star else new
            case nodes.Unwind(source, variable):
                scope[variable.name] = items_of(self._shapes(source, scope))
            case nodes.LoadCsv(variable=variable, headers=headers):
                scope[variable.name] = [{None: ["STRING"]} if headers else ["STRING"]]
            case nodes.Foreach(variable, source, clauses):
                self._query(nodes.SingleQuery(clauses), scope | {variable.name: items_of(self._shapes(source, scope))})
            case nodes.Subquery(query, imports, star):
                return self._query(query, scope if star else _imported(query, imports, scope)) | scope
            case nodes.SchemaCommand():
                self._declaration(clause)
            case nodes.ProcedureCall(name) if risk_of(".".join(name)) == "write":
                self.warnings.append(f"{self._place}: what {'.'.join(name)} writes is not in the schema")
        return scope

    def _pattern(self, pattern: nodes.Pattern, scope: Variables, is_new: bool) -> None:
        ends: list[list[_Element]] = []
        for part in pattern.elements:
            if isinstance(part, nodes.ParenthesizedPath):
                ends.append([])
                continue
            is_node = isinstance(part, nodes.NodePattern)
            if part.variable and part.variable.name in scope and not (part.labels and not is_new):
                ends.append(self._elements_of(part.variable, scope, is_node))
                continue
            alternatives = self._names(part.labels, is_new)
            ends.append([self._element(is_node, names, is_new) for names in alternatives])
            if part.variable:
                scope[part.variable.name] = list(ends[-1])
            if part.properties and is_new:
                self._assign_all(ends[-1], self._shapes(part.properties, scope))
            elif isinstance(part.properties, nodes.MapLiteral):
                for element in ends[-1]:
                    element.sought = frozenset(entry.key for entry in part.properties.entries)
        for index, part in enumerate(pattern.elements):
            if is_new and isinstance(part, nodes.RelationshipPattern):
                link = ends[index - 1 : index + 2]
                self._links += product(*(link[::-1] if part.direction == "in" else link))  # type: ignore[arg-type]

    def _set(self, item: nodes.Assignment | nodes.LabelUpdate, scope: Variables) -> None:
        match item:
            case nodes.LabelUpdate(variable, labels):
                names = {name for label in labels for each in self._names(label, True) for name in each}
                for element in self._elements_of(variable, scope):
                    (element.names if element.is_new else element.added).update(names)
            case nodes.Assignment(nodes.Property(subject, key) | nodes.Subscript(subject, nodes.StringLiteral(key))):
                self._assign_all(self._elements_of(subject, scope), [{key: self._shapes(item.value, scope)}])
            case nodes.Assignment(nodes.Subscript(subject)):
                self._assign_all(self._elements_of(subject, scope), ["ANY"])
            case nodes.Assignment(subject, value):
                self._assign_all(self._elements_of(subject, scope), self._shapes(value, scope))

    def _assign_all(self, elements: list[_Element], maps: list[Shape]) -> None:
        for shape in maps:
            if not isinstance(shape, dict) or None in shape:
                self.warnings.append(f"{self._place}: the keys of a map are not in the script; add its properties")
                continue
            for key, values in shape.items():
                for element in elements if (types := property_types(values)) else ():
                    element.properties[key] |= types

    def _declaration(self, command: nodes.SchemaCommand) -> None:
        """An index or a constraint names properties, though it gives them no value."""
        found = walk(command)
        names = {node.name for node in found if isinstance(node, nodes.Label)}
        is_node = not any(isinstance(node, nodes.RelationshipPattern) for node in found)
        for name in names:
            self._element(is_node, {name}, True).properties.update(
                {node.key: set() for node in found if isinstance(node, nodes.Property)}
            )

    def _names(self, labels: nodes.LabelExpression | None, is_new: bool) -> list[set[str]]:
        """The sets of labels that an element so described is sure to have one of."""
        match labels:
            case nodes.Label(name):
                return [{name}]
            case nodes.DynamicLabel(nodes.StringLiteral(name)) if name:
                return [{name}]
            case nodes.LabelOr(operands):
                return [names for operand in operands for names in self._names(operand, is_new)]
            case nodes.LabelAnd(operands):
                each = [self._names(operand, is_new) for operand in operands]
                return [{name for options in each for name in set.intersection(*options)}]
            case nodes.DynamicLabel() if is_new:
                self.warnings.append(f"{self._place}: a label or type is computed; add it to the schema")
        return [set()]

    def _element(self, is_node: bool, names: set[str], is_new: bool) -> _Element:
        self._elements.append(_Element(is_node, names, self._place, is_new))
        return self._elements[-1]

    def _elements_of(self, subject: nodes.Expression, scope: Variables, is_node: bool = True) -> list[_Element]:
        known = [shape for shape in self._shapes(subject, scope) if isinstance(shape, _Element)]
        return known or [self._element(is_node, set(), False)]

    def _shapes(self, expression: nodes.Expression, scope: Variables) -> list[Shape]:
        return shapes_of(expression, scope, self._parameters)


def _imported(query: nodes.Query, imports: tuple[nodes.Variable, ...] | None, scope: Variables) -> Variables:
    if imports is not None:
        return {variable.name: scope.get(variable.name, ["ANY"]) for variable in imports}
    first = query.branches[0] if isinstance(query, nodes.Union) else query
    return scope if isinstance(first, nodes.SingleQuery) and isinstance(first.clauses[0], nodes.With) else {}


def _either(scopes: list[Variables]) -> Variables:
    return {name: [shape for scope in scopes for shape in scope.get(name, ())] for name in scopes[0]}


def _merge(known: Types, more: Types) -> None:
    for key, types in more.items():
        known[key] = known.get(key, set()) | types


def _spelt(owners: Mapping[str, Types]) -> dict[str, dict[str, str]]:
    return {owner: {key: _one_type(types) for key, types in keys.items()} for owner, keys in owners.items()}


def _one_type(types: set[str]) -> str:
    if any(kind.startswith("LIST<") for kind in types - {"LIST<>"}):
        types = types - {"LIST<>"}  # an empty list says nothing of the others
    return " | ".join(sorted(types)).replace("LIST<>", "LIST") or "ANY"
