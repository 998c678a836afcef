"""The type check as a dataflow analysis: its state, and its answers to the driver."""

from __future__ import annotations

from collections.abc import Sequence

from cypherguard.analysis import types as t
from cypherguard.analysis.budget import Budget
from cypherguard.analysis.constants import constant_integer
from cypherguard.analysis.dataflow import Dataflow
from cypherguard.analysis.entities import Entity, PatternGraph, PropertyUse
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.labels.constraints import label_tests
from cypherguard.analysis.scopes import Definition
from cypherguard.analysis.types import Type
from cypherguard.diagnostics import Edit, Findings, Fix
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk
from cypherguard.syntax.errors import quoted

_STORED = Type(t.STORABLE)


class TypeCheck(Dataflow[Type, None]):
    unknown = t.ANY

    def __init__(self, facts: Facts, findings: Findings, budget: Budget) -> None:
        super().__init__(facts, budget)
        self.findings = findings
        self.report = findings.report
        self.version = facts.version
        self.has_old_forms = False  # `:A:B` or shortestPath(), which cannot stand beside their successors
        self.label_styles: dict[int, bool] = {}  # of each compound label expression, whether colons join it

    def unhandled(self, node: n.Node) -> Type:
        raise NotImplementedError(type(node).__name__)

    def join(self, values: Sequence[Type]) -> Type:
        return t.either(values)

    def item(self, value: Type) -> Type:
        return value.item or t.ANY

    def result(self, node: n.Expression, item: Type, source: Type) -> Type:
        if isinstance(node, n.SubqueryExpression):
            return {"EXISTS": t.A_BOOLEAN, "COUNT": t.AN_INTEGER}.get(node.kind) or t.list_of(item.loosened())
        return t.A_BOOLEAN if isinstance(node, n.ListPredicate) else t.list_of(item)

    def external(self, node: n.LoadCsv | n.InTransactions | n.Search) -> Type:
        if isinstance(node, n.LoadCsv) and not node.headers:
            return t.list_of(t.A_STRING)
        return t.A_FLOAT if isinstance(node, n.Search) else Type(t.MAP)

    def patterns(self, owner: n.Node, graph: PatternGraph) -> None:
        self.handlers[n.Pattern](self, owner, graph)

    def sort_and_filter(self, clause: n.Projection | n.Paging | n.Yield) -> None:
        where = clause.where if isinstance(clause, (n.With, n.Yield)) else None
        if where:
            self.narrow(where)
        if isinstance(clause, n.Projection) and clause.group_by:
            self.descend(clause.group_by)
        for item in clause.order_by:
            self.visit(item.expression)
        if where:
            self.boolean(where)
        for keyword, count in (("SKIP", clause.skip), ("LIMIT", clause.limit)):
            if count is not None and not (type(count) is n.IntegerLiteral and 0 <= count.value < 2**63):
                self.check_count(keyword, count)

    def check_count(self, keyword: str, count: n.Expression) -> None:
        found, parts = self.visit(count), walk(count)
        self.budget.spend(len(parts))
        used = (self.facts.definitions.get(id(part)) for part in parts if type(part) is n.Variable)
        if any(definition and not definition.is_inside(count) for definition in used):
            self.report(count, "bad-paging", f"{keyword} cannot depend on a variable.", "Use a number or a parameter.")
        elif any(isinstance(part, (n.Pattern, n.Query)) for part in parts):
            self.report(count, "bad-paging", f"{keyword} cannot hold a pattern or a subquery.")
        elif found is t.NULL or not found.kinds & t.INTEGER or (constant_integer(count) or 0) < 0:
            self.report(count, "bad-paging", f"{keyword} takes a whole number that is not negative.")

    def iterate(self, loop: n.ListComprehension | n.ListPredicate | n.Reduce | n.Foreach) -> Type:
        source = self.visit(loop.source, t.EVERYTHING if isinstance(loop, n.Foreach) else t.LIST)
        self.assign(loop.variable, self.item(source))
        return source

    def condition(self, node: n.Expression) -> None:
        self.narrow(node)
        self.boolean(node)

    def visit(self, node: n.Node, wanted: int = t.EVERYTHING) -> Type:
        """The type of an expression, which is an error unless it can be one of the `wanted` kinds."""
        found: Type | None = self.handlers[type(node)](self, node)
        if found is None:
            return t.ANY
        self.facts.types[id(node)] = found
        if found.kinds & wanted:
            return found
        self.mismatch(node, found, wanted)
        return t.ANY

    def boolean(self, node: n.Expression) -> None:
        """An expression that is true or false. Only here can a pattern stand by itself."""
        kind = type(node)
        if kind is n.PatternExpression or kind is n.FunctionCall:
            found = self.facts.types[id(node)] = self.handlers[kind](self, node, True)
        else:
            found = self.visit(node)
        # The server lets a value pass that only may be a list.
        if not found.kinds & t.BOOLEAN and (found.kinds == t.LIST or not found.kinds & t.LIST):
            self.mismatch(node, found, t.BOOLEAN, "Write NOT isEmpty(...)." if found.kinds == t.LIST else None)

    def mismatch(self, node: n.Node, found: Type, wanted: int, hint: str | None = None) -> None:
        if found.kinds == t.LIST and found.item and found.item.kinds & wanted:
            hint = hint or "UNWIND the list, or take its elements in a comprehension."
        message = (
            f"{quoted(self.facts.text, node)} is {t.described(found.kinds)}, where {t.described(wanted)} is needed."
        )
        self.report(node, "type-mismatch", message, hint)

    def removed(self, node: n.Node, message: str, hint: str, edits: tuple[Edit, ...]) -> None:
        """Syntax of an older release, with the edits that keep its meaning."""
        self.budget.spend(node.end - node.start)
        self.report(node, "removed-syntax", message, hint, Fix(edits, safe=True) if edits else None)

    def property(self, subject: Type, key: str, node: n.Node) -> Type:
        """The value under `key`. Where that may be a stored property, the use is recorded."""
        if subject.fields is not None and key in subject.fields:
            return subject.fields[key]
        if subject.entity is None and (subject.fields is not None or not subject.kinds & t.ENTITY):
            return t.ANY
        use = PropertyUse(subject.entity, key, node)
        self.facts.properties.append(use)
        return (
            Type(t.EVERYTHING, origin=use) if subject.kinds & ~t.ENTITY else Type(t.STORABLE, None, _STORED, None, use)
        )

    def compared(self, node: n.Node, left: Type, right: Type) -> None:
        if left.origin or right.origin:
            self.facts.comparisons.append((node, left, right))

    def narrow(self, condition: n.Expression, own: dict[Definition, Entity] | None = None) -> list[Entity]:
        """Apply the label tests that every row must pass. An entity in `own` is the current clause's, and changes."""
        made = []
        for definition, labels in label_tests(condition, self.facts).items():
            bound = self.values.get(definition)  # type: ignore[arg-type]
            if bound is None or (entity := bound.entity) is None or bound.kinds & ~t.ENTITY:
                continue
            assert isinstance(definition, Definition)
            if not own or definition not in own:
                made.append(entity := Entity(entity.is_node).continuing(entity))
                self.facts.entities.append(entity)
                self.refine(definition, Type(t.NODE if entity.is_node else t.RELATIONSHIP, entity))
            entity.tests += (labels,)
        return made

    def assume(self, condition: n.Expression) -> None:
        """Check a condition, and apply its label tests until `leave`, as in the branch of a CASE."""
        self.enter()
        for entity in self.narrow(condition):
            entity.suspected = []  # what other branches test for says nothing of this one
        self.boolean(condition)


handles = TypeCheck.handles
