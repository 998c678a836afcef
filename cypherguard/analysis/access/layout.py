"""The nodes and relationships that the patterns of one clause find, and the labels and types that they can have."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from cypherguard.analysis.access import conditions as c
from cypherguard.analysis.access.demands import Demand, all_of, any_of, of_condition, of_labels
from cypherguard.analysis.access.values import Source
from cypherguard.syntax import nodes as n

Element = n.NodePattern | n.RelationshipPattern
Triples = Collection[tuple[str, str, str]]
_ROUNDS = 3


@dataclass(eq=False)
class Slot:
    """One variable, one anonymous element, or the nodes inside one repeated relationship."""

    syntax: Element
    is_node: bool
    stated: Demand = field(default_factory=Demand)
    inferred: frozenset[str] = frozenset()
    starts: list[Slot] = field(default_factory=list)  # of a relationship
    ends: list[Slot] = field(default_factory=list)

    @property
    def among(self) -> frozenset[str]:
        return self.stated.among or self.inferred

    def demand(self, demand: Demand) -> None:
        self.stated = all_of((self.stated, demand))

    def source(self) -> Source:
        ends = tuple(node.source() for node in self.starts), tuple(node.source() for node in self.ends)
        return Source(self.is_node, Demand(self.among, self.stated.without), id(self.syntax), ends)


@dataclass
class _Hop:
    pattern: n.RelationshipPattern
    left: Slot
    relationship: Slot
    inner: Slot | None
    right: Slot


class Layout:
    def __init__(self, patterns: Iterable[n.Pattern], where: n.Expression | None) -> None:
        self.slots: list[Slot] = []
        self.named: dict[str, Slot] = {}
        self.lists: set[str] = set()  # variables that stand for one element of each repetition
        self.paths: dict[str, list[Slot]] = {}
        # Each element with the variables that are single where it stands, and likewise each inner WHERE.
        self.elements: list[tuple[Element, Slot, Collection[str]]] = []
        self.conditions: list[tuple[n.Expression, Collection[str]]] = []
        self._hops: list[_Hop] = []
        self._same: list[tuple[Slot, list[Slot]]] = []  # a node that is always one of some others
        selects = False
        for pattern in patterns:
            self._pattern(pattern, None)
            selects |= pattern.selector is not None
        if not selects:  # a selector picks its paths before this WHERE discards any
            self._restrict(where, self.named.keys() - self.lists)

    def infer(self, triples: Triples | None) -> None:
        """Give labels to the slots that the query leaves open: those that their neighbours and the schema allow."""
        for _ in range(_ROUNDS):
            for hop in self._hops if triples else ():
                _infer_hop(hop, triples or ())
            for slot, options in self._same:
                slot.inferred = slot.inferred or any_of(Demand(option.among) for option in options).among

    def _pattern(self, pattern: n.Pattern, group: set[str] | None) -> tuple[Slot | None, Slot | None, list[Slot]]:
        """The first and last node, where they are certain, and all the slots."""
        members: list[Slot] = []
        parts: list[tuple[Slot | None, Slot | None]] = []
        for element in pattern.elements:
            if not isinstance(element, n.ParenthesizedPath):
                members.append(slot := self._slot(element, group))
                parts.append((slot, slot))
                continue
            single = set() if element.quantifier else group
            first, last, inside = self._pattern(element.pattern, single)
            members += inside
            parts.append((first, last))
            if element.where:
                self.conditions.append((element.where, single or ()))
                own = {name for name, slot in self.named.items() if slot in inside}
                # A quantified path may be repeated no times, so its WHERE proves nothing of what is outside it.
                self._restrict(element.where, own if element.quantifier else own - self.lists, inside)
        for at, element in enumerate(pattern.elements):
            before = parts[at - 1][1] if at and _is_node(pattern.elements[at - 1]) else None
            after = parts[at + 1][0] if at + 1 < len(parts) and _is_node(pattern.elements[at + 1]) else None
            first, last = parts[at]
            if isinstance(element, n.RelationshipPattern) and first:
                members += self._hop(element, before, first, after)
            elif isinstance(element, n.ParenthesizedPath) and element.quantifier and first and last:
                for outside, near, far, other in ((before, first, last, after), (after, last, first, before)):
                    if outside:
                        self._same.append((near, [outside, far]))
                        if element.quantifier.lower or other:
                            self._same.append((outside, [near] if element.quantifier.lower else [near, other or near]))
        if pattern.variable:
            self.paths[pattern.variable.name] = members
        plain = _is_node(pattern.elements[0]), _is_node(pattern.elements[-1])
        return parts[0][0] if plain[0] else None, parts[-1][1] if plain[1] else None, members

    def _slot(self, element: Element, group: set[str] | None) -> Slot:
        variable, is_node = element.variable, isinstance(element, n.NodePattern)
        slot = self.named.get(variable.name) if variable else None
        if slot is None or slot.is_node != is_node or _is_repeated(element):
            self.slots.append(slot := Slot(element, is_node))
        slot.demand(of_labels(element.labels))
        single: Collection[str] = () if group is None else group
        if variable:
            self.named.setdefault(variable.name, slot)
            slot.demand(of_condition(element.where, variable))
            if group is not None or _is_repeated(element):
                self.lists.add(variable.name)
            if group is not None:
                group.add(variable.name)
            elif isinstance(element, n.RelationshipPattern) and element.quantifier:
                single = {variable.name}
        self.elements.append((element, slot, single))
        return slot

    def _hop(self, pattern: n.RelationshipPattern, left: Slot | None, slot: Slot, right: Slot | None) -> list[Slot]:
        added = [Slot(pattern, True)] if c.has_inner_nodes(pattern) else []
        left, right = left or Slot(pattern, True), right or Slot(pattern, True)
        self._hops.append(_Hop(pattern, left, slot, added[0] if added else None, right))
        tails, heads = {"out": ([left], [right]), "in": ([right], [left])}.get(pattern.direction, ([left, right],) * 2)
        slot.starts += *tails, *added
        slot.ends += *heads, *added
        self.slots += added
        return added

    def _restrict(self, where: n.Expression | None, single: Iterable[str], within: list[Slot] | None = None) -> None:
        for name in single if where else ():
            self.named[name].demand(of_condition(where, n.Variable(name)))
        for source, step, test in c.for_all(where):
            slots: list[Slot] = []
            match source:
                case n.FunctionCall(("nodes" | "relationships" as part,), (n.Variable(name),)):
                    slots = [slot for slot in self.paths.get(name, ()) if slot.is_node == (part == "nodes")]
                case n.Variable(name) if name in self.lists:
                    slots = [self.named[name]]
            for slot in slots:
                if within is None or slot in within:
                    slot.demand(of_condition(test, step))
                    for inner in (end for end in slot.ends if end.syntax is slot.syntax):
                        inner.demand(any_of(of_condition(test, end) for end in c.ends(step)))


def _infer_hop(hop: _Hop, triples: Triples) -> None:
    direction, types = hop.pattern.direction, hop.relationship.among
    steps = [triple for triple in triples if not types or triple[1] in types]
    steps = (steps if direction != "in" else []) + ([triple[::-1] for triple in steps] if direction != "out" else [])
    leaving = [step for step in steps if not hop.left.among or step[0] in hop.left.among]
    arriving = [step for step in steps if not hop.right.among or step[2] in hop.right.among]
    if hop.inner:
        starts, ends = frozenset(step[0] for step in steps), frozenset(step[2] for step in steps)
        _narrow(hop.inner, starts & ends or ends)
        leaving = arriving = steps
    else:
        leaving = arriving = list(set(leaving).intersection(arriving))
    _narrow(hop.relationship, frozenset(step[1] for step in leaving))
    repetition = hop.pattern.length or hop.pattern.quantifier
    for slot, other, found in ((hop.left, hop.right, leaving), (hop.right, hop.left, arriving)):
        labels = frozenset(step[0 if slot is hop.left else 2] for step in found)
        if not repetition or repetition.lower:
            _narrow(slot, labels)
        elif other.among:  # with no hops, the two ends are one node
            slot.inferred = slot.inferred or labels | other.among


def _narrow(slot: Slot, names: frozenset[str]) -> None:
    """An empty set means that the schema has no such hop, and then it proves nothing."""
    slot.inferred = slot.inferred & names or slot.inferred or names


def _is_node(element: n.Node) -> bool:
    return isinstance(element, n.NodePattern)


def _is_repeated(element: Element) -> bool:
    return isinstance(element, n.RelationshipPattern) and bool(element.length or element.quantifier)
