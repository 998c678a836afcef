"""The names that findings are about, so that a log can say which functions or labels were refused."""

from __future__ import annotations

from cypherguard.database.known.shapes import trees_of
from cypherguard.gate import Report
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


def names_by_code(report: Report) -> dict[str, list[str]]:
    """A finding is about the procedure, function, label, type or property at which it points."""
    if not (report.diagnostics and (trees := trees_of(report.query))):
        return {}
    named = [(node, name) for node in walk(trees[0]) if (name := _name(node))]
    by_span = {(node.start, node.end): name for node, name in named}
    # A finding may point at the key alone: the end of `n.key` and of `.key`, or the start of `key: value`.
    by_end = {node.end: (node.start, name) for node, name in named if isinstance(node, n.Property | n.PropertySelector)}
    by_start = {node.start: (node.end, name) for node, name in named if isinstance(node, n.MapEntry)}
    found: dict[str, dict[str, None]] = {}
    for finding in report.diagnostics:
        start, end = finding.span.start, finding.span.end
        name = by_span.get((start, end))
        if not name and end in by_end and by_end[end][0] <= start:
            name = by_end[end][1]
        if not name and start in by_start and by_start[start][0] >= end:
            name = by_start[start][1]
        if name:
            found.setdefault(finding.code, {})[name] = None
    return {code: list(names) for code, names in found.items()}


def _name(node: n.Node) -> str | None:
    match node:
        case n.ProcedureCall() | n.FunctionCall():
            return ".".join(node.name)
        case n.Label():
            return node.name
        case n.Property() | n.PropertySelector() | n.MapEntry():
            return node.key
    return None
