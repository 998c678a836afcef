"""What the text knows and the plan does not: how long lists are, and how often expressions loop.

To the planner every `UNWIND` gives ten rows and every expression is free.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cypherguard.analysis import dataflow
from cypherguard.analysis.binder.projections import variable_name
from cypherguard.analysis.budget import Budget
from cypherguard.analysis.dataflow import Dataflow
from cypherguard.analysis.entities import PatternGraph
from cypherguard.analysis.facts import Facts, last_clauses
from cypherguard.database.plan import magnitudes as m
from cypherguard.database.plan import regexes
from cypherguard.database.plan.magnitudes import ENTITY, UNKNOWN, Magnitude
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

_SUBQUERIES = (n.SubqueryExpression, n.PatternComprehension, n.PatternExpression)
# Inside these, a subquery is evaluated as part of the expression and gets no operators of its own.
_CONCEALING = (n.Case, n.InterpolatedString, n.Slice, n.Subscript, n.ListComprehension, n.ListPredicate, n.Reduce)
_CONCEALING_FUNCTIONS = frozenset({"coalesce", "head"})
_SAME_SIZE = frozenset({"coalesce", "min", "max", "avg", "tointeger", "tointegerornull", "tofloat", "tofloatornull"})
_ROUNDING = frozenset({"abs", "ceil", "ceiling", "floor", "round"})
_TEXTS = frozenset({"tostring", "tolower", "toupper", "lower", "upper", "trim", "ltrim", "rtrim", "btrim", "normalize"})
_CHARACTERS_PER_STEP = 20
_COPIED_PER_STEP = 500
_USUAL_TEXT = 40
_LONG_TEXT = 10_000


class Group(NamedTuple):
    """The rows that enter one run of an aggregation, and the groups that leave it."""

    rows: float
    groups: float


class Loop(NamedTuple):
    """`steps` are taken for each row of the operator whose details hold `trace`."""

    node: n.Node
    trace: str
    steps: float


class Nested(NamedTuple):
    """A subquery in an expression, which runs `times` for each row."""

    node: n.Expression
    times: float
    concealed: bool


class Inputs(NamedTuple):
    """What is known beside the text. `stored` properties and the `regexes` of each `=~` go by the id of their node."""

    parameters: Mapping[str, Magnitude]
    stored: Mapping[int, Magnitude]
    regexes: Mapping[int, str]


class Sizes(Dataflow[Magnitude, float]):
    """`rows` is how often a place is evaluated for each row. `groups` comes from the plan, by column name."""

    unknown = UNKNOWN
    rows = 1.0

    def __init__(self, facts: Facts, inputs: Inputs, groups: Mapping[str, Group]) -> None:
        super().__init__(facts, Budget(facts.text))
        self.inputs = inputs
        self.unwinds: list[tuple[str, float]] = []
        self.loops: list[Loop] = []
        self.subqueries: list[Nested] = []
        self.uses_groups = False
        self.column_name, self.is_grouped = "", False
        self.is_concealed = self.is_trying = False
        self._groups = groups
        self.run()

    def returned(self) -> dict[str, Magnitude]:
        """The size of each column. One that has no name is called by its place."""
        items = (each for last in last_clauses(self.facts.tree.query) for each in enumerate(getattr(last, "items", ())))
        names = {
            self.facts.definitions[id(item)].name: _name(item, at)
            for at, item in items
            if type(item) is n.ProjectionItem
        }
        return {names.get(name, name): value for name, value in self.columns(self.facts.tree.query).items()}

    def constant(self, expression: n.Expression) -> float | None:
        """The value of a SKIP or a LIMIT."""
        value = self.repeated(expression, 0)
        return value.number if value.exact else None

    def outer_values(self, node: n.Node) -> dict[str, Magnitude]:
        """The variables that `node` takes from around it."""
        used = (self.facts.definitions.get(id(part)) for part in walk(node) if isinstance(part, n.Variable))
        outer = (each.previous if each.is_inside(node) else each for each in used if each)
        return {each.name: self.values.get(each, UNKNOWN) for each in outer if each and not each.is_inside(node)}

    def unhandled(self, node: n.Node) -> Magnitude:
        self.descend(node)
        return UNKNOWN

    def join(self, values: Sequence[Magnitude]) -> Magnitude:
        return m.largest(values)

    def item(self, value: Magnitude) -> Magnitude:
        return value.element

    def result(self, node: n.Expression, item: Magnitude, source: Magnitude) -> Magnitude:
        if isinstance(node, n.ListComprehension):
            return m.list_of(source.size, item)
        return item if isinstance(node, _SUBQUERIES) else UNKNOWN

    def patterns(self, owner: n.Node, graph: PatternGraph) -> None:
        for definition in (*graph.singles, *graph.lists, *graph.paths):
            self.values.setdefault(definition, ENTITY)
        super().patterns(owner, graph)

    def column(self, clause: n.Projection | n.Let, item: n.ProjectionItem) -> Magnitude:
        self.column_name = variable_name(item) or ""
        self.is_grouped = any(id(each) not in self.facts.aggregating for each in clause.items[:100])
        return self.visit(item.expression)

    def rows_into(self, owner: n.Node, source: Magnitude) -> float:
        if isinstance(owner, n.ListComprehension | n.ListPredicate | n.Foreach):
            return self.turns(owner, source)
        return 1 if isinstance(owner, n.Subquery | n.SubqueryExpression) else self.rows

    def visit(self, node: n.Node) -> Magnitude:
        was_concealed = self.is_concealed
        self.is_concealed |= isinstance(node, _CONCEALING) or _function(node) in _CONCEALING_FUNCTIONS
        value = super().visit(node)
        self.is_concealed = was_concealed
        return value

    def repeated(self, node: n.Node, times: float) -> Magnitude:
        before, self.rows = self.rows, times
        value = self.visit(node)
        self.rows = before
        return value

    def turns(self, loop: n.ListComprehension | n.ListPredicate | n.Reduce | n.Foreach, source: Magnitude) -> float:
        """Charge a loop, and return how often its body runs. A turn that writes costs as much as ten that read."""
        turns = min(self.rows * source.size, m.CEILING)
        self.charge(loop, f"{loop.variable.name} IN ", turns * (10 if isinstance(loop, n.Foreach) else 1))
        return turns

    def group_size(self) -> float:
        self.uses_groups = True
        named = self._groups.get(self.column_name)
        candidates = [named] if named else self._groups.values()
        # Below a LIMIT the planner counts only the groups that it hands on. Its guess at all of them is the root.
        sizes = (rows / max(groups, math.sqrt(rows), 1) if self.is_grouped else rows for rows, groups in candidates)
        return max(sizes, default=UNKNOWN.size)

    def charge(self, node: n.Node, trace: str, steps: float) -> None:
        if steps:
            self.loops.append(Loop(node, trace, steps))


handles = Sizes.handles


@handles(n.Unwind)
def unwind(sizes: Sizes, clause: n.Unwind) -> None:
    sizes.unwinds.append((clause.variable.name, dataflow.unwind(sizes, clause).size))


@handles(n.Parameter, n.IntegerLiteral, n.FloatLiteral, n.StringLiteral)
def given(sizes: Sizes, node: n.Parameter | n.IntegerLiteral | n.FloatLiteral | n.StringLiteral) -> Magnitude:
    if isinstance(node, n.Parameter):
        return sizes.inputs.parameters.get(node.name, UNKNOWN)
    return m.text(node.value) if isinstance(node, n.StringLiteral) else m.number(node.value)


@handles(n.ListLiteral, n.MapLiteral, n.Property, n.Subscript, n.Slice, n.Signed, n.Arithmetic, n.Predicate)
def composed(sizes: Sizes, node: n.Expression) -> Magnitude:
    parts = sizes.descend(node)
    match node:
        case n.ListLiteral():
            return m.list_of(len(parts), m.largest(parts))
        case n.MapLiteral():
            return m.map_of({entry.key: part for entry, part in zip(node.entries, parts, strict=True)})
        case n.Property():
            return sizes.inputs.stored.get(id(node)) or dict(parts[0].entries).get(node.key, UNKNOWN)
        case n.Subscript():
            return parts[0].item or m.largest(value for _, value in parts[0].entries)
        case n.Slice():
            return m.sliced(parts[0], parts[1] if node.lower else None, parts[-1] if node.upper else None)
        case n.Signed():
            return m.combined(m.number(0), node.sign, parts[0])
        case n.Arithmetic():
            value = parts[0]
            for operator, operand in zip(node.operators, parts[1:], strict=True):
                value = m.combined(value, operator, operand)
            if value.is_text and value.bytes > _LONG_TEXT:
                sizes.charge(node, f" {node.operators[0]} ", sizes.rows * value.bytes / _CHARACTERS_PER_STEP)
            return value
        case n.Predicate(operator="=~") if id(node) in sizes.inputs.regexes:
            length = parts[0].bytes if parts[0].is_text else _USUAL_TEXT
            # Reading the text a few times is part of the row's own cost.
            backtracking = regexes.steps(sizes.inputs.regexes[id(node)], round(length)) - 4 * length
            sizes.charge(node, " =~ ", sizes.rows * max(backtracking, 0) / _CHARACTERS_PER_STEP)
        case n.Predicate(operator="IN") if sizes.rows > 1 and not isinstance(node.right, n.Parameter | n.ListLiteral):
            sizes.charge(node, " IN ", sizes.rows * parts[1].size / 10)  # comparing is quicker than evaluating
    return UNKNOWN


@handles(n.MapProjection)
def map_projection(sizes: Sizes, node: n.MapProjection) -> Magnitude:
    entries = {}
    for item in node.items:
        if isinstance(item, n.PropertySelector):
            entries[item.key or ""] = UNKNOWN if item.key else ENTITY
        else:
            key, value = (item.key, item.value) if isinstance(item, n.MapEntry) else (item.name, item)
            entries[key] = sizes.visit(value)
    return m.map_of(entries)


@handles(n.Case)
def case(sizes: Sizes, node: n.Case) -> Magnitude:
    if node.subject:
        sizes.visit(node.subject)
    results = [sizes.descend(branch)[-1] for branch in node.branches]
    return m.largest([*results, sizes.visit(node.default)] if node.default else results)


@handles(n.FunctionCall, n.CountStar)
def call(sizes: Sizes, node: n.FunctionCall | n.CountStar) -> Magnitude:
    arguments = sizes.descend(node)
    first = arguments[0] if arguments else UNKNOWN
    if isinstance(node, n.CountStar):
        return m.number(sizes.group_size(), exact=False)
    match _function(node):
        case "range" if len(arguments) > 1:
            return m.range_of(first, arguments[1], arguments[2] if len(arguments) > 2 else m.number(1))
        case "collect" | "collect_list":
            size = sizes.group_size()
            # The planner's own guess at how many values differ. Nodes and relationships all do.
            return m.list_of(math.sqrt(size) if node.distinct and first.bytes < ENTITY.bytes else size, first)
        case "count" | "sum":
            return m.number(sizes.group_size(), exact=False)
        case "size" | "length" | "cardinality":
            return m.number(first.size if first.length is not None else max(first.bytes, 10), exact=False)
        case "head" | "last":
            return first.element
        case "properties" | "startnode" | "endnode":
            return ENTITY
        case "nodes" | "relationships":
            return m.list_of(UNKNOWN.size, ENTITY)
        case "labels":
            return m.list_of(2, UNKNOWN)
        case "keys":
            return m.list_of(len(first.entries) or 6, UNKNOWN)
        case "split" if len(arguments) == 2:  # into characters, or else into words at the most
            return m.list_of(max(first.bytes / (6 if arguments[1].bytes else 1), UNKNOWN.size), UNKNOWN)
        case "replace" if len(arguments) == 3:
            growth = max(arguments[2].bytes / max(arguments[1].bytes, 1), 1)
            return Magnitude(bytes=min(first.bytes * growth, m.CEILING), is_text=True)
        case name if name in _TEXTS or (name == "reverse" and first.is_text):
            return Magnitude(bytes=first.bytes, is_text=True)
        case "isempty" | "valuetype":
            return UNKNOWN
        case name if name in _SAME_SIZE or name in _ROUNDING:
            return m.largest(arguments[:1] if name in _ROUNDING else arguments)._replace(exact=False)
    # Any other function may read all of a list that it is given, and may return as much.
    lists = [each for each in arguments if each.length is not None]
    sizes.charge(node, f"{node.name[-1]}(", sizes.rows * sum(each.size for each in lists) / 10)
    return m.largest(lists)


@handles(n.Reduce)
def reduce(sizes: Sizes, node: n.Reduce) -> Magnitude:
    """A size has no fixed point, so it is extrapolated from two turns."""
    start, source = sizes.visit(node.initial), sizes.iterate(node)
    repeats, turns = sizes.turns(node, source), source.size
    sizes.assign(node.accumulator, start)
    sizes.assign(node.accumulator, once := sizes.repeated(node.step, repeats))
    if node.condition:
        sizes.repeated(node.condition, repeats)
    if sizes.is_trying:
        return once
    sizes.is_trying = True
    twice = sizes.repeated(node.step, 0)
    sizes.is_trying = False
    size = _extrapolated(start.bytes, once.bytes, twice.bytes, turns)
    if twice.length is not None:
        end = m.list_of(_extrapolated(start.length or 0, once.size, twice.size, turns), twice.element)
        end = end._replace(bytes=max(end.bytes, size))  # its items may grow too
    elif twice.is_text or twice.entries:
        end = twice._replace(bytes=size)
    else:
        return m.number(_extrapolated(abs(start.number), abs(once.number), abs(twice.number), turns), exact=False)
    copied = turns * end.bytes / 2 if end.is_text else 0  # each turn copies the whole text so far
    sizes.charge(node, f"{node.variable.name} IN ", sizes.rows * (end.bytes / 8 + copied / _COPIED_PER_STEP))
    return end


@handles(*_SUBQUERIES)
def subquery(sizes: Sizes, node: n.SubqueryExpression | n.PatternComprehension | n.PatternExpression) -> Magnitude:
    if sizes.rows:
        sizes.subqueries.append(Nested(node, sizes.rows, sizes.is_concealed))
    if sizes.is_concealed:  # it is planned and judged apart
        return UNKNOWN
    column, known = sizes.column_name, len(sizes.subqueries)
    item = dataflow.search(sizes, node)
    # The outermost stands for those inside it, unless they are concealed.
    sizes.subqueries[known:] = [each for each in sizes.subqueries[known:] if each.concealed]
    if isinstance(node, n.PatternComprehension) or getattr(node, "kind", None) == "COLLECT":
        sizes.column_name, sizes.is_grouped = column, False
        return m.list_of(sizes.group_size(), item)
    return UNKNOWN


def _name(item: n.ProjectionItem, place: int) -> str:
    return variable_name(item) or f"column {place + 1}"


def _function(node: n.Node) -> str | None:
    return ".".join(node.name).lower() if isinstance(node, n.FunctionCall) else None


def _extrapolated(start: float, once: float, twice: float, turns: float) -> float:
    first, second = once - start, twice - once
    if first > 0 and second > 1.5 * first:
        return min(max(start, first) * m.power(second / first, turns), m.CEILING)
    return min(start + max(first, second, 0) * turns, m.CEILING)
