"""What a query may create, update and delete."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from cypherguard.analysis import catalog
from cypherguard.analysis.access.changes import changes_of
from cypherguard.analysis.budget import OverBudget
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.parameters import Parameters
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk

ANY = "*"
_ANYTHING = frozenset({ANY})


@dataclass(frozen=True)
class WriteSummary:
    """The labels and relationship types that a query may create, update and delete. False if it writes nothing.

    `properties` are those that it may set or remove. In each set, `"*"` stands for names that the text does not prove.
    `detaches` says that a deleted node takes its relationships with it, whatever their types.
    """

    create: frozenset[str] = frozenset()
    update: frozenset[str] = frozenset()
    delete: frozenset[str] = frozenset()
    properties: frozenset[str] = frozenset()
    detaches: bool = False

    def __bool__(self) -> bool:
        return bool(self.create or self.update or self.delete)

    def __str__(self) -> str:
        parts = [
            f"{verb} {'anything' if ANY in names else ', '.join(sorted(names))}"
            for verb, names in (("create", self.create), ("update", self.update), ("delete", self.delete))
            if names
        ]
        return f"May {'; '.join(parts)}{', with all relationships' * self.detaches}." if parts else "Writes nothing."


def write_summary(readings: Sequence[Facts], parameters: Parameters | None) -> WriteSummary:
    every = [node for facts in readings for node in walk(facts.tree)]
    risks = {catalog.risk_of(".".join(node.name)) for node in every if isinstance(node, n.ProcedureCall)}
    try:
        changes = [change for facts in readings for change in changes_of(facts)]
    except (OverBudget, RecursionError):
        changes = None
    if changes is None or risks & {"write", "dynamic", "unknown"} or any(each.kind == "unknown" for each in changes):
        return WriteSummary(_ANYTHING, _ANYTHING, _ANYTHING, _ANYTHING, detaches=True)
    names: dict[str, set[str]] = {"create": set(), "update": set(), "delete": set(), "properties": set()}
    for change in changes:
        if change.kind in ("create", "set-label"):
            names["create"] |= change.labels(parameters) or _ANYTHING
        if change.kind == "delete" or not change.is_new:
            names["delete" if change.kind == "delete" else "update"] |= change.target.labels.any_of or _ANYTHING
        keys = change.keys(parameters)
        names["properties"] |= _ANYTHING if keys is None else keys
    detaches = any(isinstance(node, n.Delete) and node.detach for node in every)
    return WriteSummary(**{kind: frozenset(found) for kind, found in names.items()}, detaches=detaches)
