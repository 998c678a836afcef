"""What the schema, its profile and the parameters add to the facts: closer types, and the data behind a property."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from cypherguard.analysis import types as t
from cypherguard.analysis.budget import Budget
from cypherguard.analysis.entities import Entity, Link
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.labels.inference import Inference
from cypherguard.analysis.labels.schema_index import index_of
from cypherguard.analysis.parameters import Parameters, viewed
from cypherguard.analysis.semantics.operators import result_kinds
from cypherguard.analysis.types import Type
from cypherguard.schema import GraphSchema
from cypherguard.schema.profile import Cardinality, PropertyProfile
from cypherguard.syntax import nodes as n

DATE, ZONED_DATETIME, LOCAL_DATETIME = map(t.kinds_named, ("DATE", "ZONED DATETIME", "LOCAL DATETIME"))

_DEEPEST = 12
_MOST_ITEMS = 20
_LITERAL_KINDS = {n.StringLiteral: t.STRING, n.IntegerLiteral: t.INTEGER, n.FloatLiteral: t.FLOAT}
# By the name of a value's class, which covers the driver's temporal types and Python's.
_PARAMETER_KINDS = {"str": t.STRING, "int": t.INTEGER, "float": t.FLOAT, "bool": t.BOOLEAN, "list": t.LIST}
_PARAMETER_KINDS |= {"dict": t.MAP, "date": DATE, "timedelta": t.DURATION, "duration": t.DURATION}
_KEEP_KIND = ("sum", "min", "max", "abs", "coalesce")
_NOT_NUMBERS = ("timezone", "offset")


class Column(NamedTuple):
    """One property of one label or relationship type."""

    is_node: bool
    owner: str
    key: str


class StoredData:
    """Every answer is a best guess, for warnings. Without a schema there is no `inference`."""

    def __init__(self, facts: Facts, schema: GraphSchema | None, parameters: Parameters | None, budget: Budget) -> None:
        self.facts = facts
        self.parameters = parameters
        self.inference = Inference(facts, index_of(schema.with_profile(None)), parameters, budget) if schema else None
        self.profile = schema.profile if schema else None
        self._kinds: dict[int, int] = {}

    def source(self, node: n.Node) -> n.Node:
        """The expression that a variable was projected from. Any other node is its own source."""
        for _ in range(_DEEPEST):
            definition = self.facts.definitions.get(id(node)) if type(node) is n.Variable else None
            if definition is None or type(definition.syntax) is not n.ProjectionItem:
                break
            node = definition.syntax.expression
        return node

    def declared(self, value: Type) -> int:
        """The kinds of a type, with what the schema says of the property that it comes from."""
        use = value.origin
        if use is None or use.owner is None or self.inference is None:
            return value.kinds
        owners = self.inference.domain(use.owner).names
        if owners is None:
            return t.EVERYTHING
        return self.inference.index.property_kinds(use.owner.is_node, owners, use.key)

    def kinds(self, node: n.Node, depth: int = 0) -> int:
        """The kinds of an expression. Zero where another finding says that it has none."""
        found = _LITERAL_KINDS.get(type(node)) or self._kinds.get(id(node))
        if found is None:
            value = self.facts.types.get(id(node), t.ANY)
            found = self.declared(value)
            if not value.origin and found & (found - 1) and depth < _DEEPEST:
                found = self._closer(self.source(node), depth + 1) & found or found
            elif value.origin and not value.origin.owner and type(node) is n.Property and depth < _DEEPEST:
                found = self._closer(node, depth + 1)
            self._kinds[id(node)] = found
        return found

    def _closer(self, node: n.Node, depth: int) -> int:
        match node:
            case n.Parameter(name):
                return viewed(self.parameters, name, _kind_of)
            case n.Property(subject, key):
                kinds = self.kinds(subject, depth)
                is_temporal = kinds and not kinds & ~(t.INSTANT | t.DURATION)
                return t.INTEGER if is_temporal and key.lower() not in _NOT_NUMBERS else t.EVERYTHING
            case n.Arithmetic(operands, operators):
                kinds = self.kinds(operands[0], depth)
                for symbol, operand in zip(operators, operands[1:], strict=True):
                    kinds = result_kinds(symbol, kinds, self.kinds(operand, depth))
                return kinds
            case n.FunctionCall((name,), arguments) if name.lower() in _KEEP_KIND:
                return self._either(arguments, depth)
            case n.FunctionCall((name,)) if name.lower() == "timestamp":
                return t.INTEGER
            case n.Case(_, branches, default):
                return self._either([*(branch.result for branch in branches), *([default] if default else [])], depth)
        return t.EVERYTHING

    def _either(self, options: Any, depth: int) -> int:
        kinds = 0
        for option in options:
            kinds |= 0 if type(option) is n.NullLiteral else self.kinds(option, depth)
        return kinds

    def item_kinds(self, node: n.Node) -> int:
        """The kinds of the items of a list."""
        source = self.source(node)
        if type(source) is n.Parameter:
            return viewed(self.parameters, source.name, _kind_of_items)
        if type(source) is n.ListLiteral:
            return self._either(source.items[:_MOST_ITEMS], 0)
        item = self.facts.types.get(id(node), t.ANY).item
        return self.declared(item) if item else t.EVERYTHING

    def owner(self, entity: Entity | None) -> str | None:
        """The one label or type that an entity is known by."""
        names = self.inference.domain(entity).candidates if entity and self.inference else None
        if names is None and entity is not None and self.inference is None:
            labels = self.written_labels(entity)
            return labels[0].name if labels and type(labels[0]) is n.Label else None
        return next(iter(names)) if names and len(names) == 1 else None

    def written_labels(self, entity: Entity | None) -> list[n.LabelExpression]:
        """Those that the query demands of an entity, here and where it was matched before."""
        found: list[n.LabelExpression] = []
        for _ in range(_DEEPEST):
            if entity is not None:
                found += [*entity.labels, *entity.tests]
                entity = entity.parent
        return found

    def column(self, node: n.Node) -> Column | None:
        """The property that a value was read from."""
        use = self.facts.types.get(id(node), t.ANY).origin
        if use is None or use.owner is None or (owner := self.owner(use.owner)) is None:
            return None
        return Column(use.owner.is_node, owner, use.key)

    def values(self, node: n.Node) -> PropertyProfile | None:
        """The profile of that property."""
        column = self.profile and self.column(node)
        return self.beside(column).get(column.key) if column else None

    def beside(self, column: Column) -> Mapping[str, PropertyProfile]:
        """The profiles of all the owner's properties."""
        return self.profile.of(column.is_node, column.owner) if self.profile else {}

    def cardinality(self, link: Link) -> Cardinality:
        """That of a link with one relationship pattern, from left to right."""
        if not self.profile or len(link.steps) != 1:
            return Cardinality()
        step = link.steps[0]
        pattern = tuple(self.owner(each) or "" for each in (link.left, step.relationship, link.right))
        forward = self.profile.cardinalities.get(pattern) if step.pattern.direction != "in" else None  # type: ignore[arg-type]
        back = self.profile.cardinalities.get(pattern[::-1]) if step.pattern.direction != "out" else None  # type: ignore[arg-type]
        if forward and back:
            return Cardinality(*[any((*forward, *back)) or None] * 2)
        return forward or (Cardinality(*back[::-1]) if back else Cardinality())


def clash(left: int, right: int) -> bool:
    """Whether values of these kinds are never equal and have no order."""
    return bool(left and right and not left & right and not (left & t.NUMBER and right & t.NUMBER))


def _kind_of(value: object) -> int:
    name = type(value).__name__.lower()
    if name == "datetime":
        return ZONED_DATETIME if getattr(value, "tzinfo", None) else LOCAL_DATETIME
    return _PARAMETER_KINDS.get(name, t.EVERYTHING)


def _kind_of_items(value: object) -> int:
    kinds = 0
    for item in value[:_MOST_ITEMS] if isinstance(value, list | tuple) else ():
        kinds |= _kind_of(item)
    return kinds or t.EVERYTHING
