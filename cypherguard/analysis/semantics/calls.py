"""Function calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from cypherguard.analysis import catalog
from cypherguard.analysis import types as t
from cypherguard.analysis.binder.expressions import counts_pattern
from cypherguard.analysis.dataflow import search
from cypherguard.analysis.entities import Entity
from cypherguard.analysis.semantics.checker import TypeCheck, handles
from cypherguard.analysis.spelling import near_misses
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown
from cypherguard.syntax.anchors import call_edits

_RENAMED = {"distance": "point.distance", "toint": "toInteger", "rels": "relationships", "str": "toString"}
_BORROWED = {
    **dict.fromkeys(["year", "month", "day", "hour", "minute"], "Read the component, as in date().year."),
    **dict.fromkeys(["now", "getdate", "current_date"], "Use date() or datetime()."),
    **dict.fromkeys(["len", "strlen", "array_length"], "Use size()."),
    **dict.fromkeys(["ifnull", "isnull", "nvl"], "Use coalesce()."),
    **dict.fromkeys(["concat", "join"], "Join strings with +."),
    **dict.fromkeys(["pow", "power"], "Write a ^ b."),
    "contains": "Write a CONTAINS b.",
    "median": "Use percentileCont(x, 0.5).",
    "datediff": "Use duration.between(a, b).",
}
# The server lists these as functions, but they have a syntax of their own.
_LOOPS = {
    **dict.fromkeys(["all", "any", "none", "single"], "x IN list WHERE condition"),
    "reduce": "total = 0, x IN list | total + x",
    "allReduce": "total = 0, x IN list | total + x, condition",
}
# They aggregate nothing, and recent servers still let DISTINCT pass.
_IGNORE_DISTINCT = {"date", "datetime", "localdatetime", "localtime", "time", "duration", "timestamp", "nullIf"}
_IGNORE_DISTINCT |= {"duration_between", "local_datetime", "local_time", "zoned_datetime", "zoned_time"}
_ARGUMENT_HINTS = {"length": "length() takes a path; size() takes a string or list.", "size": "length() takes a path."}


def _element(values: Sequence[Type]) -> Type:
    return values[0].item or t.ANY


def _part(name: str, kind: int) -> Callable[[Sequence[Type]], Type]:
    return lambda values: (values[0].fields or {}).get(name) or t.list_of(Type(kind, Entity(kind == t.NODE)))


# Where a result says more than its signature.
_RESULTS: dict[str, Callable[[Sequence[Type]], Type]] = {
    **dict.fromkeys(["head", "last"], _element),
    **dict.fromkeys(["collect", "collect_list"], lambda values: t.list_of(values[0])),
    **dict.fromkeys(["tail", "coll.distinct", "coll.sort"], lambda values: t.list_of(_element(values))),
    **dict.fromkeys(["min", "max"], lambda values: values[0]),
    "nullIf": lambda values: values[0].loosened(),
    "timestamp": lambda _values: t.ANY,  # the server reads it as `datetime().epochMillis`
    "reverse": lambda values: Type(values[0].kinds & (t.STRING | t.LIST), item=values[0].item),
    "coalesce": t.either,
    "properties": lambda values: Type(t.MAP, values[0].entity, fields=values[0].fields),
    "nodes": _part("nodes", t.NODE),
    "relationships": _part("relationships", t.RELATIONSHIP),
    "startNode": lambda values: Type(t.NODE, _end_of(values[0], 0)),
    "endNode": lambda values: Type(t.NODE, _end_of(values[0], 1)),
}


def _point_fault(value: n.Expression) -> str | None:
    if not isinstance(value, n.MapLiteral):
        return None
    keys = {entry.key for entry in value.entries}
    return (
        None
        if keys >= {"x", "y"} or keys >= {"latitude", "longitude"}
        else "A point needs x and y, or latitude and longitude."
    )


def _percentile_fault(value: n.Expression) -> str | None:
    outside = isinstance(value, (n.IntegerLiteral, n.FloatLiteral)) and not 0 <= value.value <= 1
    return "A percentile lies between 0 and 1." if outside else None


def dimension_fault(value: n.Expression) -> str | None:
    outside = isinstance(value, n.IntegerLiteral) and not 1 <= value.value <= 4096
    return "A vector has 1 to 4096 dimensions." if outside else None


# The server looks into one argument of these, where it is a literal. Each has that argument's place.
_LITERAL_CHECKS = {
    "point": (0, _point_fault),
    "vector": (1, dimension_fault),
    **dict.fromkeys(["percentileCont", "percentileDisc", "percentile_cont", "percentile_disc"], (1, _percentile_fault)),
}


def _end_of(relationship: Type, end: int) -> Entity:
    entity = Entity(True)
    entity.end_of = (relationship.entity, end) if relationship.entity else None
    return entity


@cache
def accepted(spelling: str) -> int:
    """The kinds that an argument of this type takes, with the server's coercions."""
    kinds = t.kinds_named(spelling)
    kinds |= (t.INTEGER if kinds & t.FLOAT else 0) | (t.MAP if kinds & t.POINT else 0)
    return kinds | (t.ENTITY if kinds & t.MAP else 0)


@handles(n.Trim)
def trim(check: TypeCheck, node: n.Trim) -> Type:
    for value in (node.characters, node.source):
        if value is not None:
            check.visit(value, t.STRING)
    return t.A_STRING


@handles(n.FunctionCall)
def call(check: TypeCheck, node: n.FunctionCall, as_condition: bool = False) -> Type:
    function = catalog.resolve(node.name, check.version)
    if function is None:
        for argument in node.arguments:
            check.visit(argument)
        if len(node.name) == 1:  # a plug-in function always has a namespace
            _unknown(check, node)
        return t.ANY
    name = function.name
    if name in _LOOPS:
        check.report(node, "wrong-arguments", f"{name}() takes no plain arguments.", f"Write {name}({_LOOPS[name]}).")
        return t.ANY
    if name == "exists" and len(node.arguments) == 1:
        return _exists(check, node, as_condition)
    if counts_pattern(node, function):
        edits = call_edits(check.facts.text, node, "COUNT { ", " }")
        check.removed(node, f"Neo4j 5 removed {name}() on a pattern.", "Write COUNT { pattern }.", edits)
        search(check, node.arguments[0])  # type: ignore[arg-type]
        return t.AN_INTEGER
    values = [check.visit(argument) for argument in node.arguments]
    if node.distinct and not function.aggregating and len(node.name) == 1 and name not in _IGNORE_DISTINCT:
        check.report(node, "wrong-arguments", f"{name}() is no aggregate, so it takes no DISTINCT.")
    return _apply(check, node, function, values)


def _apply(check: TypeCheck, node: n.FunctionCall, function: catalog.Function, values: list[Type]) -> Type:
    count, name = len(values), function.name
    if name.startswith("apoc."):  # its signatures change between releases
        return t.ANY
    for signature in function.signatures:
        if signature.required <= count and (count <= len(signature.arguments) or signature.variadic):
            break
    else:
        counts = {size for form in function.signatures for size in range(form.required, len(form.arguments) + 1)}
        takes = " or ".join(map(str, sorted(counts))) + " or more" * signature.variadic
        check.report(node, "wrong-arguments", f"{name}() takes {takes} argument{'s' * (takes != '1')}, not {count}.")
        return t.ANY
    for argument, value, spelling in zip(node.arguments, values, signature.arguments, strict=False):
        wanted = t.PRINTABLE if name == "toString" else accepted(spelling)
        if not value.kinds & wanted:
            check.mismatch(
                argument,
                value,
                wanted,
                _ARGUMENT_HINTS.get(name) if value.kinds & (t.PATH | t.LIST | t.STRING) else None,
            )
            return t.ANY
    if name in _LITERAL_CHECKS:
        place, fault_in = _LITERAL_CHECKS[name]
        if fault := fault_in(node.arguments[place]):
            check.report(node.arguments[place], "wrong-arguments", fault)
    result = _RESULTS.get(name)
    return result(values) if result else t.named(signature.returns)


def _unknown(check: TypeCheck, node: n.FunctionCall) -> None:
    name = node.name[0]
    if modern := _RENAMED.get(name.lower()):
        edits = call_edits(check.facts.text, node, f"{modern}(")
        check.removed(node, f"Neo4j no longer has {name}().", f"Write {modern}().", edits)
        return
    near = near_misses(
        name, catalog.suggested_functions(5 if check.version == 5 else check.facts.tree.version), check.budget
    )
    hint = _BORROWED.get(name.lower()) or (f"Did you mean {near[0]}()?" if near else None)
    check.report(node, "unknown-function", f"Cypher {check.version} has no function {shown(name)}.", hint)


def _exists(check: TypeCheck, node: n.FunctionCall, as_condition: bool) -> Type:
    argument = node.arguments[0]
    if isinstance(argument, n.PatternExpression):
        check.boolean(argument)
        return t.A_BOOLEAN
    check.visit(argument)
    if not isinstance(argument, (n.Property, n.Subscript)):
        check.report(node, "wrong-arguments", "exists() takes a pattern.", "Test a value with IS NOT NULL.")
    else:
        edits = call_edits(check.facts.text, node, *(("", " IS NOT NULL") if as_condition else ("(", " IS NOT NULL)")))
        check.removed(node, "Neo4j 5 removed exists() on a property.", "Write IS NOT NULL.", edits)
    return t.A_BOOLEAN
