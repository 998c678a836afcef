"""The values that a query is given, as far as they bear on its cost."""

from __future__ import annotations

from cypherguard.database.plan.selections import Population, Selections
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


def counting_parameters(statement: n.Statement) -> frozenset[str]:
    """The parameters whose number, and not only whose shape, may decide how much work there is."""
    every = walk(statement)
    if not any(map(_makes_a_list_of_given_length, every)):
        counts = (getattr(node, field, None) for node in every for field in ("skip", "limit"))
        every = [part for count in counts if count for part in walk(count)]
    return frozenset(node.name for node in every if isinstance(node, n.Parameter))


def stored_inputs(selections: Selections) -> dict[int, tuple[Population, str]]:
    """By the id of its node, each property that may decide how often something loops."""
    pending = [each for node in selections.nodes for each in _deciding(node)]
    found, seen = {}, set()
    if len(pending) == 1:  # one loop takes as many turns whatever its items are
        seen = {id(part) for node in selections.nodes if _lists_items(node) for part in walk(node)}
    while pending:
        for node in walk(pending.pop(), skip=(n.Pattern, n.Predicate, n.Comparison)):
            if id(node) not in seen:
                seen.add(id(node))
                if isinstance(node, n.Property) and (population := selections.population(node.subject)):
                    found[id(node)] = population, node.key
                elif isinstance(node, n.Variable) and (source := selections.source(node)):
                    pending.append(source)
    return found


def _deciding(node: n.Node) -> tuple[n.Expression, ...]:
    match node:
        case n.Unwind() | n.Foreach() | n.ListComprehension() | n.ListPredicate():
            return (node.source,)
        case n.Reduce():
            return node.source, node.initial
        case n.Predicate(operator="=~"):
            return (node.left,)
        case n.FunctionCall(name=(name,)) if name.lower() == "range":
            return node.arguments
    return ()


def _lists_items(node: n.Node) -> bool:
    return isinstance(node, n.ListLiteral) or (isinstance(node, n.FunctionCall) and node.name[-1].lower() == "collect")


def _makes_a_list_of_given_length(node: n.Node) -> bool:
    return isinstance(node, n.Slice) or (isinstance(node, n.FunctionCall) and node.name[-1].lower() == "range")
