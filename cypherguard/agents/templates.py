"""Reviewed queries, and the test of whether a draft is one of them with values filled in."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from cypherguard.database.known.matching import KnownQueries
from cypherguard.diagnostics import Diagnostic
from cypherguard.errors import UsageError
from cypherguard.gate import Report
from cypherguard.syntax import Source, nodes
from cypherguard.tools.core import Statement


class _NotAValue(Exception):
    """A parameter stands where only a literal may."""


class Templates:
    """Known queries for a model, which must write a literal at each parameter."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = () if isinstance(texts, str) else tuple(texts)
        if not self.texts or not all(isinstance(text, str) for text in self.texts):
            raise UsageError("templates must be a list of one or more queries")
        self._known = KnownQueries(self.texts)

    def match(self, draft: str) -> Statement | None:
        """The template's own text and the draft's values, so that nothing that the model wrote runs as Cypher."""
        if (match := self._known.match(draft, {})) is None:
            return None
        try:
            return match.known.text, {name: _literal(match.values[name]) for name in sorted(match.values)}
        except _NotAValue:
            return None


def mismatch(draft: Report) -> Report:
    """The report on a draft that matches no template."""
    if draft.tree is None:
        return draft
    message = "This is not one of the allowed queries."
    hint = "Copy one exactly, with a literal value in place of each $parameter, or leave the query empty."
    span = Source(draft.query).span(0, len(draft.query))
    return Report(draft.query, [Diagnostic("template", "not-a-template", "error", message, span, hint)])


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
