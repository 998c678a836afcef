"""Variables, literals, lookups, CASE and the expressions that loop over a list."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.facts import Entity, PropertyUse
from cypherguard.analysis.semantics.analyzer import Analyzer, handles
from cypherguard.analysis.semantics.labels import assuming, narrow
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n

_STORED = Type(t.STORABLE)
_FIXED: dict[type[n.Node], Type] = {
    n.StringLiteral: t.A_STRING,
    n.FloatLiteral: t.A_FLOAT,
    n.BooleanLiteral: t.A_BOOLEAN,
    n.NullLiteral: t.NULL,
    n.Keyword: t.ANY,
    n.CaseSubject: t.ANY,
}


@handles(*_FIXED)
def fixed(_an: Analyzer, node: n.Expression, _scope: Scope) -> Type:
    return _FIXED[type(node)]


@handles(n.IntegerLiteral)
def integer(an: Analyzer, node: n.IntegerLiteral, _scope: Scope) -> Type:
    if not -(2**63) <= node.value < 2**63:
        an.problem("bad-number", node, f"{an.quote(node)} does not fit a 64-bit INTEGER.", "Write it as a FLOAT.")
    return t.AN_INTEGER


@handles(n.Parameter)
def parameter(an: Analyzer, node: n.Parameter, _scope: Scope) -> Type:
    an.facts.parameters.append(node)
    return t.ANY


@handles(n.Variable)
def variable(an: Analyzer, node: n.Variable, scope: Scope) -> Type:
    owner = scope if node.name in scope.names else scope.owner(node.name)
    if owner is not None:
        an.uses.append((node, owner))
        return owner.names[node.name]
    if not scope.is_open:
        an.undefined(node, scope)
    return t.ANY


@handles(n.InterpolatedString)
def interpolated(an: Analyzer, node: n.InterpolatedString, scope: Scope) -> Type:
    for part in node.parts:
        if not isinstance(part, str):
            an.value(part, scope)
    return t.A_STRING


@handles(n.ListLiteral)
def list_literal(an: Analyzer, node: n.ListLiteral, scope: Scope) -> Type:
    return t.list_of(t.either([an.value(item, scope) for item in node.items]))


@handles(n.MapLiteral)
def map_literal(an: Analyzer, node: n.MapLiteral, scope: Scope) -> Type:
    return Type(t.MAP, fields={entry.key: an.value(entry.value, scope) for entry in node.entries})


@handles(n.MapProjection)
def map_projection(an: Analyzer, node: n.MapProjection, scope: Scope) -> Type:
    subject = an.value(node.subject, scope, t.MAP | t.ENTITY)
    fields: dict[str, Type] = {}
    entity: Entity | None = None
    for item in node.items:
        if isinstance(item, n.MapEntry):
            fields[item.key] = an.value(item.value, scope).loosened()
        elif isinstance(item, n.Variable):
            fields[item.name] = an.value(item, scope).loosened()
        elif item.key is not None:
            fields[item.key] = lookup(an, subject, item.key, item).loosened()
        else:
            entity = subject.entity
            an.spend(len(fields) + len(subject.fields or ()))
            fields = {**(subject.fields or {}), **fields}
    return Type(t.MAP, entity, fields=fields)


def lookup(an: Analyzer, subject: Type, key: str, node: n.Node) -> Type:
    """The value under `key`. Where that may be a stored property, the use is recorded."""
    if subject.fields is not None and key in subject.fields:
        return subject.fields[key]
    if subject.entity is None and (subject.fields is not None or not subject.kinds & t.ENTITY):
        return t.ANY
    use = PropertyUse(subject.entity, key, node)
    an.facts.properties.append(use)
    return Type(t.EVERYTHING, origin=use) if subject.kinds & ~t.ENTITY else Type(t.STORABLE, None, _STORED, None, use)


@handles(n.Property)
def property_(an: Analyzer, node: n.Property, scope: Scope) -> Type:
    return lookup(an, an.value(node.subject, scope, t.KEYED), node.key, node)


@handles(n.PropertyExists)
def property_exists(an: Analyzer, node: n.PropertyExists, scope: Scope) -> Type:
    lookup(an, an.value(node.subject, scope, t.ENTITY), node.key, node)
    return t.A_BOOLEAN


@handles(n.Subscript)
def subscript(an: Analyzer, node: n.Subscript, scope: Scope) -> Type:
    subject = an.value(node.subject, scope, t.LIST | t.KEYED)
    wanted = t.INTEGER if subject.kinds == t.LIST else t.EVERYTHING if subject.kinds & ~(t.MAP | t.ENTITY) else t.STRING
    an.value(node.index, scope, wanted)
    if isinstance(node.index, n.StringLiteral):
        return lookup(an, subject, node.index.value, node.index).loosened()
    return subject.item or t.ANY


@handles(n.Slice)
def slice_(an: Analyzer, node: n.Slice, scope: Scope) -> Type:
    subject = an.value(node.subject, scope, t.LIST)
    for bound in (node.lower, node.upper):
        if bound is not None:
            an.value(bound, scope, t.INTEGER)
    return t.list_of(subject.item or t.ANY)


@handles(n.Case)
def case(an: Analyzer, node: n.Case, scope: Scope) -> Type:
    if node.subject is not None:
        wanted = (_subject_kinds(condition) for branch in node.branches for condition in branch.conditions)
        an.value(node.subject, scope, min(wanted))
    results = []
    for branch in node.branches:
        if node.subject is None:
            with assuming(an, branch.conditions[0], scope):
                an.condition(branch.conditions[0], scope)
                results.append(an.value(branch.result, scope))
            continue
        for condition in branch.conditions:
            an.value(condition, scope)
        results.append(an.value(branch.result, scope))
    if node.default is not None:
        results.append(an.value(node.default, scope))
    return t.either(results)


def _subject_kinds(condition: n.Expression) -> int:
    """What the value after CASE must be, for this condition after WHEN."""
    if isinstance(condition, n.Predicate) and condition.operator == "=~" and type(condition.left) is n.CaseSubject:
        return t.STRING
    return t.ENTITY if isinstance(condition, n.HasLabels) and type(condition.subject) is n.CaseSubject else t.EVERYTHING


def _loop(an: Analyzer, node: n.ListComprehension | n.ListPredicate | n.Reduce, scope: Scope) -> Scope:
    """The scope of a loop's body. Its variable may shadow another."""
    return Scope(scope, {node.variable.name: an.value(node.source, scope, t.LIST).item or t.ANY})


@handles(n.ListComprehension)
def list_comprehension(an: Analyzer, node: n.ListComprehension, scope: Scope) -> Type:
    inner = _loop(an, node, scope)
    if node.where is not None:
        narrow(an, node.where, inner)
        an.condition(node.where, inner)
    return t.list_of(an.value(node.projection, inner) if node.projection else inner.names[node.variable.name])


@handles(n.ListPredicate)
def list_predicate(an: Analyzer, node: n.ListPredicate, scope: Scope) -> Type:
    inner = _loop(an, node, scope)
    if node.where is None:
        an.problem("wrong-arguments", node, f"{node.kind}() needs a WHERE.", f"Write {node.kind}(x IN list WHERE ...).")
    else:
        narrow(an, node.where, inner)
        an.condition(node.where, inner)
    return t.A_BOOLEAN


@handles(n.Reduce)
def reduce(an: Analyzer, node: n.Reduce, scope: Scope) -> Type:
    initial = an.value(node.initial, scope)
    inner = _loop(an, node, scope)
    # Later rounds can hold other nodes than the first, so only the kind carries over.
    kinds = t.NUMBER if initial.kinds in (t.INTEGER, t.FLOAT) else initial.kinds
    inner.names[node.accumulator.name] = Type(kinds)
    coercible = (t.ENTITY if kinds & t.MAP else 0) | (t.MAP if kinds & t.ENTITY else 0)
    step = an.value(node.step, inner, kinds | coercible | (t.BOOLEAN if kinds & t.LIST else 0))
    if node.condition is None:
        return Type(t.either([Type(kinds), step]).kinds)
    if initial.kinds == t.INTEGER and step.kinds == t.FLOAT:  # reduce() is more lenient
        an.mismatch(node.step, step, t.INTEGER, "Start from a FLOAT, such as 0.0.")
    an.condition(node.condition, inner)
    return t.A_BOOLEAN
