"""What expressions do with nodes and relationships, and which of their properties they read."""

from __future__ import annotations

from cypherguard.analysis.access import values as v
from cypherguard.analysis.access.flow import ElementFlow, handles
from cypherguard.analysis.access.functions import OPENING, RESULTS
from cypherguard.analysis.access.values import Value
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown


@handles(n.Logical, n.Not, n.Comparison, n.Predicate, n.IsNull, n.IsTyped, n.HasLabels)
@handles(n.Parameter, n.IntegerLiteral, n.FloatLiteral, n.StringLiteral, n.BooleanLiteral, n.NullLiteral)
@handles(n.Keyword, n.CountStar, n.CaseSubject)
def reads_no_property(flow: ElementFlow, node: n.Expression) -> None:
    """Elements are compared and sorted by identity."""
    flow.descend(node)


@handles(n.InterpolatedString, n.Trim, n.Signed, n.IsNormalized)
def may_read_all(flow: ElementFlow, node: n.Expression) -> None:
    """A result or an error message could print an element."""
    flow.hidden.read_all(node, v.anywhere(v.either(flow.descend(node))), "This expression")


@handles(n.Property, n.PropertyExists)
def property_(flow: ElementFlow, node: n.Property | n.PropertyExists) -> Value:
    value = flow.property(node, flow.visit(node.subject), node.key)
    return value if isinstance(node, n.Property) else v.NOTHING


@handles(n.Subscript)
def subscript(flow: ElementFlow, node: n.Subscript) -> Value:
    flow.visit(node.index)
    whole = flow.visit(node.subject)
    if isinstance(node.index, n.StringLiteral):
        return flow.property(node, whole, node.index.value)
    if isinstance(node.index, n.IntegerLiteral):
        return v.items(whole)
    flow.hidden.read_all(node, v.itself(whole), "A computed key")
    return v.at(None, whole) | v.items(whole)


@handles(n.Slice)
def slice_(flow: ElementFlow, node: n.Slice) -> Value:
    flow.any_of((node.lower, node.upper))
    return v.under(v.ITEM, v.items(flow.visit(node.subject)))


@handles(n.ListLiteral)
def list_literal(flow: ElementFlow, node: n.ListLiteral) -> Value:
    return v.under(v.ITEM, flow.any_of(node.items))


@handles(n.Arithmetic)
def arithmetic(flow: ElementFlow, node: n.Arithmetic) -> Value:
    """It joins lists, and appends to them."""
    return v.under(v.ITEM, v.items(flow.any_of(node.operands)))


@handles(n.MapLiteral)
def map_literal(flow: ElementFlow, node: n.MapLiteral) -> Value:
    return v.either([v.under(entry.key, flow.visit(entry.value)) for entry in node.entries])


@handles(n.MapProjection)
def map_projection(flow: ElementFlow, node: n.MapProjection) -> Value:
    whole, entries = flow.visit(node.subject), []
    for item in node.items:
        if isinstance(item, n.Variable):
            entries.append(v.under(item.name, flow.visit(item)))
        elif isinstance(item, n.MapEntry):
            entries.append(v.under(item.key, flow.visit(item.value)))
        elif item.key is not None:
            entries.append(v.under(item.key, flow.property(item, whole, item.key)))
        else:
            flow.hidden.read_all(item, v.itself(whole), "`.*`")
            entries.append(RESULTS["properties"](whole))
    return v.either(entries)


@handles(n.Case)
def case(flow: ElementFlow, node: n.Case) -> Value:
    flow.any_of((node.subject, *(test for branch in node.branches for test in branch.conditions)))
    return flow.any_of((node.default, *(branch.result for branch in node.branches)))


@handles(n.FunctionCall)
def call(flow: ElementFlow, node: n.FunctionCall) -> Value:
    spelt, given = ".".join(node.name), flow.any_of(node.arguments)
    name = spelt.lower() if spelt.isascii() else spelt
    if name not in RESULTS or name in OPENING:
        flow.hidden.read_all(node, v.itself(given) if name in OPENING else v.anywhere(given), shown(f"{spelt}()", 80))
    return RESULTS.get(name, v.scattered)(given)
