"""Procedure calls, and YIELD."""

from __future__ import annotations

from collections.abc import Mapping

from cypherguard.analysis import catalog
from cypherguard.analysis import types as t
from cypherguard.analysis.facts import Entity
from cypherguard.analysis.semantics.analyzer import Analyzer, handles
from cypherguard.analysis.semantics.calls import accepted
from cypherguard.analysis.semantics.labels import narrow
from cypherguard.analysis.semantics.projections import paging
from cypherguard.analysis.semantics.scope import Scope
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown


@handles(n.ProcedureCall)
def procedure_call(an: Analyzer, clause: n.ProcedureCall, scope: Scope, standalone: bool = False) -> Scope:
    name = ".".join(clause.name)
    procedure = catalog.procedure(name, an.version)
    values = [an.value(argument, scope) for argument in clause.arguments or ()]
    yields = clause.yields
    if not standalone:
        if clause.arguments is None:
            an.problem("wrong-arguments", clause, "Inside a query, a procedure call needs parentheses.")
        if yields and not yields.items:
            an.problem("bad-yield", yields, "Inside a query, YIELD must list its columns.")
        elif procedure and procedure.columns and not yields:
            an.problem("bad-yield", clause, f"Inside a query, {name} needs a YIELD.", _columns(procedure.columns))
    elif yields and yields.where:
        an.problem("clause-order", yields.where, "A call with WHERE needs a RETURN after it.")
    # APOC's signatures change between releases, so only those of built-in procedures prove anything.
    if procedure and clause.arguments is not None and not name.startswith("apoc."):
        if not procedure.required <= len(values) <= len(procedure.arguments):
            an.problem("wrong-arguments", clause, f"{name} takes ({', '.join(procedure.arguments)}).")
        for argument, value, spelling in zip(clause.arguments, values, procedure.arguments, strict=False):
            if not value.kinds & accepted(spelling):
                an.mismatch(argument, value, accepted(spelling))
    if yields:
        bind_yields(an, yields, procedure.columns if procedure else None, scope)
    return scope


def _columns(columns: Mapping[str, str]) -> str:
    return f"It yields {', '.join(columns)}." if columns else "It yields nothing."


def bind_yields(an: Analyzer, yields: n.Yield, columns: Mapping[str, str] | None, scope: Scope) -> None:
    scope.is_open |= not yields.items
    for item in yields.items:
        value = t.ANY
        if columns is not None and item.column not in columns:
            an.problem("bad-yield", item, f"There is no column {shown(item.column)}.", _columns(columns))
        elif columns is not None and (kinds := t.kinds_named(columns[item.column])) != t.MAP:
            value = Type(kinds, Entity(kinds == t.NODE) if kinds in (t.NODE, t.RELATIONSHIP) else None)
        an.declare(item.alias or n.Variable(item.column, start=item.start, end=item.end), value, scope)
    # A listing sorts and filters by the columns' own names too.
    inner = Scope(scope, {item.column: t.ANY for item in yields.items if item.alias and not scope.owner(item.column)})
    paging(an, yields, inner)
    if yields.where:
        narrow(an, yields.where, scope)
        an.condition(yields.where, inner)
