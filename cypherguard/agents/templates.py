"""Reviewed queries, and the test of whether a draft is one of them with values filled in."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from cypherguard.diagnostics import Diagnostic
from cypherguard.errors import UsageError
from cypherguard.gate import Report
from cypherguard.syntax import Source, nodes, parse
from cypherguard.tools.core import Statement


class _NotAValue(Exception):
    """An expression stands where only a literal may."""


class Templates:
    """Queries with parameters. A draft matches one if their trees are equal but for a literal at each parameter."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = () if isinstance(texts, str) else tuple(texts)
        if not self.texts or not all(isinstance(text, str) for text in self.texts):
            raise UsageError("templates must be a list of one or more queries")
        self._trees = [parse(text) for text in self.texts]

    def match(self, draft: Report) -> Statement | None:
        """The template's own text and the draft's values, so that nothing that the model wrote runs as Cypher."""
        for text, tree in zip(self.texts, self._trees, strict=True):
            if draft.tree and (values := _values(tree, draft.tree)) is not None:
                return text, values
        return None


def mismatch(draft: Report) -> Report:
    """The report on a draft that matches no template."""
    if draft.tree is None:
        return draft
    message = "This is not one of the allowed queries."
    hint = "Copy one exactly, with a literal value in place of each $parameter, or leave the query empty."
    span = Source(draft.query).span(0, len(draft.query))
    return Report(draft.query, [Diagnostic("template", "not-a-template", "error", message, span, hint)])


def _values(template: nodes.Statement, draft: nodes.Statement) -> dict[str, Any] | None:
    given: dict[str, nodes.Node] = {}
    pending: list[tuple[Any, Any]] = [(template, draft)]
    while pending:
        ours, theirs = pending.pop()
        if isinstance(ours, nodes.Parameter):
            if given.setdefault(ours.name, theirs) != theirs:
                return None
        elif type(ours) is not type(theirs):
            return None
        elif isinstance(ours, nodes.Node):
            pending += zip(ours.fields().values(), theirs.fields().values(), strict=True)
        elif isinstance(ours, tuple) and len(ours) == len(theirs):
            pending += zip(ours, theirs, strict=True)
        elif ours != theirs:
            return None
    try:
        return {name: _literal(given[name]) for name in sorted(given)}
    except _NotAValue:
        return None


def _literal(node: object) -> Any:
    match node:
        case nodes.StringLiteral() | nodes.IntegerLiteral() | nodes.FloatLiteral() | nodes.BooleanLiteral():
            return node.value
        case nodes.NullLiteral():
            return None
        case nodes.ListLiteral():
            return [_literal(item) for item in node.items]
        case nodes.MapLiteral():
            return {entry.key: _literal(entry.value) for entry in node.entries}
    raise _NotAValue
