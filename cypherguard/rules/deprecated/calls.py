"""Deprecated functions and procedures."""

from __future__ import annotations

from cypherguard.analysis.catalog.lifecycle import Kind, deprecation, is_missing
from cypherguard.diagnostics import Edit
from cypherguard.rules.base import Context
from cypherguard.rules.deprecated.reporting import target, warn
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_name
from cypherguard.syntax.anchors import called_name_extent


def function(node: n.FunctionCall, context: Context) -> None:
    name = ".".join(node.name) if len(node.name) > 1 else node.name[0].lower()
    _check("function", name, node, context)


def procedure(node: n.ProcedureCall, context: Context) -> None:
    _check("procedure", ".".join(node.name), node, context)


def _check(kind: Kind, name: str, node: n.FunctionCall | n.ProcedureCall, context: Context) -> None:
    found = deprecation(kind, name, target(context))
    if found is None or is_missing(kind, node.name, [target(context)]):
        return
    extent = called_name_extent(context.text, node)
    edits = [Edit(*extent, found.renamed)] if found.renamed else []
    if name == "db.create.setVectorProperty" and isinstance(node, n.ProcedureCall):
        edits = _without_yield(node, extent, context)
    is_gone = name.startswith(("db.", "dbms.")) and is_missing(kind, node.name, [25])
    message = f"The {kind} {name}() is deprecated{', and Cypher 25 does not have it' * is_gone}."
    warn(context, extent, message, found.advice, edits, f"deprecated-{kind}")


def _without_yield(call: n.ProcedureCall, name: tuple[int, int], context: Context) -> list[Edit]:
    """The old procedure yields the node that it was given, so a WITH can take the place of its YIELD."""
    match call:
        case n.ProcedureCall(_, [n.Variable(given), *_], n.Yield([item]) as yields, False) if item.column == "node":
            if not context.facts.is_standalone(call):
                column = quote_name(item.alias.name if item.alias else item.column)
                projection = f"WITH *, {quote_name(given)} AS {column}"
                return [Edit(*name, "db.create.setNodeVectorProperty"), Edit(yields.start, item.end, projection)]
    return []
