"""The conditions that a query puts on one node or relationship, in a form that can be counted apart from the query.

A plan shows which properties an operator tests, but hides the values. Those come from the text.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cypherguard.analysis import catalog
from cypherguard.analysis.access.conditions import conjoined, conjuncts
from cypherguard.analysis.constants import constant
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.indexes import hit_column, hit_variable
from cypherguard.analysis.scopes import Definition
from cypherguard.database.plan import regexes
from cypherguard.database.plan.degrees import Way
from cypherguard.database.plan.details import is_anonymous
from cypherguard.syntax import nodes as n
from cypherguard.syntax import transform, walk

# A probe runs before the query is judged, so it takes only expressions that are cheap whatever they are given.
_CHEAP = (
    *(n.Variable, n.Parameter, n.IntegerLiteral, n.FloatLiteral, n.StringLiteral, n.BooleanLiteral, n.NullLiteral),
    *(n.ListLiteral, n.MapLiteral, n.MapEntry, n.Property, n.Subscript, n.Slice, n.FunctionCall, n.Trim, n.Keyword),
    *(n.Logical, n.Not, n.Comparison, n.Arithmetic, n.Signed, n.Predicate, n.IsNull, n.IsTyped, n.ValueType),
    *(n.Case, n.CaseBranch, n.CaseSubject, n.HasLabels, n.Label, n.LabelAnd, n.LabelOr, n.LabelNot),
    *(n.ListPredicate, n.ListComprehension),
)
_COSTLY_FUNCTIONS = frozenset({"range", "rand", "randomUUID", "uuid", "string.regexReplace", "string.join"})
_MOST_NODES = 2000
_MOST_REGEX_STEPS = 20_000  # on a text of 100 characters


class Population(NamedTuple):
    """The nodes with one label, or the relationships with one type. Without a `name`, all of them."""

    is_node: bool
    name: str = ""


class Selection(NamedTuple):
    """Those of a population, or of the hits of a `search`, that satisfy `conditions`, which read `keys`.

    With `items`, the conditions hold once for each of the `runs` items of that list. `ways` are the relationships that
    the query walks from there. `variable` is the name that all these texts use.
    """

    variable: str
    population: Population
    conditions: tuple[str, ...] = ()
    keys: frozenset[str] = frozenset()
    parameters: frozenset[str] = frozenset()
    ways: tuple[Way, ...] = ()
    is_indexed: bool = False
    search: str = ""
    items: str = ""
    runs: int = 1


class _Condition(NamedTuple):
    clause: n.Node
    test: n.Expression
    keys: frozenset[str]


@dataclass(eq=False)
class _Element:
    population: Population
    clause: n.Node  # that introduces it
    conditions: list[_Condition] = field(default_factory=list)


class _Uncountable(Exception):
    """An expression is not cheap, or depends on what is known only when the query runs."""


class Selections:
    """`marker` is a name that the text does not have."""

    def __init__(self, facts: Facts, parameters: Mapping[str, Any], marker: str) -> None:
        self._facts, self._parameters, self._marker = facts, parameters, marker
        self.nodes = walk(facts.tree)
        self._sources: dict[Definition, n.ProjectionItem | n.Unwind] = {}
        self._elements: dict[Definition, _Element] = {}
        self._anonymous: list[_Element] = []
        for node in self.nodes:
            self._note_definitions(node)
        for node in self.nodes:
            self._note_conditions(node)
        self._named: dict[str, dict[_Element, None]] = {}
        for definition in facts.definitions.values():
            if element := self._elements.get(self._origin(definition)):
                self._named.setdefault(definition.name, {})[element] = None

    def is_element(self, name: str) -> bool:
        """Whether a name in the plan is that of a node or a relationship."""
        return name in self._named or is_anonymous(name)

    def population(self, expression: n.Expression) -> Population | None:
        element = self._element(expression)
        return element.population if element else None

    def source(self, variable: n.Node) -> n.Expression | None:
        """The expression that gives a variable its value, or the list that gives it one item after another."""
        definition = self._facts.definitions.get(id(variable))
        if not (definition and (source := self._sources.get(self._origin(definition)))):
            return None
        return source.source if isinstance(source, n.Unwind) else source.expression

    def narrowed(
        self, name: str, keys: Collection[str], before: Selection | None, population: Population | None
    ) -> Selection | None:
        """What is left of `before` once an operator has tested these `keys` of the variable `name`."""
        elements = [
            each
            for each in self._named.get(name) or self._anonymous
            if all(any(key in condition.keys for condition in each.conditions) for key in keys)
            and (not population or each.population in (population, Population(population.is_node)))
        ] or [each for each in self._named.get(name, ()) if population and len(self._named[name]) == 1]
        populations = {before.population} if before else {population} if population else set()
        populations = populations or {each.population for each in elements}
        if not elements or len(populations) > 1:
            return None
        selection = before or Selection(self._marker, populations.pop())
        try:
            # The plan does not say which of several variables with one name it means, so any of them may be.
            options = [_tests_of(each, keys) for each in elements]
            selection, tests = self._copied(selection, [_either(options)], elements)
        except _Uncountable:
            return None
        conditions = tuple(dict.fromkeys([*selection.conditions, *tests]))
        return selection._replace(conditions=conditions, keys=selection.keys.union(keys))

    def hits(self, call: n.ProcedureCall) -> Selection | None:
        """What a full-text call finds."""
        column, hit = hit_column(call), hit_variable(call)
        element = next((each for each in self._elements.values() if each.clause is call), None)
        # An access rule keeps hits out by their labels.
        labels = [each.test for each in element.conditions if each.clause is call and not each.keys] if element else []
        selection = Selection(self._marker, Population(column == "node"), is_indexed=True)
        try:
            selection, arguments = self._copied(selection, call.arguments or (), ())
            selection, tests = self._copied(selection, labels, [element] if element and hit else ())
        except _Uncountable:
            return None
        search = f"CALL {'.'.join(call.name)}({', '.join(arguments)}) YIELD {column} AS {self._marker}"
        return selection._replace(search=search, conditions=tuple(tests))

    def regex(self, expression: n.Expression, used: set[str], depth: int = 0) -> str:
        """A regular expression, with a plain letter for each part that is not known. `used` gets its parameters."""
        if isinstance(expression, n.Parameter):
            used.add(expression.name)
        if isinstance(expression, n.Arithmetic) and depth < 4 and len(expression.operands) < 12:
            return "".join(self.regex(part, used, depth + 1) for part in expression.operands)
        if depth < 4 and (source := self.source(expression)):
            return self.regex(source, used, depth + 1)
        return value if isinstance(value := constant(expression, self._parameters), str) else "x"

    def _note_definitions(self, node: n.Node) -> None:
        definitions = self._facts.definitions
        if isinstance(node, n.ProjectionItem) and id(node) in definitions:
            self._sources[definitions[id(node)]] = node
        elif isinstance(node, n.Unwind):
            self._sources[definitions[id(node.variable)]] = node
        elif isinstance(node, n.ProcedureCall) and node.yields and (column := hit_column(node)):
            for item in node.yields.items:
                if item.column == column:
                    self._elements[definitions[id(item)]] = _Element(Population(column == "node"), node)
        elif graph := self._facts.graphs.get(id(node)):
            for pattern, entity in graph.elements:
                labels = pattern.labels.operands[0] if isinstance(pattern.labels, n.LabelAnd) else pattern.labels
                element = _Element(Population(entity.is_node, labels.name if isinstance(labels, n.Label) else ""), node)
                if pattern.variable is None:
                    self._anonymous.append(element)
                elif definition := definitions.get(id(pattern.variable)):
                    element = self._elements.setdefault(self._origin(definition), element)
                for entry in pattern.properties.entries if isinstance(pattern.properties, n.MapLiteral) else ():
                    if not any(map(self._element, walk(entry.value))):
                        test = n.Comparison((n.Property(n.Variable(self._marker), entry.key), entry.value), ("=",))
                        element.conditions.append(_Condition(node, test, frozenset({entry.key})))

    def _note_conditions(self, clause: n.Node) -> None:
        for test in (each for where in self._wheres(clause) for each in conjuncts(where)):
            parts = walk(test)
            elements = set(filter(None, map(self._element, parts)))
            if len(elements) == 1:
                keys = frozenset(each.key for each in parts if type(each) is n.Property and self._element(each.subject))
                elements.pop().conditions.append(_Condition(clause, test, keys))

    def _wheres(self, clause: n.Node) -> Iterator[n.Expression | None]:
        if graph := self._facts.graphs.get(id(clause)):
            yield graph.where
            yield from (pattern.where for pattern, _ in graph.elements)
            yield from (path.where for path in graph.parenthesized)
        elif isinstance(clause, n.With):
            yield clause.where
        elif isinstance(clause, n.Filter):
            yield clause.condition
        elif isinstance(clause, n.ProcedureCall) and clause.yields:
            yield clause.yields.where

    def _origin(self, definition: Definition) -> Definition:
        """The variable that this one only passes on."""
        while True:
            source = self._sources.get(definition)
            if isinstance(source, n.ProjectionItem) and id(source.expression) in self._facts.definitions:
                earlier = self._facts.definitions[id(source.expression)]
            else:
                earlier = (isinstance(definition.syntax, n.Projection) and definition.previous) or definition
            if earlier is definition:
                return definition
            definition = earlier

    def _element(self, node: n.Node) -> _Element | None:
        definition = self._facts.definitions.get(id(node)) if type(node) is n.Variable else None
        return self._elements.get(self._origin(definition)) if definition else None

    def _copied(
        self, selection: Selection, expressions: Collection[n.Expression], subjects: Collection[_Element]
    ) -> tuple[Selection, list[str]]:
        """The text of each expression, with the variables of the query replaced by what they stand for."""
        room = _MOST_NODES

        def copy(root: n.Expression) -> n.Expression:
            nonlocal room
            room -= len(parts := walk(root))
            if room < 0:
                raise _Uncountable
            loops = (each for each in parts if isinstance(each, n.ListPredicate | n.ListComprehension))
            local = {self._facts.definitions.get(id(each.variable)) for each in loops}
            return transform(root, lambda node: replaced(node, local) if type(node) is n.Variable else node)

        def replaced(variable: n.Variable, local: Collection[Definition | None]) -> n.Node:
            nonlocal selection
            definition = self._facts.definitions.get(id(variable))
            if variable.name == self._marker or self._element(variable) in subjects:
                return n.Variable(self._marker)
            if definition in local:
                return variable
            source = definition and self._sources.get(self._origin(definition))
            if isinstance(source, n.ProjectionItem):
                return copy(source.expression)
            items = copy(source.source) if source else n.NullLiteral()
            values = constant(items, self._parameters)
            if not isinstance(values, list | tuple) or selection.items not in ("", items.to_cypher()):
                raise _Uncountable
            selection = self._checked(selection, items)._replace(items=items.to_cypher(), runs=max(len(values), 1))
            return n.Variable(f"{self._marker}_item")

        copies = [copy(each) for each in expressions]
        for each in copies:
            selection = self._checked(selection, each)
        return selection, [each.to_cypher() for each in copies]

    def _checked(self, selection: Selection, expression: n.Expression) -> Selection:
        parts = walk(expression)
        names = {each.name for each in parts if isinstance(each, n.Parameter)}
        # Each loop or replace() inside another multiplies the cost.
        multiplying = (each for each in parts if _multiplies(each))
        if any(sum(map(_multiplies, walk(each))) > 2 for each in multiplying):
            raise _Uncountable
        if not (names <= self._parameters.keys() and all(map(self._is_cheap, parts))):
            raise _Uncountable
        return selection._replace(parameters=selection.parameters | names)

    def _is_cheap(self, node: n.Node) -> bool:
        if isinstance(node, n.FunctionCall):
            found = catalog.function(".".join(node.name), self._facts.version)
            return bool(
                found and found.risk == "harmless" and not (found.aggregating or found.name in _COSTLY_FUNCTIONS)
            )
        if isinstance(node, n.Predicate) and node.operator == "=~":
            parts = node.right.operands if isinstance(node.right, n.Arithmetic) else (node.right,)
            known = [constant(each, self._parameters) for each in parts]
            is_known = all(isinstance(each, str) for each in known)
            return is_known and regexes.steps("".join(known), 100) <= _MOST_REGEX_STEPS
        return isinstance(node, _CHEAP)


def _tests_of(element: _Element, keys: Collection[str]) -> n.Expression:
    """The conditions on these keys. Of several clauses with some, only the element's own is sure to come first."""
    usable = [each for each in element.conditions if each.keys.issubset(keys)]
    tests: dict[n.Expression, None] = {}
    for key in sorted(keys):
        by_clause: dict[int, list[n.Expression]] = {}
        for each in (each for each in usable if key in each.keys):
            by_clause.setdefault(id(each.clause), []).append(each.test)
        if not by_clause:
            raise _Uncountable
        own = by_clause.get(id(element.clause))
        tests |= dict.fromkeys(own or [_either([_all(each) for each in by_clause.values()])])
    return _all(tests)


def _all(tests: Collection[n.Expression]) -> n.Expression:
    return conjoined(tests) or n.BooleanLiteral(True)


def _either(options: list[n.Expression]) -> n.Expression:
    return options[0] if len(options) == 1 else n.Logical("OR", tuple(options))


def _multiplies(node: n.Node) -> bool:
    is_replace = isinstance(node, n.FunctionCall) and node.name[-1].lower() == "replace"
    return is_replace or isinstance(node, n.ListPredicate | n.ListComprehension)
