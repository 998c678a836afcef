"""`CALL { WITH n ... }`, which became `CALL (n) { ... }`."""

from __future__ import annotations

from collections.abc import Collection

from cypherguard.analysis.facts import branches
from cypherguard.diagnostics import Edit
from cypherguard.rules.base import Context
from cypherguard.rules.deprecated.reporting import warn
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_name, walk
from cypherguard.syntax.anchors import opening_brace


def without_scope_clause(clause: n.Subquery, context: Context) -> None:
    if clause.imports is not None:
        return
    text, brace = context.text, opening_brace(context.text, clause)
    imports = _importing_clauses(clause.query)
    items = [item.expression for each in imports for item in each.items]
    names = dict.fromkeys(item.name for item in items if isinstance(item, n.Variable))
    listed = "*" if any(each.star for each in imports) else ", ".join(map(quote_name, names))
    edits = []
    if not context.facts.problems and listed != "*" and _can_stay_in_scope(names, clause, context):
        edits = [Edit(brace, brace, f"({listed}) "), *(_removal(text, each) for each in imports)]
    hint = f"From Neo4j 5.23, write CALL ({listed if len(listed) < 80 else '...'}) {{ ... }}."
    warn(context, (clause.start, brace + 1), "CALL without a variable scope clause is deprecated.", hint, edits)


def _importing_clauses(query: n.Query) -> list[n.With]:
    if isinstance(query, n.Union):
        return [clause for branch in branches(query) for clause in _importing_clauses(branch)]
    if isinstance(query, n.Block):
        return _importing_clauses(query.query)
    clauses = query.clauses[:2] if isinstance(query, n.SingleQuery) else ()
    first = next((clause for clause in clauses if not isinstance(clause, n.Use)), None)
    is_import = isinstance(first, n.With) and (first.star or all(type(i.expression) is n.Variable for i in first.items))
    return [first] if is_import and isinstance(first, n.With) else []


def _can_stay_in_scope(names: Collection[str], clause: n.Subquery, context: Context) -> bool:
    """A scope clause keeps its variables to the end of every branch, so nothing there may use their names afresh."""
    if not names:
        return True
    if not context.budget.affords(clause.end - clause.start):
        return False
    for node in walk(clause.query):
        if isinstance(node, n.Projection | n.Subquery) and node.star:
            return False
        definition = context.facts.definitions.get(id(node))
        if definition is None or definition.name not in names:
            continue
        if isinstance(node, n.ProjectionItem):
            if node.expression != n.Variable(definition.name):
                return False
        elif definition.syntax is node or not isinstance(node, n.Variable):
            return False
    return True


def _removal(text: str, clause: n.With) -> Edit:
    end = clause.end
    while text[end] in " \t\r\n":
        end += 1
    return Edit(clause.start, end, "")
