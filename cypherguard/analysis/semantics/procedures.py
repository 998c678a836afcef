"""Procedure calls, and YIELD."""

from __future__ import annotations

from collections.abc import Mapping

from cypherguard.analysis import catalog
from cypherguard.analysis import types as t
from cypherguard.analysis.entities import Entity
from cypherguard.analysis.semantics.calls import accepted
from cypherguard.analysis.semantics.checker import TypeCheck, handles
from cypherguard.analysis.types import Type
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown


@handles(n.ProcedureCall)
def procedure_call(check: TypeCheck, clause: n.ProcedureCall) -> None:
    name = ".".join(clause.name)
    procedure = catalog.procedure(name, check.version)
    values = [check.visit(argument) for argument in clause.arguments or ()]
    yields = clause.yields
    if not check.facts.is_standalone(clause):
        if clause.arguments is None:
            check.report(clause, "wrong-arguments", "Inside a query, a procedure call needs parentheses.")
        if yields and not yields.items:
            check.report(yields, "bad-yield", "Inside a query, YIELD must list its columns.")
        elif procedure and procedure.columns and not yields:
            check.report(clause, "bad-yield", f"Inside a query, {name} needs a YIELD.", _columns(procedure.columns))
    elif yields and yields.where:
        check.report(yields.where, "clause-order", "A call with WHERE needs a RETURN after it.")
    # APOC's signatures change between releases, so only those of built-in procedures prove anything.
    if procedure and clause.arguments is not None and not name.startswith("apoc."):
        if not procedure.required <= len(values) <= len(procedure.arguments):
            check.report(clause, "wrong-arguments", f"{name} takes ({', '.join(procedure.arguments)}).")
        for argument, value, spelling in zip(clause.arguments, values, procedure.arguments, strict=False):
            if not value.kinds & accepted(spelling):
                check.mismatch(argument, value, accepted(spelling))
    if yields:
        check_yields(check, yields, procedure.columns if procedure else None)


def _columns(columns: Mapping[str, str]) -> str:
    return f"It yields {', '.join(columns)}." if columns else "It yields nothing."


def check_yields(check: TypeCheck, yields: n.Yield, columns: Mapping[str, str] | None) -> None:
    for item in yields.items:
        value = t.ANY
        if columns is not None and item.column not in columns:
            check.report(item, "bad-yield", f"There is no column {shown(item.column)}.", _columns(columns))
        elif columns is not None and (kinds := t.kinds_named(columns[item.column])) != t.MAP:
            value = Type(kinds, Entity(kinds == t.NODE) if kinds in (t.NODE, t.RELATIONSHIP) else None)
        check.assign(item, value)
    check.sort_and_filter(yields)
