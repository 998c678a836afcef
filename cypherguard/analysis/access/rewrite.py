"""Add the conditions that keep every node in scope and every hidden label and type out of reach."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import count
from typing import Any, TypeVar

from cypherguard.analysis.access import conditions as c
from cypherguard.analysis.access.hidden import Exclusions
from cypherguard.analysis.access.preconditions import Preconditions
from cypherguard.analysis.binder.projections import variable_name
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.indexes import hit_column, hit_variable
from cypherguard.analysis.labels.constraints import constraint_of
from cypherguard.policy import Policy
from cypherguard.syntax import children
from cypherguard.syntax import nodes as n

N = TypeVar("N", bound=n.Node)
Conditions = list[n.Expression]
Element = n.NodePattern | n.RelationshipPattern | n.ParenthesizedPath


class Rewrite:
    """Works from the root down, since its tables know the nodes of the original tree by their ids."""

    def __init__(self, facts: Facts, policy: Policy, exclusions: Exclusions) -> None:
        self._facts, self._policy, self._exclusions = facts, policy, exclusions
        self._preconditions = Preconditions(facts, policy)
        self._prefix = _unused_prefix(facts)
        self._expressions: dict[n.Node, int] = {}
        self._owner, self._count = "", 0
        self._has_named = False

    def statement(self) -> n.Statement:
        tree = self._facts.tree
        call = tree.query.clauses[-1] if isinstance(tree.query, n.SingleQuery) else None
        if isinstance(call, n.ProcedureCall) and (hit := hit_column(call)):  # a call by itself takes no WHERE
            items = (call.yields and call.yields.items) or (n.YieldItem(hit), n.YieldItem("score"))
            result = n.Return(tuple(n.ProjectionItem(item.alias or n.Variable(item.column)) for item in items))
            return tree.replace(query=n.SingleQuery((self._call(call, n.Yield(items)), result)))
        return self._inside(tree)

    def _changed(self, node: Any) -> Any:
        changed = self._rewritten(node)
        precondition = self._preconditions.get(id(node))
        return n.Case(None, (n.CaseBranch((precondition,), changed),)) if precondition else changed

    def _rewritten(self, node: Any) -> Any:
        match node:
            case tuple():
                return tuple([self._changed(each) for each in node])
            case n.Match():
                after: Conditions = []
                patterns = tuple([self._pattern(pattern, after) for pattern in node.patterns])
                where = c.conjoined(after, self._changed(node.where))
                return node.replace(patterns=patterns, where=where, search=self._changed(node.search))
            case n.ProcedureCall() if hit_column(node):
                return self._call(node, node.yields or n.Yield())
            case n.NodePattern() if self._policy.scopes and c.is_new(node, self._facts):  # of a CREATE or MERGE
                new = self._inside(node)
                entries = new.properties.entries if isinstance(new.properties, n.MapLiteral) else ()
                return new.replace(properties=n.MapLiteral((*entries, *c.stamps(self._policy))))
            case n.Projection():
                return self._projection(node)
            case n.FunctionCall((name,), (n.PatternExpression() as test,)) if name.lower() == "exists":
                if not test.pattern.shortest:
                    return self._changed(test)
            case n.PatternExpression() | n.PatternComprehension() | n.SubqueryExpression():
                # Equal expressions must stay equal, or an ORDER BY would no longer name its grouping key.
                outer = self._owner, self._count, self._has_named
                self._owner, self._count = f"{self._expressions.setdefault(node, len(self._expressions))}_", 0
                changed = self._search(node)
                self._owner, self._count, self._has_named = outer
                return changed
        return self._inside(node) if isinstance(node, n.Node) else node

    def _inside(self, node: N) -> N:
        fields = node.fields()
        return node.replace(**{key: self._changed(value) for key, value in fields.items()}) if children(node) else node

    def _fresh(self) -> n.Variable:
        self._count, self._has_named = self._count + 1, True
        return n.Variable(f"{self._prefix}{self._owner}{self._count}")

    def _projection(self, clause: n.Projection) -> n.Projection:
        # The server names a column by its text, which is about to change.
        items = [
            self._inside(item).replace(alias=n.Variable(self._facts.text[item.start : item.end]))
            if variable_name(item) is None
            else self._inside(item)
            for item in clause.items
        ]
        changed = self._inside(clause.replace(items=()))
        merges = clause.distinct or id(clause) in self._facts.aggregating
        if clause.star and self._has_named and (isinstance(clause, n.Return) or merges):
            # `*` would take in the variables that were added.
            scope = self._facts.scopes[id(clause)]
            starred = scope.visible_at(clause).keys() - {
                self._facts.definitions[id(each)].name for each in clause.items
            }
            items[:0] = (n.ProjectionItem(n.Variable(name)) for name in sorted(starred) if not scope.is_outer(name))
            items = items or [n.ProjectionItem(n.BooleanLiteral(True), self._fresh())]
            changed = changed.replace(star=False)
        return changed.replace(items=tuple(items))

    def _search(self, node: n.PatternExpression | n.PatternComprehension | n.SubqueryExpression) -> n.Expression:
        if isinstance(node, n.SubqueryExpression):
            return self._inside(node)
        after: Conditions = []
        pattern = self._pattern(node.pattern, after)
        if isinstance(node, n.PatternComprehension):
            where = c.conjoined(after, self._changed(node.where))
            return n.PatternComprehension(pattern, where, self._changed(node.projection))
        if not pattern.shortest:  # a bare pattern can introduce no variable
            return n.SubqueryExpression("EXISTS", n.SingleQuery((n.Match((pattern,), c.conjoined(after)),)))
        path = pattern.variable or self._fresh()
        clauses = n.Match((pattern.replace(variable=path),), c.conjoined(after)), n.Return((n.ProjectionItem(path),))
        paths = n.SubqueryExpression("COLLECT", n.SingleQuery(clauses))
        return c.call("head", paths) if pattern.shortest == "shortestPath" else paths

    def _call(self, call: n.ProcedureCall, yields: n.Yield) -> n.ProcedureCall:
        column = hit_column(call) or ""
        if not (hit := hit_variable(call.replace(yields=yields))):
            hit = self._fresh()
            yields = yields.replace(items=(*yields.items, n.YieldItem(column, hit)))
        if column == "node":
            tests = self._of_node(hit, call)
        else:
            tests = self._of_hop(hit, call) + [test for end in c.ends(hit) for test in self._of_node(end, call)]
        where = c.conjoined(tests, self._changed(yields.where))
        return call.replace(arguments=self._changed(call.arguments), yields=yields.replace(where=where))

    def _pattern(self, pattern: n.Pattern, after: Conditions, selected: bool = False) -> n.Pattern:
        """`after` receives the conditions that belong in the WHERE that follows the pattern."""
        selected |= pattern.selector is not None
        elements: list[Element] = []
        path = pattern.variable
        for element in pattern.elements:
            if isinstance(element, n.NodePattern):
                elements.append(self._guarded(element, self._of_node))
            elif isinstance(element, n.ParenthesizedPath):
                inside: Conditions = []
                inner = self._pattern(element.pattern, inside, selected)
                elements.append(element.replace(pattern=inner, where=c.conjoined(inside, self._changed(element.where))))
            elif not (element.length or element.quantifier or pattern.shortest):
                elements.append(self._guarded(element, self._of_hop))
            elif element.quantifier or selected:  # a WHERE after a selector would come too late
                elements.append(self._group(element))
            else:
                step, hop = self._fresh(), self._inside(element)
                of_hops = self._of_hop(step, element)
                of_nodes = self._of_node(step, element) if c.has_inner_nodes(element) else []
                # These are the forms that the planner tests while it walks, not afterwards.
                if (of_hops or of_nodes) and len(pattern.elements) == 3 and (pattern.shortest or not hop.variable):
                    path = path or self._fresh()
                    after += _all(step, c.call("nodes", path), of_nodes)
                    after += _all(step, c.call("relationships", path), of_hops)
                elif of_hops or of_nodes:
                    hop = hop.replace(variable=(hops := hop.variable or self._fresh()))
                    of_ends = [test for end in c.ends(step) for test in self._of_node(end, element) if of_nodes]
                    after += _all(step, hops, of_hops + of_ends)
                elements.append(hop)
        return pattern.replace(elements=tuple(elements), variable=path)

    def _group(self, hop: n.RelationshipPattern) -> n.ParenthesizedPath:
        """A repeated relationship as a quantified path, whose nodes can be tested."""
        nodes = []
        for variable in (self._fresh(), self._fresh()):
            where = c.conjoined(self._of_node(variable, hop))
            nodes.append(n.NodePattern(variable, where=where) if where else n.NodePattern())
        single = self._guarded(hop, self._of_hop).replace(length=None, quantifier=None)
        return n.ParenthesizedPath(n.Pattern((nodes[0], single, nodes[1])), None, hop.length or hop.quantifier)

    def _guarded(self, element: Any, tests: Callable[[n.Expression, n.Node], Conditions]) -> Any:
        changed = self._inside(element)
        if not tests(n.NullLiteral(), element):
            return changed
        variable = element.variable or self._fresh()
        return changed.replace(variable=variable, where=c.conjoined(tests(variable, element), changed.where))

    def _of_node(self, node: n.Expression, site: n.Node) -> Conditions:
        labels = constraint_of(site.labels).any_of if isinstance(site, n.NodePattern) else frozenset()
        absent = {*self._policy.hidden_labels, *self._exclusions.get((id(site), True), ())}
        return c.in_scopes(node, self._policy, labels) + c.lacking(node, absent)

    def _of_hop(self, relationship: n.Expression, site: n.Node) -> Conditions:
        absent: Collection[str] = {
            *self._policy.hidden_relationship_types,
            *self._exclusions.get((id(site), False), ()),
        }
        types = constraint_of(site.labels).any_of if isinstance(site, n.RelationshipPattern) else None
        return c.lacking(relationship, types.intersection(absent) if types else absent)


def _unused_prefix(facts: Facts) -> str:
    """A start that no name in the query has."""
    taken = {each.name.split("_")[1] for each in facts.definitions.values() if each.name.startswith("_s")}
    return next(f"_s{at}_" for at in count() if f"s{at}" not in taken) if taken else "_s"


def _all(step: n.Variable, source: n.Expression, tests: Conditions) -> Conditions:
    return [n.ListPredicate("all", step, source, c.conjoined(tests))] if tests else []
