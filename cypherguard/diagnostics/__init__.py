"""Findings, their codes and their fixes."""

from cypherguard.diagnostics.model import Diagnostic, Findings, Fix, Place, Severity, apply_fixes
from cypherguard.syntax import Edit

__all__ = ["Diagnostic", "Edit", "Findings", "Fix", "Place", "Severity", "apply_fixes"]
