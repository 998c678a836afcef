"""The clauses that write."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.semantics.analyzer import HANDLERS, Analyzer, handles
from cypherguard.analysis.semantics.expressions import lookup
from cypherguard.analysis.semantics.labels import label_expression
from cypherguard.analysis.semantics.mixing import COLONS_BESIDE_IS
from cypherguard.analysis.semantics.patterns import Binder
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk
from cypherguard.syntax.anchors import labels_follow_is


@handles(n.Create)
def create(an: Analyzer, clause: n.Create, scope: Scope) -> Scope:
    _make(an, clause.keyword, clause.patterns, scope)
    return scope


@handles(n.Merge)
def merge(an: Analyzer, clause: n.Merge, scope: Scope) -> Scope:
    _make(an, "MERGE", (clause.pattern,), scope)
    for action in clause.actions:
        set_(an, action.update, scope)
    return scope


def _make(an: Analyzer, keyword: str, patterns: tuple[n.Pattern, ...], scope: Scope) -> None:
    binder = Binder(an, scope)
    made: dict[str, n.Pattern] = {}  # each new variable, and the pattern that makes it
    for pattern in patterns:
        if pattern.selector or pattern.mode or pattern.shortest or (pattern.variable and keyword == "INSERT"):
            an.problem("invalid-pattern", pattern, f"{keyword} takes a plain pattern.")
        for at, element in enumerate(pattern.elements):
            if isinstance(element, n.ParenthesizedPath) or isinstance(element, n.NodePattern) == bool(at % 2):
                an.problem("invalid-pattern", element, f"{keyword} takes nodes that are joined by relationships.")
                break
            _check_element(an, keyword, element)
            if not (variable := element.variable):
                continue
            if variable.name not in made and not scope.owner(variable.name):
                made[variable.name] = pattern
            elif at % 2 or element.labels or element.properties or len(pattern.elements) == 1:
                an.redeclared(variable, f"{keyword} can only join a bound node. Change it with SET.")
        binder.pattern(pattern)
    mark, compared = len(an.uses), len(an.facts.comparisons)
    binder.finish(None)
    if keyword != "MERGE":
        del an.facts.comparisons[compared:]
    for variable, owner in an.uses[mark:]:
        maker = made.get(variable.name) if owner is scope else None
        # Cypher 5 still lets one pattern of a CREATE use another, and a MERGE use itself.
        if maker and (an.version == 25 or (keyword != "MERGE" and maker.start <= variable.start < maker.end)):
            message = f"{shown(variable.name)} is made by this {keyword}, so its properties cannot use it."
            an.problem("undefined-variable", variable, message, "Make it in an earlier clause.")


def _check_element(an: Analyzer, keyword: str, element: n.NodePattern | n.RelationshipPattern) -> None:
    labels = walk(element.labels, skip=n.DynamicLabel) if element.labels else []
    fault = None
    if element.where:
        fault = "takes no WHERE in its pattern"
    elif isinstance(element.properties, n.Parameter) and keyword != "CREATE":
        fault = "cannot take a parameter as the whole map"
    elif any(isinstance(part, n.DynamicLabel) and (part.any_of or keyword == "INSERT") for part in labels):
        fault = "cannot take this dynamic label"
    elif isinstance(element, n.NodePattern):
        if any(isinstance(part, (n.LabelOr, n.LabelNot, n.AnyLabel)) for part in labels):
            fault = "takes plain labels"
        elif keyword == "INSERT" and any(isinstance(part, n.LabelAnd) and part.colons for part in labels):
            fault = "joins labels with `&`, not with colons"
    elif not isinstance(element.labels, (n.Label, n.DynamicLabel)):
        fault = "needs exactly one relationship type"
    elif element.length or element.quantifier:
        fault = "cannot repeat a relationship"
    elif element.direction == "both" and keyword != "MERGE":
        fault = "needs a direction"
    if fault:
        an.problem("invalid-pattern", element, f"{keyword} {fault}.")


@handles(n.Set, n.Remove)
def set_(an: Analyzer, clause: n.Set | n.Remove, scope: Scope) -> Scope:
    updates = [item for item in clause.items if isinstance(item, n.LabelUpdate)]
    joined = next((update for update in updates if len(update.labels) > 1), None)
    if joined and any(labels_follow_is(an.text, update) for update in updates):
        an.problem("invalid-labels", joined, COLONS_BESIDE_IS, "Write a colon for IS.")
    for item in clause.items:
        if isinstance(item, n.LabelUpdate):
            entity = an.value(item.variable, scope, t.NODE).entity
            for label in item.labels:
                label_expression(an, label, True, scope)
            if entity:
                entity.suspected += item.labels
        elif not isinstance(item, n.Assignment):
            _property_target(an, item, scope)
        elif isinstance(item.target, n.Variable):
            subject = an.value(item.target, scope, t.ENTITY)
            an.value(item.value, scope, t.MAP | t.ENTITY if an.version == 5 else t.MAP)
            for entry in item.value.entries if isinstance(item.value, n.MapLiteral) else ():
                lookup(an, subject, entry.key, entry)
        else:
            _property_target(an, item.target, scope)
            an.value(item.value, scope)
    return scope


def _property_target(an: Analyzer, target: n.Expression, scope: Scope) -> None:
    assert isinstance(target, (n.Property, n.Subscript))
    an.value(target, scope)
    subject = an.facts.types[id(target.subject)]
    if subject.kinds & t.KEYED and not subject.kinds & t.ENTITY:
        an.mismatch(target.subject, subject, t.ENTITY)


@handles(n.Delete)
def delete(an: Analyzer, clause: n.Delete, scope: Scope) -> Scope:
    for target in clause.targets:
        an.value(target, scope, t.ENTITY | t.PATH)
    return scope


@handles(n.Foreach)
def foreach(an: Analyzer, clause: n.Foreach, scope: Scope) -> Scope:
    inner = Scope(scope, {clause.variable.name: an.value(clause.source, scope).item or t.ANY})
    for step in clause.clauses:
        if step.effect == "write":
            HANDLERS[type(step)](an, step, inner)
        else:
            an.problem("clause-order", step, "FOREACH holds only clauses that write.", "Use UNWIND or a CALL subquery.")
    return scope
