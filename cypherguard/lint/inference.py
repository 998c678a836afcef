"""Derive a schema from the statements that write a graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product

from cypherguard.analysis.binder import bound
from cypherguard.analysis.catalog import risk_of
from cypherguard.analysis.constants import NOT_CONSTANT, Parameters, constant
from cypherguard.analysis.entities import Entity, PatternGraph
from cypherguard.analysis.facts import Facts
from cypherguard.lint.declarations import declaration, dropped_name
from cypherguard.lint.shapes import Shape, Shapes, property_types
from cypherguard.schema import GraphSchema
from cypherguard.schema.indexes import Constraint, Index
from cypherguard.syntax import nodes, parse

# An APOC export finds the ends of each relationship by these, and removes them when it is done.
_IMPORT_LABEL, _IMPORT_ID = "UNIQUE IMPORT LABEL", "UNIQUE IMPORT ID"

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
        self.elements: list[_Element] = []
        self.links: list[tuple[_Element, _Element, _Element]] = []
        self.imported: dict[object, _Element] = {}  # by import id
        self.declared: dict[object, Index | Constraint] = {}  # by name, where it has one

    def add(self, text: str, parameters: Parameters, place: str) -> None:
        """Take in one statement. `place` starts each warning about it."""
        _Statement(self, bound(text, parse(text), 25), parameters, place).run()

    def schema(self) -> GraphSchema:
        linked = {end for start, _, stop in self.links for end in (start, stop)}
        written = [e for e in self.elements if e.is_new or e.properties or e.added or e in linked]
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
        patterns = {triple for link in self.links for triple in product(*(end.names | end.added for end in link))}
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
            # A script that declares none may leave them to another, so they are then unknown.
            indexes=[each for each in self.declared.values() if isinstance(each, Index)] or None,
            constraints=[each for each in self.declared.values() if isinstance(each, Constraint)] or None,
        )

    def _guess(self, element: _Element, owners: Mapping[str, Types]) -> None:
        element.names = {name for name in owners if element.sought <= owners[name].keys()} or set(owners)
        if len(element.names) != 1:
            kind = "node has no label" if element.is_node else "relationship has no type"
            self.warnings.append(f"{element.place}: a matched {kind}, so it counts for each one that fits")


class _Statement(Shapes):
    def __init__(self, inference: Inference, facts: Facts, parameters: Parameters, place: str) -> None:
        super().__init__(facts, parameters)
        self.inference, self._place = inference, place
        self.lists: dict[nodes.Node, nodes.Expression] = {}  # what each variable of an UNWIND goes over

    def warn(self, message: str) -> None:
        self.inference.warnings.append(f"{self._place}: {message}")

    def condition(self, node: nodes.Expression) -> None:
        """It writes nothing."""

    def patterns(self, owner: nodes.Node, graph: PatternGraph) -> None:
        is_new = isinstance(owner, nodes.Create | nodes.Merge)
        found: dict[Entity, list[_Element]] = {}
        for part, entity in graph.elements:
            variable = part.variable
            if variable and self.facts.definitions[id(variable)].syntax is not variable and (is_new or not part.labels):
                found[entity] = self.elements_of(variable, entity.is_node)
                continue
            entries = part.properties.entries if isinstance(part.properties, nodes.MapLiteral) else ()
            ids = [each for entry in entries if entry.key == _IMPORT_ID for each in self._constants(entry.value)]
            if ids and not is_new and all(each in self.inference.imported for each in ids):
                elements = list(dict.fromkeys(self.inference.imported[each] for each in ids))
            else:
                elements = [self.element(entity.is_node, names, is_new) for names in self.names(part.labels, is_new)]
                if part.properties and is_new:
                    self.set_all(elements, self.visit(part.properties))
                    self.inference.imported |= dict.fromkeys(ids, elements[0])
                for element in () if is_new else elements:
                    element.sought = frozenset(entry.key for entry in entries) - {_IMPORT_ID}
            found[entity] = elements
            if variable:
                self.assign(variable, list(elements))
        for link in graph.links if is_new else ():
            if isinstance(link.syntax, nodes.RelationshipPattern):
                ends = [found.get(each, []) for each in (link.left, link.steps[0].relationship, link.right)]
                self.inference.links += product(*(ends[::-1] if link.syntax.direction == "in" else ends))  # type: ignore[arg-type]

    def _constants(self, value: nodes.Expression) -> list[object]:
        """Each value of a constant, or of a key in the constant rows of an UNWIND."""
        if isinstance(value, nodes.Property):
            return [each.get(value.key) for each in self._constants(value.subject) if isinstance(each, dict)]
        source = self.lists.get(value)
        found = constant(source or value, self.parameters)
        return [] if found is NOT_CONSTANT else found if source and isinstance(found, list) else [found]

    def set_all(self, elements: list[_Element], maps: list[Shape]) -> None:
        for shape in maps:
            if not isinstance(shape, dict) or None in shape:
                self.warn("the keys of a map are not in the script; add its properties")
                continue
            for key, values in shape.items():
                for element in elements if key != _IMPORT_ID and (types := property_types(values)) else ():
                    element.properties[key] |= types

    def names(self, labels: nodes.LabelExpression | None, is_new: bool) -> list[set[str]]:
        """The sets of labels that an element so described is sure to have one of."""
        match labels:
            case nodes.Label(name) | nodes.DynamicLabel(nodes.StringLiteral(name)) if name:
                return [{name} - {_IMPORT_LABEL}]
            case nodes.LabelOr(operands):
                return [names for operand in operands for names in self.names(operand, is_new)]
            case nodes.LabelAnd(operands):
                each = [self.names(operand, is_new) for operand in operands]
                return [{name for options in each for name in set.intersection(*options)}]
            case nodes.DynamicLabel() if is_new:
                self.warn("a label or type is computed; add it to the schema")
        return [set()]

    def element(self, is_node: bool, names: set[str], is_new: bool) -> _Element:
        self.inference.elements.append(_Element(is_node, names, self._place, is_new))
        return self.inference.elements[-1]

    def elements_of(self, subject: nodes.Expression, is_node: bool = True) -> list[_Element]:
        known = [shape for shape in self.visit(subject) if isinstance(shape, _Element)]
        return known or [self.element(is_node, set(), False)]


@_Statement.handles(nodes.Unwind)
def _unwind(statement: _Statement, clause: nodes.Unwind) -> None:
    statement.lists[clause.variable] = clause.source
    Shapes.handlers[nodes.Unwind](statement, clause)


@_Statement.handles(nodes.Set)
def _set(statement: _Statement, clause: nodes.Set) -> None:
    for item in clause.items:
        match item:
            case nodes.LabelUpdate(variable, labels):
                names = {name for label in labels for each in statement.names(label, True) for name in each}
                for element in statement.elements_of(variable):
                    (element.names if element.is_new else element.added).update(names)
            case nodes.Assignment(nodes.Property(subject, key) | nodes.Subscript(subject, nodes.StringLiteral(key))):
                statement.set_all(statement.elements_of(subject), [{key: statement.visit(item.value)}])
            case nodes.Assignment(nodes.Subscript(subject)):
                statement.set_all(statement.elements_of(subject), ["ANY"])
            case nodes.Assignment(subject, value):
                statement.set_all(statement.elements_of(subject), statement.visit(value))


@_Statement.handles(nodes.ProcedureCall)
def _call(statement: _Statement, call: nodes.ProcedureCall) -> None:
    if risk_of(name := ".".join(call.name)) == "write":
        statement.warn(f"what {name} writes is not in the schema")


@_Statement.handles(nodes.SchemaCommand)
def _declaration(statement: _Statement, command: nodes.SchemaCommand) -> None:
    """An index or a constraint names properties, though it gives them no value."""
    statement.inference.declared.pop(dropped_name(command), None)
    if (declared := declaration(command)) and _IMPORT_LABEL not in declared.owners:
        statement.inference.declared.setdefault(declared.name or declared, declared)
        for name in declared.owners:
            element = statement.element(declared.entity == "NODE", {name}, True)
            element.properties.update({key: set() for key in declared.properties})


def _merge(known: Types, more: Types) -> None:
    for key, types in more.items():
        known[key] = known.get(key, set()) | types


def _spelt(owners: Mapping[str, Types]) -> dict[str, dict[str, str]]:
    return {owner: {key: _one_type(types) for key, types in keys.items()} for owner, keys in owners.items()}


def _one_type(types: set[str]) -> str:
    if any(kind.startswith("LIST<") for kind in types - {"LIST<>"}):
        types = types - {"LIST<>"}  # an empty list says nothing of the others
    return " | ".join(sorted(types)).replace("LIST<>", "LIST") or "ANY"
