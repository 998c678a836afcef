"""Text to AST and back."""

from __future__ import annotations

from cypherguard.syntax import nodes
from cypherguard.syntax.errors import CypherSyntaxError, Edit, shown
from cypherguard.syntax.quoting import quote_name, quote_string
from cypherguard.syntax.reading import parse
from cypherguard.syntax.source import Source, Span
from cypherguard.syntax.walker import children, transform, walk

__all__ = [
    "CypherSyntaxError",
    "Edit",
    "Source",
    "Span",
    "children",
    "nodes",
    "parse",
    "quote_name",
    "quote_string",
    "shown",
    "transform",
    "walk",
]
