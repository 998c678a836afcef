"""Text to AST and back."""

from cypherguard.syntax.quoting import quote_name, quote_string
from cypherguard.syntax.source import Source, Span

__all__ = ["Source", "Span", "quote_name", "quote_string"]
