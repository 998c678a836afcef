"""The queries in Python source. The code is parsed, never imported or run."""

from cypherguard.lint.python.queries import snippets

__all__ = ["snippets"]
