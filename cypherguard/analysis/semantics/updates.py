"""The clauses that write, and LOAD CSV."""

from __future__ import annotations

from cypherguard.analysis import types as t
from cypherguard.analysis.semantics.checker import TypeCheck, handles
from cypherguard.analysis.semantics.labels import label_expression
from cypherguard.analysis.semantics.mixing import COLONS_BESIDE_IS
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk
from cypherguard.syntax.anchors import labels_follow_is


def check_made_shapes(check: TypeCheck, clause: n.Create | n.Merge, patterns: tuple[n.Pattern, ...]) -> None:
    keyword = clause.keyword if isinstance(clause, n.Create) else "MERGE"
    for pattern in patterns:
        if pattern.selector or pattern.mode or pattern.shortest or (pattern.variable and keyword == "INSERT"):
            check.report(pattern, "invalid-pattern", f"{keyword} takes a plain pattern.")
        for at, element in enumerate(pattern.elements):
            if isinstance(element, n.ParenthesizedPath) or isinstance(element, n.NodePattern) == bool(at % 2):
                check.report(element, "invalid-pattern", f"{keyword} takes nodes that are joined by relationships.")
                break
            _check_element(check, keyword, element)


def _check_element(check: TypeCheck, keyword: str, element: n.NodePattern | n.RelationshipPattern) -> None:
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
        check.report(element, "invalid-pattern", f"{keyword} {fault}.")


@handles(n.Set, n.Remove)
def set_(check: TypeCheck, clause: n.Set | n.Remove) -> None:
    updates = [item for item in clause.items if isinstance(item, n.LabelUpdate)]
    joined = next((update for update in updates if len(update.labels) > 1), None)
    if joined and any(labels_follow_is(check.facts.text, update) for update in updates):
        check.report(joined, "invalid-labels", COLONS_BESIDE_IS, "Write a colon for IS.")
    for item in clause.items:
        if isinstance(item, n.LabelUpdate):
            entity = check.visit(item.variable, t.NODE).entity
            for label in item.labels:
                label_expression(check, label, True)
            if entity:
                entity.suspected += item.labels
        elif not isinstance(item, n.Assignment):
            _property_target(check, item)
        elif isinstance(item.target, n.Variable):
            subject = check.visit(item.target, t.ENTITY)
            check.visit(item.value, t.MAP | t.ENTITY if check.version == 5 else t.MAP)
            for entry in item.value.entries if isinstance(item.value, n.MapLiteral) else ():
                check.facts.types[id(entry)] = check.property(subject, entry.key, entry)
        else:
            _property_target(check, item.target)
            check.visit(item.value)


def _property_target(check: TypeCheck, target: n.Expression) -> None:
    assert isinstance(target, (n.Property, n.Subscript))
    check.visit(target)
    subject = check.facts.types[id(target.subject)]
    if subject.kinds & t.KEYED and not subject.kinds & t.ENTITY:
        check.mismatch(target.subject, subject, t.ENTITY)


@handles(n.Delete)
def delete(check: TypeCheck, clause: n.Delete) -> None:
    for target in clause.targets:
        check.visit(target, t.ENTITY | t.PATH)


@handles(n.LoadCsv)
def load_csv(check: TypeCheck, clause: n.LoadCsv) -> None:
    check.visit(clause.source, t.STRING)
    check.assign(clause.variable, check.external(clause))
