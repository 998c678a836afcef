"""The gate, and the report that it returns."""

from cypherguard.gate.misspelt import misspelt_names
from cypherguard.gate.replies import extract_cypher
from cypherguard.gate.report import QueryRejected, Report
from cypherguard.gate.scoping import scoped
from cypherguard.gate.validation import Gate, static_check, validate

__all__ = ["Gate", "QueryRejected", "Report", "extract_cypher", "misspelt_names", "scoped", "static_check", "validate"]
