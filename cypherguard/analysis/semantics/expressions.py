"""Literals, lookups, CASE and the expressions that loop over a list."""

from __future__ import annotations

from cypherguard.analysis import dataflow
from cypherguard.analysis import types as t
from cypherguard.analysis.entities import Entity
from cypherguard.analysis.semantics.checker import TypeCheck, handles
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n
from cypherguard.syntax.errors import quoted

_FIXED: dict[type[n.Node], Type] = {
    n.StringLiteral: t.A_STRING,
    n.FloatLiteral: t.A_FLOAT,
    n.BooleanLiteral: t.A_BOOLEAN,
    n.NullLiteral: t.NULL,
    n.CountStar: t.AN_INTEGER,
    n.Parameter: t.ANY,
    n.Keyword: t.ANY,
    n.CaseSubject: t.ANY,
}


@handles(*_FIXED)
def fixed(_check: TypeCheck, node: n.Expression) -> Type:
    return _FIXED[type(node)]


@handles(n.IntegerLiteral)
def integer(check: TypeCheck, node: n.IntegerLiteral) -> Type:
    if not -(2**63) <= node.value < 2**63:
        check.report(
            node,
            "bad-number",
            f"{quoted(check.facts.text, node)} does not fit a 64-bit INTEGER.",
            "Write it as a FLOAT.",
        )
    return t.AN_INTEGER


@handles(n.InterpolatedString)
def interpolated(check: TypeCheck, node: n.InterpolatedString) -> Type:
    for part in node.parts:
        if not isinstance(part, str):
            check.visit(part)
    return t.A_STRING


@handles(n.ListLiteral)
def list_literal(check: TypeCheck, node: n.ListLiteral) -> Type:
    return t.list_of(t.either([check.visit(item) for item in node.items]))


@handles(n.MapLiteral)
def map_literal(check: TypeCheck, node: n.MapLiteral) -> Type:
    return Type(t.MAP, fields={entry.key: check.visit(entry.value) for entry in node.entries})


@handles(n.MapProjection)
def map_projection(check: TypeCheck, node: n.MapProjection) -> Type:
    subject = check.visit(node.subject, t.MAP | t.ENTITY)
    fields: dict[str, Type] = {}
    entity: Entity | None = None
    for item in node.items:
        if isinstance(item, n.MapEntry):
            fields[item.key] = check.visit(item.value).loosened()
        elif isinstance(item, n.Variable):
            fields[item.name] = check.visit(item).loosened()
        elif item.key is not None:
            fields[item.key] = check.property(subject, item.key, item).loosened()
        else:
            entity = subject.entity
            check.budget.spend(len(fields) + len(subject.fields or ()))
            fields = {**(subject.fields or {}), **fields}
    return Type(t.MAP, entity, fields=fields)


@handles(n.Property)
def property_(check: TypeCheck, node: n.Property) -> Type:
    return check.property(check.visit(node.subject, t.KEYED), node.key, node)


@handles(n.PropertyExists)
def property_exists(check: TypeCheck, node: n.PropertyExists) -> Type:
    check.property(check.visit(node.subject, t.ENTITY), node.key, node)
    return t.A_BOOLEAN


@handles(n.Subscript)
def subscript(check: TypeCheck, node: n.Subscript) -> Type:
    subject = check.visit(node.subject, t.LIST | t.KEYED)
    wanted = t.INTEGER if subject.kinds == t.LIST else t.EVERYTHING if subject.kinds & ~(t.MAP | t.ENTITY) else t.STRING
    check.visit(node.index, wanted)
    if isinstance(node.index, n.StringLiteral):
        return check.property(subject, node.index.value, node.index).loosened()
    return subject.item or t.ANY


@handles(n.Slice)
def slice_(check: TypeCheck, node: n.Slice) -> Type:
    subject = check.visit(node.subject, t.LIST)
    for bound in (node.lower, node.upper):
        if bound is not None:
            check.visit(bound, t.INTEGER)
    return t.list_of(subject.item or t.ANY)


@handles(n.Case)
def case(check: TypeCheck, node: n.Case) -> Type:
    if node.subject is not None:
        wanted = (_subject_kinds(condition) for branch in node.branches for condition in branch.conditions)
        check.visit(node.subject, min(wanted))
    results = []
    for branch in node.branches:
        if node.subject is None:
            check.assume(branch.conditions[0])
            results.append(check.visit(branch.result))
            check.leave()
            continue
        for condition in branch.conditions:
            check.visit(condition)
        results.append(check.visit(branch.result))
    if node.default is not None:
        results.append(check.visit(node.default))
    return t.either(results)


def _subject_kinds(condition: n.Expression) -> int:
    """What the value after CASE must be, for this condition after WHEN."""
    if isinstance(condition, n.Predicate) and condition.operator == "=~" and type(condition.left) is n.CaseSubject:
        return t.STRING
    return t.ENTITY if isinstance(condition, n.HasLabels) and type(condition.subject) is n.CaseSubject else t.EVERYTHING


@handles(n.ListPredicate)
def list_predicate(check: TypeCheck, node: n.ListPredicate) -> Type:
    if node.where is None:
        hint = f"Write {node.kind}(x IN list WHERE ...)."
        check.report(node, "wrong-arguments", f"{node.kind}() needs a WHERE.", hint)
    dataflow.loop(check, node)
    return t.A_BOOLEAN


@handles(n.Reduce)
def reduce(check: TypeCheck, node: n.Reduce) -> Type:
    initial = check.visit(node.initial)
    check.iterate(node)
    # Later rounds can hold other nodes than the first, so only the kind carries over.
    kinds = t.NUMBER if initial.kinds in (t.INTEGER, t.FLOAT) else initial.kinds
    check.assign(node.accumulator, Type(kinds))
    coercible = (t.ENTITY if kinds & t.MAP else 0) | (t.MAP if kinds & t.ENTITY else 0)
    step = check.visit(node.step, kinds | coercible | (t.BOOLEAN if kinds & t.LIST else 0))
    if node.condition is None:
        return Type(t.either([Type(kinds), step]).kinds)
    if initial.kinds == t.INTEGER and step.kinds == t.FLOAT:  # reduce() is more lenient
        check.mismatch(node.step, step, t.INTEGER, "Start from a FLOAT, such as 0.0.")
    check.boolean(node.condition)
    return t.A_BOOLEAN
