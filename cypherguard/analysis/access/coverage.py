"""Whether a text, as it stands, keeps every node in scope.

Each node pattern that reads is judged by itself, bound or not, so the verdict rests on no idea of which variables a
place can see. In CREATE and MERGE a bound node can take no test, and a new one must carry the tenant.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from cypherguard.analysis.access import conditions as c
from cypherguard.analysis.access.preconditions import is_precondition
from cypherguard.analysis.entities import Element
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.indexes import hit_column, hit_variable
from cypherguard.analysis.labels.constraints import constraint_of
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


class Coverage:
    """`open` holds the places that can match a node out of scope, and `guards` the ids of our conditions' nodes."""

    def __init__(self, facts: Facts, policy: Policy) -> None:
        self.open: list[n.Node] = []
        self.guards: set[int] = set()
        self._policy = policy
        seen: set[int] = set()
        for node in walk(facts.tree):
            if isinstance(node, n.Match | n.PatternComprehension | n.ParenthesizedPath):
                for pattern in node.patterns if isinstance(node, n.Match) else (node.pattern,):
                    seen.add(id(pattern))
                    self._pattern(pattern, None if pattern.selector else node.where)  # which comes after a selector
            elif isinstance(node, n.Create | n.Merge) and policy.writes:
                graph = facts.graphs[id(node)]
                seen.update(map(id, graph.patterns))
                for element, entity in graph.elements:
                    if entity.is_node and c.is_new(element, facts):
                        self._stamped(element)
            elif isinstance(node, n.Pattern) and id(node) not in seen:
                self._pattern(node, None)
            elif isinstance(node, n.ProcedureCall) and hit_column(node):
                self._index(node)
            elif isinstance(node, n.CaseBranch):
                self._note(part for part in c.conjuncts(node.conditions[0]) if is_precondition(part, policy))

    def _pattern(self, pattern: n.Pattern, where: n.Expression | None) -> None:
        along = list(c.for_all(where))
        nodes = False
        for source, step, test in along if pattern.variable else ():
            if pattern.variable and source == c.call("nodes", pattern.variable):
                nodes |= self._holds([step], test)
            elif pattern.variable and source == c.call("relationships", pattern.variable):
                self._note_type(step, test)
        for element in pattern.elements:
            if isinstance(element, n.NodePattern):
                labels = constraint_of(element.labels).any_of
                if not self._holds([element.variable or n.NullLiteral()], element.where, labels):
                    self.open.append(element)
            elif isinstance(element, n.RelationshipPattern):
                inner = nodes
                if element.variable:
                    self._note_type(element.variable, element.where)
                for source, step, test in along:
                    if source == element.variable:
                        self._note_type(step, test)
                        inner |= self._holds(c.ends(step), test)
                if self._policy.scopes and c.has_inner_nodes(element) and not inner:
                    self.open.append(element)

    def _stamped(self, node: Element) -> None:
        entries = node.properties.entries if isinstance(node.properties, n.MapLiteral) else ()
        for stamp in c.stamps(self._policy):
            written = [entry for entry in entries if entry.key == stamp.key]
            if written and all(entry in c.stamps(self._policy) for entry in written) and stamp in written:
                self._note(written)
            elif node not in self.open[-1:]:
                self.open.append(node)

    def _index(self, call: n.ProcedureCall) -> None:
        hit = hit_variable(call) or n.NullLiteral()
        found = [hit] if hit_column(call) == "node" else c.ends(hit)
        if not self._holds(found, call.yields.where if call.yields else None):
            self.open.append(call)

    def _holds(
        self, nodes: Sequence[n.Expression], where: n.Expression | None, labels: frozenset[str] = frozenset()
    ) -> bool:
        given = c.conjuncts(where)
        needed = [each for node in nodes for each in c.in_scopes(node, self._policy, labels)]
        hiding = [each for node in nodes for each in c.lacking(node, self._policy.hidden_labels)]
        self._note(part for part in given if part in needed or part in hiding)
        return not needed or (n.NullLiteral() not in nodes and all(each in given for each in needed))

    def _note_type(self, relationship: n.Variable, where: n.Expression | None) -> None:
        hiding = c.lacking(relationship, self._policy.hidden_relationship_types)
        self._note(part for part in c.conjuncts(where) if part in hiding)

    def _note(self, conditions: Iterable[n.Node]) -> None:
        self.guards.update(id(node) for condition in conditions for node in walk(condition))
