"""Which labels each node can have, and which types each relationship, under one schema.

A node is taken to have one label unless the query or the schema's label sets say otherwise. A name that the schema
lacks makes its entity unknown, so that one slip is not reported again at every hop and property.
"""

from __future__ import annotations

from cypherguard.analysis.budget import Budget
from cypherguard.analysis.constants import Parameters
from cypherguard.analysis.entities import Entity
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.labels.constraints import EMPTY, Names, constraint_of
from cypherguard.analysis.labels.schema_index import SchemaIndex
from cypherguard.analysis.labels.solver import MOST_ROUNDS, Domain, LabelSolver, Misfit
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


class Inference:
    def __init__(self, facts: Facts, index: SchemaIndex, parameters: Parameters | None, budget: Budget) -> None:
        self.index = index
        self.misfits: list[Misfit] = []
        self._parameters = {} if parameters is None else parameters
        self._budget = budget
        self._domains: dict[Entity, Domain] = {}
        self._suspicions: dict[int, Names] = {}
        if index.schema.patterns is not None and facts.links:
            self._solve(facts)
        # In order, so that a long line of options is never followed by recursion.
        for entity in facts.entities:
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
            is_known = None not in options and self._budget.affords(sum(len(each or ()) for each in options))
            candidates = EMPTY.union(*options) if is_known else None  # type: ignore[arg-type]
        elif entity.end_of:
            candidates = self.index.ends(self.domain(entity.end_of[0]).names, entity.end_of[1])
        if everything is None:
            return Domain(None)
        for labels in (*entity.labels, *entity.tests):
            wanted, together = self._wanted(labels, everything)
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

    def _wanted(self, labels: n.LabelExpression, everything: Names) -> tuple[Names | None, Names]:
        """The single labels that satisfy an expression, and those that it asks for together."""
        if type(labels) is n.Label:
            return self.index.singletons.get(labels.name) if labels.name in everything else None, EMPTY
        any_of, none_of, together, _ = constraint_of(labels, self._parameters)
        if not any_of <= everything:
            return None, EMPTY
        if any_of:
            return any_of - none_of or any_of, together
        excludes = none_of and self._budget.affords(len(everything))
        return (everything - none_of or None) if excludes else everything, together

    def _solve(self, facts: Facts) -> None:
        """Narrow both ends of each link until little changes. Links come in the order of the text."""
        solver = LabelSolver(self.index, self.domain, self._budget, turns=True)
        for _ in range(MOST_ROUNDS):
            if not solver.narrow(facts.links) or len(facts.links) == 1:
                break
            for entity in facts.entities:
                if entity.parent in self._domains and entity in self._domains:
                    self._domains[entity].keep(self._domains[entity.parent].names)
        self.misfits = solver.misfits
