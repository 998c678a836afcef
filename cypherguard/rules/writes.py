from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from cypherguard.analysis import catalog
from cypherguard.diagnostics.codes import CODES
from cypherguard.policy import Writes
from cypherguard.rules.base import Context, Rule
from cypherguard.rules.schema.names import listed
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown

if TYPE_CHECKING:
    from cypherguard.analysis.access.changes import Change
    from cypherguard.analysis.access.values import Elements

_Refusal = tuple[str, str]  # a message and a hint


class WritesRule(Rule):
    """Under `Policy.writes`, everything that a write can touch is listed. It passes only what the text proves.

    Elements are followed through aliases, lists, maps, paths, CASE and subqueries. A node may be updated or deleted if
    it is sure to have a listed label. A new node needs all of its labels listed, and so does each node that a MERGE may
    create. docs/writes.md has the details.
    """

    name = "writes"
    codes = CODES[name]

    def visit_Statement(self, node: n.Statement, context: Context) -> None:
        writes = context.policy.writes
        if not (writes and context.policy.permits_writes):
            return
        from cypherguard.analysis.access.changes import changes_of

        # Sets have no order, and the same query must always get the same message.
        refusals: dict[int, tuple[n.Node, set[_Refusal]]] = {}
        for change in changes_of(context.facts):
            if refusal := _refusal(change, writes, context):
                refusals.setdefault(id(change.syntax), (change.syntax, set()))[1].add(refusal)
        for syntax, found in refusals.values():
            context.error(syntax, "unlisted-write", *min(found))

    def visit_InTransactions(self, node: n.InTransactions, context: Context) -> None:
        if context.policy.writes and "in-transactions" in context.policy.allow:  # or else the read-only rule refuses it
            message = "IN TRANSACTIONS commits as it goes, so it cannot be rolled back."
            context.error(node, "unbounded-write", message, "Leave it out.")

    def visit_ProcedureCall(self, node: n.ProcedureCall, context: Context) -> None:
        if not context.policy.writes:
            return
        from cypherguard.analysis.access.changes import changes_of

        # Without a write clause the query runs read-only, so the server stops a procedure that we do not know.
        risk = catalog.risk_of(name := ".".join(node.name))
        if risk == "dynamic" or (risk == "unknown" and changes_of(context.facts)):
            message = f"{shown(name, 80)} could write what the policy does not list, or commit by itself."
            context.error(node, "unbounded-write", message, "Write with CREATE, MERGE, SET and DELETE.")


def _refusal(change: Change, writes: Writes, context: Context) -> _Refusal | None:
    target = change.target
    if change.kind == "unknown":
        return "It is not known what this could change.", "Write a plainer query, with a new name for each variable."
    if change.kind == "create":
        return _uncreatable(change, writes, context)
    if change.kind == "delete":
        return _out_of_reach("delete", target, writes.delete)
    if change.kind != "update":
        return _relabelling(change, writes, context)
    if change.is_new:
        return None
    if refusal := _out_of_reach("update", target, writes.update):
        return refusal
    keys = change.keys(context.parameters)
    for key in [None] if keys is None else sorted(keys):
        if not _has_one_of(target, writes.updating(key)):
            narrowed = sorted(target.labels.any_of & writes.narrowed.keys())
            some = "; ".join(f"{listed([name])}: {listed(writes.narrowed[name]) or 'none'}" for name in narrowed)
            what = "could change any property" if key is None else f"changes the property {shown(key)}"
            return f"This {what} of {_described(target)}.", f"Set only these, each by its name. {some}."
    return None


def _uncreatable(change: Change, writes: Writes, context: Context) -> _Refusal | None:
    labels, hint = change.labels(context.parameters), _only("create", writes.create)
    if labels is None:
        return "This label or type is computed, so it could be any.", hint
    if not labels and change.kind == "create":
        return "This could create a node without a label.", f"Give it a label, or MATCH it first. {hint}"
    if unlisted := labels.difference(writes.create):
        what = "a node with the label" if change.target.is_node else "a relationship of the type"
        return f"This could create {what} {listed(unlisted)}.", f"If it exists already, MATCH it first. {hint}"
    return None


def _relabelling(change: Change, writes: Writes, context: Context) -> _Refusal | None:
    """Labels decide what may be done to a node, so no write may change that for a node that was there before."""
    target, labels = change.target, change.labels(context.parameters)
    if labels is None or not labels.issubset(writes.create):
        message = f"This changes {f'the label {listed(labels.difference(writes.create))}' if labels else 'any label'}."
        return message, f"Only these can be set or removed: {listed(writes.create) or 'none'}."
    if not change.is_new and (refusal := _out_of_reach("relabel", target, writes.updating(None))):
        return refusal
    for names in (writes.update, writes.delete):
        moved = labels.intersection(names)
        if moved and (change.kind == "remove-label" or not (change.is_new or _has_one_of(target, names))):
            message = f"The label {listed(moved)} decides what may be written, so it cannot be changed here."
            return message, "Set a property instead."
    return None


def _out_of_reach(verb: str, target: Elements, names: Collection[str]) -> _Refusal | None:
    if _has_one_of(target, names):
        return None
    how = "Give it a label in its pattern." if target.is_node else "Give it a type in its pattern."
    return (
        f"This could {verb} {_described(target, names)}.",
        f"{how * (not target.labels.any_of)} {_only(verb, names)}".strip(),
    )


def _has_one_of(target: Elements, names: Collection[str]) -> bool:
    labels = target.labels
    return not labels.all_of.isdisjoint(names) or (bool(labels.any_of) and labels.any_of.issubset(names))


def _described(target: Elements, without: Collection[str] = ()) -> str:
    kind, names = "node" if target.is_node else "relationship", target.labels.any_of.difference(without)
    return f"{listed(names, ' or ')} {kind}s" if names else f"any {kind}"


def _only(verb: str, names: Collection[str]) -> str:
    return f"The policy lets a query {verb} {f'only {listed(names)}' if names else 'nothing'}."
