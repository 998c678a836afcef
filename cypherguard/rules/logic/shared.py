"""What the parts of the rule share."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

from cypherguard.analysis.budget import Budget, OverBudget
from cypherguard.analysis.constants import NOT_CONSTANT, constant
from cypherguard.analysis.grain import Grain
from cypherguard.analysis.parameters import viewed
from cypherguard.diagnostics import Edit, Fix
from cypherguard.rules.base import Context
from cypherguard.syntax import children, shown, walk
from cypherguard.syntax import nodes as n
from cypherguard.syntax.errors import quoted


def grain(context: Context) -> Grain:
    """It has a budget of its own: where that runs out, warnings are lost, and nothing is refused."""
    if "grain" not in context.facts.derived:
        flow = Grain(context.facts, Budget(context.text))
        try:
            flow.run()
        except (OverBudget, RecursionError):
            flow = Grain(context.facts, Budget(""))
        context.facts.derived["grain"] = flow
    return context.facts.derived["grain"]  # type: ignore[no-any-return]


class Mentions(NamedTuple):
    """What the query does anywhere. It often shows that the author has thought of a pitfall."""

    parents: dict[int, n.Node]
    keys: set[str]  # in lower case, of properties and components
    null_tested: set[Hashable]  # property keys, and parameters
    updated: set[object]  # the definitions of variables that a SET changes


def mentions(context: Context) -> Mentions:
    if "mentions" not in context.facts.derived:
        found = context.facts.derived["mentions"] = Mentions({}, set(), set(), set())
        for node in walk(context.tree):
            found.parents.update(dict.fromkeys(map(id, children(node)), node))
            match node:
                case n.Property(_, key):
                    found.keys.add(key.lower())
                case n.IsNull(tested) | n.FunctionCall(("coalesce" | "COALESCE",), (tested, *_)):
                    found.null_tested.add(tested if type(tested) is n.Parameter else getattr(tested, "key", None))
                case n.LabelUpdate(target) | n.Assignment(n.Property(target) | n.Subscript(target) | target):
                    found.updated.add(context.facts.definitions.get(id(target)))
    return context.facts.derived["mentions"]  # type: ignore[no-any-return]


def function_name(node: n.Node | None) -> str:
    """In lower case. Empty for any other node than a call."""
    return ".".join(node.name).lower() if type(node) is n.FunctionCall else ""


def said(node: n.Node, context: Context) -> str:
    return shown(node.key) if type(node) is n.MapEntry else quoted(context.text, node)


def text_of(node: n.Node, context: Context) -> str:
    return context.text[node.start : node.end]


def replacing(node: n.Node, text: str) -> Fix:
    return Fix((Edit(node.start, node.end, text),), safe=False)


def value_if(node: n.Node, test: Any, context: Context) -> Any:
    """The constant value of `node` if it passes `test`, which must be hashable. Otherwise `NOT_CONSTANT`.

    A parameter is read whole only if it passes, so that all other values of it share one cached verdict.
    """
    source = context.stored.source(node)
    if type(source) is n.Parameter:
        return constant(source, context.parameters) if viewed(context.parameters, source.name, test) else NOT_CONSTANT
    value = constant(source) if isinstance(source, n.Expression) else NOT_CONSTANT
    return value if value is not NOT_CONSTANT and test(value) else NOT_CONSTANT


def options_of(value: n.Expression, operator: str) -> tuple[n.Expression, ...]:
    """The items of a list after IN, or else the value itself."""
    return value.items if operator == "IN" and type(value) is n.ListLiteral else (value,)
