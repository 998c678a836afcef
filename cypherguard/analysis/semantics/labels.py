"""Label expressions, and what a WHERE says of a variable's labels."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from cypherguard.analysis import types as t
from cypherguard.analysis.facts import Entity
from cypherguard.analysis.semantics.analyzer import Analyzer
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk
from cypherguard.syntax.anchors import colon_edits

_MAY_TEST_LABELS = frozenset({n.HasLabels, n.Logical, n.Not})


def label_expression(
    an: Analyzer, root: n.LabelExpression, on_node: bool | None, scope: Scope, old_bar: bool = False
) -> None:
    """`old_bar` allows `A|:B`, which only a bare relationship pattern still takes."""
    if type(root) is n.Label and root.name:
        an.facts.labels.append((root, on_node))
        return
    for node in walk(root, skip=n.DynamicLabel):
        if isinstance(node, (n.Label, n.DynamicLabel)):
            an.facts.labels.append((node, on_node))
            if isinstance(node, n.DynamicLabel):
                an.value(node.expression, scope, t.STRING | t.LIST)
            elif not node.name:
                an.problem("invalid-labels", node, "A label or type cannot be empty.")
        elif isinstance(node, n.LabelOr) and node.colons and not old_bar and not an.full:
            message = "Neo4j 5 removed the colon after `|` here."
            an.problem("removed-syntax", node, message, "Write `:A|B`.", colon_edits(an.text, node))
        elif isinstance(node, n.LabelAnd) and node.colons:
            if on_node is False:
                an.problem("invalid-labels", node, "A relationship has one type.", "Write `:A|B` for either.")
            an.label_styles.append((node, True))
        elif isinstance(node, n.LabelExpression) and (on_node or not isinstance(node, n.LabelOr)):
            an.label_styles.append((node, False))


def refine(an: Analyzer, syntax: n.Node, is_node: bool, bound: Type | None) -> Type:
    """A value for a pattern element or label test, which starts from what is known of the variable."""
    parent = bound.entity if bound else None
    entity = Entity(is_node, parent if parent and parent.is_node == is_node else None)
    an.facts.narrowed.append((syntax, entity))
    return Type(t.NODE if is_node else t.RELATIONSHIP, entity)


def narrow(an: Analyzer, where: n.Expression, scope: Scope, fresh: dict[str, Type] | None = None) -> None:
    """Apply the label tests that every row must pass. An entity in `fresh` is this clause's own, and changes."""
    for test in where.operands if type(where) is n.Logical and where.operator == "AND" else (where,):
        if type(test) not in _MAY_TEST_LABELS or not (found := _label_test(test)):
            continue
        name, labels = found
        bound = scope.get(name)
        if bound is None or bound.entity is None or bound.kinds & ~t.ENTITY:
            continue
        if not fresh or name not in fresh:
            bound = scope.names[name] = refine(an, test, bound.entity.is_node, bound)
        assert bound.entity is not None
        bound.entity.demands.append(labels)


@contextmanager
def assuming(an: Analyzer, condition: n.Expression, scope: Scope) -> Iterator[None]:
    """Apply a condition's label tests for a while, as in the branch of a CASE."""
    assumed = Scope(scope)
    narrow(an, condition, assumed)
    owners = {name: owner for name in assumed.names if (owner := scope.owner(name))}
    before = {name: owner.names[name] for name, owner in owners.items()}
    for name, owner in owners.items():
        value = owner.names[name] = assumed.names[name]
        if value.entity:
            value.entity.suspected = []  # what other branches test for says nothing of this one
    yield
    for name, owner in owners.items():
        owner.names[name] = before[name]


def _label_test(test: n.Expression) -> tuple[str, n.LabelExpression] | None:
    """`n:A OR NOT n:B` as the variable's name and `A|!B`."""
    if isinstance(test, n.HasLabels) and isinstance(test.subject, n.Variable):
        return test.subject.name, n.LabelNot(test.labels) if test.negated else test.labels
    if isinstance(test, n.Not) and (inner := _label_test(test.operand)):
        return inner[0], n.LabelNot(inner[1])
    if not isinstance(test, n.Logical) or test.operator == "XOR":
        return None
    parts = [found for operand in test.operands if (found := _label_test(operand))]
    if len(parts) < len(test.operands) or len({name for name, _ in parts}) > 1:
        return None
    return parts[0][0], (n.LabelOr if test.operator == "OR" else n.LabelAnd)(tuple(labels for _, labels in parts))
