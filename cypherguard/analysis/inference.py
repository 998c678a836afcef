"""Which labels each node can have, and which types each relationship, under one schema.

A node is taken to have one label unless the query or the schema's label sets say otherwise. A name that the schema
lacks makes its entity unknown, so that one slip is not reported again at every hop and property.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cypherguard.analysis.constants import Parameters, constant_names
from cypherguard.analysis.facts import Entity, Facts, Link, Step
from cypherguard.analysis.schema_index import EMPTY, Names, SchemaIndex
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

_TURNED = {"out": "in", "in": "out", "both": "both"}
_MOST_ROUNDS = 4
_MOST_REPEATS = 12


class Domain:
    """An entity has one of the `candidates`, and maybe any of the `extras` besides. None is unknown."""

    __slots__ = ("candidates", "extras")

    def __init__(self, candidates: Names | None, extras: Names = EMPTY) -> None:
        self.candidates = candidates
        self.extras = extras

    @property
    def names(self) -> Names | None:
        return self.candidates | self.extras if self.extras and self.candidates is not None else self.candidates


class Misfit(NamedTuple):
    """A link that the schema does not have. With `turned`, it has it the other way round."""

    link: Link
    turned: bool
    left: Names
    right: Names


class Inference:
    def __init__(self, facts: Facts, index: SchemaIndex, parameters: Parameters | None) -> None:
        self.index = index
        self.parameters = parameters
        self.misfits: list[Misfit] = []
        self._domains: dict[Entity, Domain] = {}
        self._suspicions: dict[int, Names] = {}
        self._turned: set[int] = set()
        self._dead: set[int] = set()
        if index.schema.patterns is not None and facts.links:
            self._solve(facts)
        # In order, so that a long line of options is never followed by recursion.
        for _, entity in facts.narrowed:
            self.domain(entity)

    def domain(self, entity: Entity) -> Domain:
        found = self._domains.get(entity)
        if found is None:
            if entity.parent is not None:
                self._start_ancestors(entity)
            found = self._domains[entity] = self._start(entity)
        return found

    def _start_ancestors(self, entity: Entity) -> None:
        """Without recursion, since the line can be long."""
        line = []
        while entity.parent is not None and entity.parent not in self._domains:
            entity = entity.parent
            line.append(entity)
        for ancestor in reversed(line):
            self._domains[ancestor] = self._start(ancestor)

    def _start(self, entity: Entity) -> Domain:
        everything = self.index.labels if entity.is_node else self.index.types
        candidates, extras = everything, EMPTY
        if entity.parent is not None:
            inherited = self._domains[entity.parent]
            candidates, extras = inherited.candidates, inherited.extras
        elif entity.options:
            options = [self.domain(option).names for option in entity.options]
            candidates = None if None in options else EMPTY.union(*options)  # type: ignore[arg-type]
        elif entity.end_of:
            candidates = self.index.ends(self.domain(entity.end_of[0]).names, entity.end_of[1])
        if everything is None:
            return Domain(None)
        for demand in entity.demands:
            wanted, together = self._demanded(demand, everything)
            if wanted is None:
                return Domain(None)
            if candidates is None or candidates is everything:
                candidates = wanted
            elif not candidates.isdisjoint(wanted):
                candidates = candidates & wanted
            else:  # the query says that the node has both
                extras, candidates = extras | candidates | wanted, wanted
            if together:
                extras |= together
        if entity.is_node and candidates is not everything:
            if entity.suspected and candidates is not None and len(candidates) == 1:
                extras |= self._suspected(entity, everything) - candidates
            if self.index.schema.label_sets and candidates:
                extras |= self.index.companions(candidates)
        return Domain(candidates, extras)

    def _suspected(self, entity: Entity, everything: Names) -> Names:
        """Labels that the query tests or sets somewhere. Entities of one variable share the list."""
        key = id(entity.suspected)
        if key not in self._suspicions:
            parts = (part for labels in entity.suspected for part in walk(labels, skip=(n.DynamicLabel, n.LabelNot)))
            self._suspicions[key] = everything.intersection(part.name for part in parts if isinstance(part, n.Label))
        return self._suspicions[key]

    def _demanded(self, labels: n.LabelExpression, everything: Names) -> tuple[Names | None, Names]:
        """The single labels that satisfy an expression, and those that it asks for together."""
        if isinstance(labels, n.Label):
            return self.index.singletons.get(labels.name) if labels.name in everything else None, EMPTY
        if isinstance(labels, n.DynamicLabel):
            names = frozenset(constant_names(labels.expression, self.parameters) or ())
            if not names <= everything:
                return None, EMPTY
            return names or everything, names if len(names) > 1 and not labels.any_of else EMPTY
        if isinstance(labels, n.LabelNot):
            if isinstance(labels.operand, n.LabelNot):
                return self._demanded(labels.operand.operand, everything)
            plain = all(isinstance(part, (n.Label, n.LabelOr)) for part in walk(labels.operand))
            excluded = self._demanded(labels.operand, everything)[0] if plain else None
            return (everything - excluded or None) if excluded else everything, EMPTY
        if not isinstance(labels, (n.LabelAnd, n.LabelOr)):
            return everything, EMPTY
        parts = [self._demanded(operand, everything) for operand in labels.operands]
        sets = [names for names, _ in parts if names is not None]
        if len(sets) < len(parts):
            return None, EMPTY
        together = EMPTY.union(*(names for _, names in parts))
        if isinstance(labels, n.LabelOr):
            return EMPTY.union(*sets), together
        named = EMPTY.union(
            *(names for names, part in zip(sets, labels.operands, strict=True) if type(part) is not n.LabelNot)
        )
        shared = everything.intersection(*sets)
        return (shared, together) if shared else (named or None, named)

    def _solve(self, facts: Facts) -> None:
        """Narrow both ends of each link until little changes. Links come in the order of the text."""
        for _ in range(_MOST_ROUNDS):
            changed = False
            for link in facts.links:
                if id(link) not in self._dead:
                    changed |= self._narrow(link)
            if not changed or len(facts.links) == 1:
                break
            for _, entity in facts.narrowed:
                if entity.parent in self._domains and entity in self._domains:
                    self._keep(self._domains[entity], self._domains[entity.parent].names)

    def _narrow(self, link: Link) -> bool:
        left, right = self.domain(link.left), self.domain(link.right)
        for step in link.steps:
            if self.domain(step.relationship).candidates is None or id(step.pattern) in self._dead:
                return False
        turned = id(link) in self._turned
        starts, ends = left.names or self.index.every_label, right.names or self.index.every_label
        fits = self._fit(link, starts, ends, turned)
        if not fits[0] and not turned:
            if isinstance(link.syntax, n.RelationshipPattern):
                fits, turned = self._fit(link, starts, ends, True), True
            self.misfits.append(Misfit(link, turned and bool(fits[0]), starts, ends))
            self._turned.add(id(link))
            self._dead.add(id(link.syntax))
        if not fits[0]:
            self._dead.add(id(link))
            return False
        changed = self._keep(left, fits[0]) | self._keep(right, fits[2])
        return (fits[1] is not None and self._keep(self.domain(link.steps[0].relationship), fits[1])) or changed

    @staticmethod
    def _keep(domain: Domain, fitting: Names | None) -> bool:
        candidates = domain.candidates
        if candidates is None or fitting is None or candidates <= fitting or not domain.extras.isdisjoint(fitting):
            return False
        domain.candidates = candidates & fitting or candidates
        return domain.candidates is not candidates

    def _fit(self, link: Link, starts: Names, ends: Names, turned: bool) -> tuple[Names, Names | None, Names]:
        """The labels at each end, and for a single hop the types, that take part in some match."""
        if link.repetition is None:
            types, direction = self._hop(link.steps[0], turned)
            return self.index.hop(starts, types, direction, ends)
        hops = [self._hop(step, turned) for step in link.steps]
        nodes = [
            self.domain(node).names if node else None for node in (link.first, *(step.node for step in link.steps))
        ]
        reached = self._reach(starts, hops, nodes, link.repetition) & ends
        back = [(types, _TURNED[direction]) for types, direction in reversed(hops)]
        return (
            (self._reach(reached, back, nodes[::-1], link.repetition) & starts or starts) if reached else EMPTY,
            None,
            reached,
        )

    def _hop(self, step: Step, turned: bool) -> tuple[Names, str]:
        direction = step.pattern.direction
        return self.domain(step.relationship).candidates or EMPTY, _TURNED[direction] if turned else direction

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
                labels = self.index.hop(labels, types, direction, self.index.every_label)[2]
                labels = labels & (node or labels) or labels
            count += 1
            if count >= lower:
                if labels <= found:
                    break
                found |= labels
        return found
