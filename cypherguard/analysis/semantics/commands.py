"""Schema, administration and listing commands."""

from __future__ import annotations

from collections.abc import Collection
from itertools import pairwise

from cypherguard.analysis.catalog.listings import listing
from cypherguard.analysis.semantics.calls import dimension_fault
from cypherguard.analysis.semantics.checker import TypeCheck, handles
from cypherguard.analysis.semantics.procedures import check_yields
from cypherguard.analysis.spelling import near_misses
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk
from cypherguard.syntax.anchors import partly_quoted_names

_UNSTORABLE = ("ANY", "MAP", "NODE", "RELATIONSHIP", "PATH", "NOTHING", "NULL", "PROPERTY VALUE")


@handles(n.SchemaCommand, n.AdminCommand, n.Show, n.Terminate)
def command(check: TypeCheck, clause: n.Command) -> None:
    for part in clause.parts if isinstance(clause, (n.Show, n.Terminate)) else ():
        if isinstance(part, n.Expression):
            check.visit(part)
    if isinstance(clause, n.SchemaCommand) and clause.parts[0] == "CREATE":
        _check_definition(check, clause)
    elif not isinstance(clause, n.SchemaCommand):
        _check_graph_names(check, clause)
    for word, version in pairwise(clause.parts):
        if word == "CYPHER" and isinstance(version, n.IntegerLiteral) and version.value not in (5, 25):
            check.report(version, "bad-option", f"There is no Cypher {version.value}.", "The versions are 5 and 25.")
    columns = listing(clause)
    if clause.where:
        if columns:
            _check_columns(check, clause.where, columns.default)
        check.boolean(clause.where)
        if isinstance(clause, n.Terminate):
            check.report(clause.where, "bad-yield", "After TERMINATE, WHERE needs a YIELD.")
    if clause.yields:
        check_yields(check, clause.yields, dict.fromkeys(columns.every, "ANY") if columns else None)
        query = check.facts.tree.query
        if columns and not clause.yields.items and isinstance(query, n.SingleQuery) and query.clauses[0] is clause:
            _check_columns(check, query, columns.every)


def _check_columns(check: TypeCheck, root: n.Node, columns: Collection[str]) -> None:
    """The binder lets any name stand for a column of a listing that does not name its columns."""
    parts = walk(root)
    aliases = {id(part.alias) for part in parts if isinstance(part, n.ProjectionItem | n.YieldItem)}
    for part in parts:
        is_open = id(part) not in check.facts.definitions and id(part) not in aliases
        if type(part) is n.Variable and is_open and part.name not in columns:
            near = near_misses(part.name, columns, check.budget)
            hint = f"Did you mean {shown(near[0])}?" if near else f"It has {', '.join(columns)}."
            check.report(part, "undefined-variable", f"The listing has no column {shown(part.name)} here.", hint)


@handles(n.Use)
def use(check: TypeCheck, clause: n.Use) -> None:
    check.descend(clause)
    _check_graph_names(check, clause)


def _check_graph_names(check: TypeCheck, clause: n.Use | n.Command) -> None:
    for name, start, end in partly_quoted_names(check.facts.text, clause) if check.version == 25 else ():
        message = "Cypher 25 takes backticks only around the whole name of a graph."
        check.report((start, end), "removed-syntax", message, f"Write {shown(name)}.")


def _check_definition(check: TypeCheck, clause: n.SchemaCommand) -> None:
    """An index or a constraint."""
    subject = None
    for part, following in pairwise((*clause.parts, None)):
        if isinstance(part, n.Name) and following == ":":
            subject = subject or part
        elif isinstance(part, n.Name) and following == "." and part != subject:
            check.report(part, "undefined-variable", f"The variable {shown(part.value)} is not defined here.")
        elif isinstance(part, n.ValueType) and (part.not_null or not all(map(_is_storable, walk(part)))):
            check.report(part, "type-mismatch", "A constraint cannot ask for this type.", "Lists need NOT NULL items.")
        elif part == "OPTIONS" and isinstance(following, n.MapLiteral):
            for entry in following.entries:
                _check_option(check, entry)


def _check_option(check: TypeCheck, entry: n.MapEntry) -> None:
    if entry.key.lower() == "indexprovider":
        if check.version == 25:
            check.report(entry, "removed-syntax", "Cypher 25 removed the option indexProvider.", "Leave it out.")
    elif entry.key.lower() != "indexconfig":
        hint = "Settings go inside OPTIONS {indexConfig: {...}}."
        check.report(entry, "bad-option", f"An index has no option {shown(entry.key)}.", hint)
    elif isinstance(entry.value, n.MapLiteral):
        for setting in entry.value.entries:
            if setting.key == "vector.dimensions" and (fault := dimension_fault(setting.value)):
                check.report(setting.value, "bad-option", fault)


def _is_storable(part: n.Node) -> bool:
    assert isinstance(part, n.ValueType)
    if part.name == "LIST":
        return part.items[0].not_null and not part.items[0].items
    return bool(part.items) or part.name not in _UNSTORABLE
