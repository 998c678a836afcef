"""Writes under a scope: they must leave the scope property, the shared nodes and what joins them as they are."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from cypherguard.analysis.access.changes import Change, changes_of
from cypherguard.analysis.access.hidden import HiddenData
from cypherguard.analysis.access.values import Elements
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.indexes import hit_column
from cypherguard.analysis.parameters import Parameters
from cypherguard.diagnostics import Findings
from cypherguard.policy import Policy
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk


def check_keys(
    facts: Facts, policy: Policy, parameters: Parameters | None, guards: Collection[int], findings: Findings
) -> None:
    """No write may name the scope property, or be able to. A map in a parameter is judged by the keys that it has."""
    scoped = {scope.property for scope in policy.scopes.values()}
    for change in {id(each.syntax): each for each in changes_of(facts) if each.target.is_node}.values():
        if isinstance(source := change.source, n.MapLiteral):
            change = change._replace(source=n.MapLiteral(tuple(e for e in source.entries if id(e) not in guards)))
        keys = change.keys(parameters)
        if isinstance(source, n.Assignment) and not source.merge:
            message = "Replacing all properties would remove the one that names the tenant."
            findings.error(change.syntax, "scope-property", message, "Write += in place of =.")
        elif change.kind == "create" and isinstance(source, n.Parameter):
            message = "The tenant cannot be added to a map that is a parameter."
            hint = "Name each property, or create the node first and then SET n += $map."
            findings.error(source, "scope-property", message, hint)
        elif keys is None:
            message = "The properties that this writes are not known, so one could be the tenant's."
            findings.error(change.syntax, "scope-property", message, "Name each property, as in SET n.text = row.text.")
        elif taken := keys & scoped:
            message = f"The property {shown(min(taken))} names the tenant, and cannot be written."
            findings.error(change.syntax, "scope-property", message, "Leave it out: a new node is given it for you.")


class SharedNodes:
    """Refuses a write that could reach a shared node, or has the rewrite keep shared nodes out of its pattern."""

    def __init__(self, facts: Facts, hidden: HiddenData) -> None:
        self._facts, self._hidden = facts, hidden
        self._shared = frozenset(label for scope in hidden.policy.scopes.values() for label in scope.shared_labels)
        self._sites = {id(node): node for node in walk(facts.tree)}
        self._written = {
            id(element): clause
            for clause in self._sites.values()
            if isinstance(clause, n.Create | n.Merge)
            for element, _ in facts.graphs[id(clause)].elements
        }

    def check(self) -> None:
        for change in changes_of(self._facts):
            if change.kind == "unknown":
                self._hidden.refuse(change.syntax, "unscopable", "This write cannot be kept in scope.")
            elif self._shared and not self._spares_shared(change):
                kind = "node" if change.target.is_node else "relationship"
                hint = f"Give {'it' if change.target.is_node else 'one of its ends'} a label that is not shared."
                self._hidden.refuse(change.syntax, "shared-write", f"All tenants could see this {kind}.", hint)

    def _spares_shared(self, change: Change) -> bool:
        target = change.target
        if target.is_node and change.kind in ("create", "set-label", "remove-label"):
            labels = change.labels(None)
            if labels is None or labels & self._shared:
                return False
        if target.is_node:
            return change.kind == "create" or change.is_new or self._keep_out([target])
        site = self._sites.get(target.site or 0)
        starts, ends = target.ends
        is_single = isinstance(site, n.RelationshipPattern) and not (site.length or site.quantifier)
        if is_single and getattr(site, "direction", None) == "both" and len(starts) == 2:
            starts, ends = starts[:1], starts[1:]  # each of the two is an end, one way or the other
        return any(side and self._keep_out(side) for side in (starts, ends))

    def _keep_out(self, nodes: Iterable[Elements]) -> bool:
        """Whether none of these nodes is shared, once the rewrite has added the tests that this asks of it."""
        tested = []
        for node in nodes:
            labels, site = node.labels, self._sites.get(node.site or 0)
            if self._shared <= labels.none_of:
                continue
            if not labels.any_of or labels.any_of & self._shared or site is None:
                return False
            if isinstance(clause := self._written.get(id(site)), n.Merge):  # its pattern takes no test
                schema = self._hidden.schema
                if (
                    not schema
                    or schema.label_sets is None
                    or self._hidden.with_companions(labels.any_of) & self._shared
                ):
                    return False
            elif clause is None:
                if not self._hidden.rewritten or (isinstance(site, n.ProcedureCall) and not hit_column(site)):
                    return False
                tested.append(id(site))
        for each in tested:
            self._hidden.exclusions[each, True] |= self._shared
        return True
