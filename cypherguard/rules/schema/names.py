"""Labels, types and properties that the schema lacks."""

from __future__ import annotations

from collections.abc import Collection
from heapq import nsmallest

from cypherguard.analysis.constants import constant_names
from cypherguard.analysis.entities import PropertyUse
from cypherguard.analysis.labels.constraints import EMPTY, Names
from cypherguard.analysis.labels.inference import Inference
from cypherguard.analysis.spelling import near_misses
from cypherguard.diagnostics import Edit, Fix
from cypherguard.rules.base import Context
from cypherguard.rules.schema.growth import Growth
from cypherguard.schema.content import TOOL_LABELS
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_name, quote_string, shown
from cypherguard.syntax.anchors import name_extent

_MOST_LISTED = 12


def listed(names: Collection[str], separator: str = ", ") -> str:
    spelt = [shown(quote_name(name), 60)[1:-1] for name in nsmallest(_MOST_LISTED, names)]
    return separator.join(spelt + ["..."] * (len(names) > _MOST_LISTED))


def check_labels(inference: Inference, growth: Growth, context: Context) -> None:
    labels, types = inference.index.labels, inference.index.types
    for syntax, on_node in context.facts.labels:
        known = labels if on_node else types if on_node is False else labels and types and labels | types
        if known is None:
            continue
        used = (syntax.name,) if type(syntax) is n.Label else constant_names(syntax.expression, context.parameters)  # type: ignore[union-attr]
        for name in used or ():
            code = "unknown-type" if on_node is False else "unknown-label"
            if name in known or name in growth.listed or context.has_enough(code):
                continue
            # Under access rules, nothing shows that a label which the schema lacks is not on hidden nodes.
            if on_node and inference.index.schema.omits_labels and not context.policy.has_access_rules:
                if name in TOOL_LABELS:
                    continue
                # Such a schema has every label with a property or a relationship, so only a bare one can be missing.
                if not (context.facts.properties or context.facts.links or near_misses(name, known)):
                    message = f"The schema has no label {shown(name)}, but it leaves out labels without properties."
                    context.warning(syntax, "unknown-label", message)
                    continue
            kind, other = ("relationship type", "label") if on_node is False else ("label", "relationship type")
            hint = (
                f"It is a {other}."
                if name in (labels or EMPTY) | (types or EMPTY)
                else f"The schema has {listed(known) or 'none'}."
            )
            message = f"The schema has no {kind} {shown(name)}."
            _report(context, syntax, code, message, name, known, hint, name in growth.names)


def check_properties(inference: Inference, growth: Growth, context: Context) -> None:
    for use in context.facts.properties:
        owners = inference.domain(use.owner).names if use.owner else None
        if use.owner and owners is not None and not inference.index.property_kinds(use.owner.is_node, owners, use.key):
            is_new = use.key in growth.keys or not owners.isdisjoint(growth.listed)
            _unknown_property(use, use.owner.is_node, owners, inference, context, is_new)


def _unknown_property(
    use: PropertyUse, is_node: bool, owners: Names, inference: Inference, context: Context, is_new: bool
) -> None:
    if context.has_enough("unknown-property"):
        return
    schema = inference.index.schema
    section = (schema.node_properties if is_node else schema.relationship_properties) or {}
    affordable = context.budget.affords(sum(len(section.get(owner, ())) + 5 for owner in owners))
    known = {key for owner in owners for key in section.get(owner, ())} if affordable else set()
    elsewhere = [owner for by_key in inference.index.owners for owner in by_key.get(use.key, ())]
    if len(owners) > 1 and len(owners) == len(section):
        message = f"No {'node' if is_node else 'relationship'} has the property {shown(use.key)}."
    else:
        message = f"{listed(owners, ' or ')} has no property {shown(use.key)}."
    hint = f"It has {listed(known) or 'none'}." * affordable
    hint += f" {shown(use.key)} is on {listed(elsewhere)}." if elsewhere else ""
    _report(context, use.syntax, "unknown-property", message, use.key, known, hint.strip() or None, is_new)


def _report(
    context: Context,
    syntax: n.Node,
    code: str,
    message: str,
    name: str,
    known: Collection[str],
    hint: str | None,
    is_new: bool,
) -> None:
    if context.has_enough(code) or (context.policy.has_access_rules and context.access.accounts_for(syntax)):
        return
    near = near_misses(name, known, context.budget)
    if is_new and not near:
        return
    is_name = isinstance(syntax, n.Label | n.Property | n.PropertySelector | n.MapEntry)
    extent = name_extent(context.text, syntax) if is_name else (syntax.start, syntax.end)
    fix = None
    if len(near) == 1 and (is_name or isinstance(syntax, n.StringLiteral)):
        fix = Fix((Edit(*extent, (quote_name if is_name else quote_string)(near[0])),), safe=False)
    hint = f"Did you mean {' or '.join(map(shown, near))}?" if near else hint
    (context.warning if is_new else context.error)(extent, code, message, hint, fix)
