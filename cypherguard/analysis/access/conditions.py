"""The conditions that keep a query within bounds. The rewrite writes them, and the rule looks for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cypherguard.analysis.entities import Element
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.predicates import conjuncts as conjuncts
from cypherguard.policy import Policy, Scope
from cypherguard.syntax import nodes as n


def in_scope(node: n.Expression, parameter: str, scope: Scope) -> n.Expression:
    """The planner splits this OR, and seeks an index on the property for its first part."""
    owned = n.Comparison((n.Property(node, scope.property), n.Parameter(parameter)), ("=",))
    shared = [n.HasLabels(node, n.Label(label)) for label in sorted(scope.shared_labels)]
    return n.Logical("OR", (owned, *shared)) if shared else owned


def in_scopes(node: n.Expression, policy: Policy, labels: frozenset[str] = frozenset()) -> list[n.Expression]:
    """One condition for each scope, unless the node has one of `labels` and the scope shares them all."""
    return [
        in_scope(node, parameter, scope)
        for parameter, scope in policy.scopes.items()
        if not (labels and labels.issubset(scope.shared_labels))
    ]


def stamps(policy: Policy) -> tuple[n.MapEntry, ...]:
    """The properties that put a new node in scope."""
    return tuple(n.MapEntry(scope.property, n.Parameter(parameter)) for parameter, scope in policy.scopes.items())


def is_new(element: Element, facts: Facts) -> bool:
    """Whether every server takes an element of a CREATE or MERGE as one to create, and not as a bound variable."""
    definition = facts.definitions.get(id(element.variable))
    return definition is None or (definition.syntax is element.variable and not definition.previous)


def lacking(element: n.Expression, names: Iterable[str]) -> list[n.Expression]:
    """One test a name, since `!` and `|` may not stand in a clause that writes `:A:B`."""
    return [n.Not(n.HasLabels(element, n.Label(name))) for name in sorted(names)]


def call(name: str, argument: n.Expression) -> n.Expression:
    return n.FunctionCall((name,), (argument,))


def ends(relationship: n.Expression) -> tuple[n.Expression, n.Expression]:
    return call("startNode", relationship), call("endNode", relationship)


def conjoined(conditions: Iterable[n.Expression], rest: n.Expression | None = None) -> n.Expression | None:
    parts = (*conditions, *conjuncts(rest))
    return n.Logical("AND", parts) if len(parts) > 1 else parts[0] if parts else None


def for_all(where: n.Expression | None) -> Iterator[tuple[n.Expression, n.Variable, n.Expression]]:
    """The list, the variable and the test of each `all(...)` that `where` demands."""
    for part in conjuncts(where):
        if isinstance(part, n.ListPredicate) and part.kind == "all" and part.where:
            source = part.source
            if isinstance(source, n.FunctionCall) and len(source.name) == 1:
                source = source.replace(name=(source.name[0].lower(),))
            yield source, part.variable, part.where


def has_inner_nodes(hop: n.RelationshipPattern) -> bool:
    repetition = hop.length or hop.quantifier
    return repetition is not None and (repetition.upper is None or repetition.upper > 1)
