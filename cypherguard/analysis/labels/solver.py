"""The label solver: what the patterns of a schema leave possible at both ends of each link."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from cypherguard.analysis.budget import Budget
from cypherguard.analysis.entities import Entity, Link, Step
from cypherguard.analysis.labels.constraints import EMPTY, Names
from cypherguard.analysis.labels.schema_index import SchemaIndex
from cypherguard.syntax import nodes as n

MOST_ROUNDS = 4

_TURNED = {"out": "in", "in": "out", "both": "both"}
_MOST_REPEATS = 12


class Domain:
    """An entity has one of the `candidates`, and maybe any of the `extras` besides. None is unknown.

    `is_bounded` says that the text or a link limits the candidates, even if that leaves all that the schema has.
    """

    __slots__ = ("candidates", "extras", "is_bounded")

    def __init__(self, candidates: Names | None, extras: Names = EMPTY, is_bounded: bool = False) -> None:
        self.candidates = candidates
        self.extras = extras
        self.is_bounded = is_bounded

    @property
    def names(self) -> Names | None:
        return self.candidates | self.extras if self.extras and self.candidates is not None else self.candidates

    def keep(self, fitting: Names | None) -> bool:
        """Drop the candidates that do not fit, unless none would be left. Returns whether any went."""
        candidates = self.candidates
        if candidates is None or fitting is None or candidates <= fitting or not self.extras.isdisjoint(fitting):
            return False
        self.candidates = candidates & fitting or candidates
        return self.candidates is not candidates


class Misfit(NamedTuple):
    """A link that the schema does not have. With `turned`, it has it the other way round."""

    link: Link
    turned: bool
    left: Names
    right: Names


class _OutOfSteps(Exception):
    pass


class LabelSolver:
    """With `turns`, a link that only fits the other way round is read that way, so that one slip is reported once."""

    def __init__(self, index: SchemaIndex, domain: Callable[[Entity], Domain], budget: Budget, turns: bool) -> None:
        self.misfits: list[Misfit] = []
        self._index, self._domain, self._budget, self._turns = index, domain, budget, turns
        self._turned: set[int] = set()
        self._dead: set[int] = set()

    def narrow(self, links: Sequence[Link]) -> bool:
        """One round over the links. Returns whether anything changed. Past the budget, nothing more is learnt."""
        changed = False
        try:
            for link in links:
                if id(link) not in self._dead:
                    changed |= self._narrow(link)
        except _OutOfSteps:
            return False
        return changed

    def _narrow(self, link: Link) -> bool:
        left, right = self._domain(link.left), self._domain(link.right)
        for step in link.steps:
            if self._domain(step.relationship).candidates is None or id(step.pattern) in self._dead:
                return False
        turned = id(link) in self._turned
        starts, ends = left.names or self._index.every_label, right.names or self._index.every_label
        fits = self._fit(link, starts, ends, turned)
        if not fits[0] and not turned:
            if self._turns and isinstance(link.syntax, n.RelationshipPattern):
                fits, turned = self._fit(link, starts, ends, True), True
            self.misfits.append(Misfit(link, turned and bool(fits[0]), starts, ends))
            self._turned.add(id(link))
            self._dead.add(id(link.syntax))
        if not fits[0]:
            self._dead.add(id(link))
            return False
        if link.repetition is None or link.repetition.lower or left.is_bounded or right.is_bounded:
            left.is_bounded = right.is_bounded = True
        changed = left.keep(fits[0]) | right.keep(fits[2])
        if fits[1] is not None:
            relationship = self._domain(link.steps[0].relationship)
            relationship.is_bounded = True
            changed |= relationship.keep(fits[1])
        return changed

    def _fit(self, link: Link, starts: Names, ends: Names, turned: bool) -> tuple[Names, Names | None, Names]:
        """The labels at each end, and for a single hop the types, that take part in some match."""
        if link.repetition is None:
            return self._hop(starts, *self._way(link.steps[0], turned), ends)
        hops = [self._way(step, turned) for step in link.steps]
        inner = link.first, *(step.node for step in link.steps)
        nodes = [self._domain(node).names if node else None for node in inner]
        reached = self._reach(starts, hops, nodes, link.repetition) & ends
        back = [(types, _TURNED[direction]) for types, direction in reversed(hops)]
        starts = (self._reach(reached, back, nodes[::-1], link.repetition) & starts or starts) if reached else EMPTY
        return starts, None, reached

    def _way(self, step: Step, turned: bool) -> tuple[Names, str]:
        direction = step.pattern.direction
        return self._domain(step.relationship).candidates or EMPTY, _TURNED[direction] if turned else direction

    def _hop(self, left: Names, types: Names, direction: str, right: Names) -> tuple[Names, Names, Names]:
        fits, steps = self._index.hop(left, types, direction, right)
        if not self._budget.affords(steps):
            raise _OutOfSteps
        return fits

    def _reach(
        self, labels: Names, hops: Iterable[tuple[Names, str]], nodes: list[Names | None], repeat: n.Repetition
    ) -> Names:
        """Where a repeated path can end. A great least length is lowered, which only allows more."""
        lower = min(repeat.lower, _MOST_REPEATS)
        found = labels if lower == 0 else EMPTY
        count = 0
        while labels and (repeat.upper is None or count < repeat.upper):
            labels = labels & (nodes[0] or labels) or labels
            for (types, direction), node in zip(hops, nodes[1:], strict=True):
                labels = self._hop(labels, types, direction, self._index.every_label)[2]
                labels = labels & (node or labels) or labels
            count += 1
            if count >= lower:
                if labels <= found:
                    break
                found |= labels
        return found
