"""Counts and sums that see other rows than their author thinks."""

from __future__ import annotations

from collections.abc import Iterable

from cypherguard.analysis.constants import constant_integer
from cypherguard.analysis.grain import NO_PARTS, Grain, Hop, Part, Rows
from cypherguard.analysis.predicates import Test
from cypherguard.diagnostics import Edit, Fix
from cypherguard.rules.base import Context
from cypherguard.rules.logic import lost_rows
from cypherguard.rules.logic.shared import function_name, grain, replacing, said
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_name

_MOST_AGGREGATES = 12
_LEAST_DISTINCT_IN_KEY = 0.9
_TESTS = (n.Comparison, n.Predicate, n.IsNull, n.Logical, n.Not, n.HasLabels)


def projected(clause: n.Projection, context: Context) -> None:
    aggregating = context.facts.aggregating
    if clause.star or clause.group_by:
        return
    found = [call for item in clause.items for call in aggregating.get(id(item), ())]
    calls = [call for call in found if function_name(call) in ("count", "sum", "avg") or type(call) is n.CountStar]
    if not calls or len(calls) > _MOST_AGGREGATES or not _may_mislead(clause, calls, context):
        return
    flow = grain(context)
    if (rows := flow.before.get(id(clause))) is None:
        return
    keys = [flow.lookup(item) for item in clause.items if id(item) not in aggregating]
    grouping = _Grouping(flow, rows, NO_PARTS.union(*[key.parts for key in keys]), calls, context)
    whole_keys = {key.part for key in keys}
    for call in calls:
        if isinstance(call, n.FunctionCall):
            is_found = grouping.counts_its_key(call, whole_keys) or (not call.distinct and grouping.is_inflated(call))
            is_found = is_found or lost_rows.counted_items(call, grouping.keys, rows, context)
        else:
            is_found = grouping.counts_unmatched(call, clause)
        if is_found or grouping.counts_both_ways(call):
            return
    grouping.check_twins()


def _may_mislead(clause: n.Projection, calls: list[n.Expression], context: Context) -> bool:
    """False for the commonest queries, one aggregate over patterns that are joined, which then need no dataflow."""
    facts = context.facts
    if context.stored.profile or len(calls) > 1 or context.facts.has_optional:
        return True
    graphs = facts.graphs.values()
    unjoined = sum(len(graph.patterns) - any(entity.parent for _, entity in graph.elements) for graph in graphs)
    if unjoined > 1:
        return True
    counted = getattr(calls[0], "arguments", ())[:1]
    name = counted[0].name if counted and type(counted[0]) is n.Variable else None
    is_key = any(type(item.expression) is n.Variable and item.expression.name == name for item in clause.items)
    return is_key or any(link.repetition or link.steps[0].pattern.direction == "both" for link in facts.links)


class _Grouping:
    """One projection's aggregates, the rows that go into it, and the parts that its keys are computed from."""

    def __init__(
        self, flow: Grain, rows: Rows, keys: frozenset[Part], calls: list[n.Expression], context: Context
    ) -> None:
        self.flow, self.rows, self.keys, self.context = flow, rows, keys, context
        self.plain = [call for call in calls if isinstance(call, n.FunctionCall) and not call.distinct]
        self.read = NO_PARTS.union(*[flow.value(call).parts for call in self.plain])
        self.pinned = {part for part, subject in rows.pinned if not self._repeats(subject)}

    def _repeats(self, subject: n.Node | None) -> bool:
        profile = subject and self.context.stored.values(subject)
        return bool(profile and profile.distinct is not None and profile.distinct < _LEAST_DISTINCT_IN_KEY)

    def _is_many(self, hop: Hop, from_left: bool, known: set[Part]) -> bool:
        """Whether the hop is proved to give several rows for one node at this end."""
        near, far = (hop.left, hop.right) if from_left else (hop.right, hop.left)
        many = self.context.stored.cardinality(hop.link)[not from_left]
        # Without a profile: the query adds up something on this branch too, so it expects several.
        expects_many = near in self.keys and not {far, hop.between}.isdisjoint(self.read - known)
        return expects_many if many is None else many

    def _settled(self, start: Iterable[Part], surely: bool = False) -> set[Part]:
        """The parts that have one value once those at `start` do. Unless `surely`, what is not known counts as one."""
        known, size = set(start), -1
        while len(known) > size and self.context.budget.affords(len(self.rows.hops) + len(self.rows.ties)):
            size = len(known)
            for tie in () if surely else self.rows.ties:
                known.update(tie if not known.isdisjoint(tie) else ())
            for hop in self.rows.hops:
                if hop.between in known:
                    known.update((hop.left, hop.right))
                elif hop.left in known and hop.right in known:
                    known.update(() if self._has_routes(hop) else (hop.between,))
                elif not surely and (hop.left in known or hop.right in known):
                    known.update(() if self._is_many(hop, hop.left in known, known) else (hop.left, hop.right))
        return known if len(known) == size else set(self.rows.parts)

    def _has_routes(self, hop: Hop) -> bool:
        """Whether several paths can join the same two nodes. In a tree they cannot."""
        link, stored = hop.link, self.context.stored
        if not link.repetition or link.repetition.upper == 1 or hop.is_shortest or False in stored.cardinality(link):
            return False
        # One type that leads from one label to another is mostly a hierarchy.
        pattern = link.steps[0].pattern
        is_one_way = type(pattern.labels) is n.Label and pattern.direction != "both"
        return not is_one_way or stored.owner(link.left) == stored.owner(link.right) or all(stored.cardinality(link))

    def is_inflated(self, call: n.FunctionCall) -> bool:
        argument = call.arguments[0]
        value, name = self.flow.value(argument), function_name(call)
        if not value.parts or value.parts <= self.keys or (name == "count" and value.part is None):
            return False
        known = self._settled(value.parts | self.keys | self.pinned)
        if known.issuperset(self.rows.parts):
            return False
        hops = [hop for hop in self.rows.hops if hop.between not in known and {hop.left, hop.right} & known]
        hop = min(hops, key=lambda hop: value.parts.isdisjoint((hop.left, hop.right)), default=None)
        if hop is None and name == "avg":
            return False
        where = (
            f"each match of {said(hop.link.syntax, self.context)}"
            if hop
            else "each row of a pattern that it does not join"
        )
        hint, fix = "Aggregate before the rows multiply, or keep each once with WITH DISTINCT.", None
        if name == "count":
            hint, fix = "Write count(DISTINCT ...) to count each once.", _distinct(argument)
        message = f"{said(call, self.context)} takes the same {said(argument, self.context)} again for {where}."
        self.context.report(call, "inflated-aggregate", message, hint, fix)
        return True

    def counts_its_key(self, call: n.FunctionCall, whole_keys: set[Part | None]) -> bool:
        value = self.flow.value(call.arguments[0])
        if function_name(call) != "count" or not value.is_matched or value.part not in whole_keys:
            return False
        if not (call.distinct or self._settled(filter(None, whole_keys), surely=True).issuperset(self.rows.parts)):
            return False
        message = f"{said(call.arguments[0], self.context)} is also a grouping key, so each group counts only itself."
        self.context.report(call, "constant-count", message, "Leave what you count out of the other columns.")
        return True

    def counts_unmatched(self, call: n.Node, clause: n.Projection) -> bool:
        used = NO_PARTS.union(*[self.flow.value(item.expression).parts for item in clause.items])
        for optional in self.rows.optional[-1:] if not self.flow.has_written else ():  # after a write, it is a receipt
            graph = self.context.facts.graphs[id(optional)]
            own = [entity for _, entity in graph.elements if self.flow.parts.get(entity) is entity]
            if own and used.isdisjoint(own) and set(own) <= set(self.rows.parts):
                named = [each.name for each, entity in graph.singles.items() if entity in own]
                is_visible = named and named[-1] in self.context.facts.scopes[id(clause)].visible_at(clause)
                fix = replacing(call, f"count({quote_name(named[-1])})") if is_visible else None
                message = "count(*) counts rows, so it gives 1 where the OPTIONAL MATCH finds nothing."
                self.context.report(call, "optional-match", message, "Count a variable of the optional pattern.", fix)
                return True
        return False

    def counts_both_ways(self, call: n.Node) -> bool:
        if len(self.rows.hops) != 1 or getattr(call, "distinct", False) or function_name(call) == "avg":
            return False
        (hop,), stored = self.rows.hops, self.context.stored
        link, ends = hop.link, {hop.left, hop.right}
        is_symmetric = link.steps[0].pattern.direction == "both" and stored.owner(link.left) == stored.owner(link.right)
        is_symmetric &= link.left.labels == link.right.labels or stored.owner(link.left) is not None
        if (
            not is_symmetric
            or link.repetition
            or not ends.isdisjoint(self.keys | self.rows.filtered | self.flow.value(call).parts)
        ):
            return False
        message = (
            f"This hop has no direction, so it matches each relationship twice, and {said(call, self.context)} doubles."
        )
        self.context.report(link.syntax, "inflated-aggregate", message, "Give the hop a direction.")
        return True

    def check_twins(self) -> None:
        counts = [call for call in self.plain if function_name(call) == "count"]
        matched = {value.part: call for call in counts if (value := self.flow.value(call.arguments[0])).is_matched}
        if len(matched) > 1:
            first, second = list(matched.values())[:2]
            message = (
                f"{said(first, self.context)} and {said(second, self.context)} both count the rows, "
                "so they are always equal."
            )
            self.context.report(second, "inflated-aggregate", message, "Write count(DISTINCT ...) to count each once.")


def _distinct(argument: n.Node) -> Fix:
    return Fix((Edit(argument.start, argument.start, "DISTINCT "),), safe=False)


def counted_condition(call: n.FunctionCall, context: Context) -> None:
    if call.distinct:
        return
    counted = call.arguments[0]
    is_flag = type(counted) is n.Case and counted.default in (n.IntegerLiteral(0), n.BooleanLiteral(False))
    if is_flag or isinstance(counted, _TESTS):
        message = "count() counts every value but null, so it counts the rows that fail the condition too."
        context.report(call, "constant-count", message, "Write count(CASE WHEN condition THEN 1 END).")


def never_zero(test: Test, context: Context) -> bool:
    if type(test.subject) is not n.Variable or type(test.value) is not n.IntegerLiteral:
        return False
    if (test.operator, constant_integer(test.value)) not in (("=", 0), ("<", 1), ("<=", 0)):
        return False
    if is_found := grain(context).value(test.subject).is_positive:
        message = f"{said(test.subject, context)} counts the rows of a group, and a group has at least one."
        context.report(
            test.syntax, "never-true", message, "To find what lacks a pattern, write WHERE NOT EXISTS { ... }."
        )
    return is_found
