"""What is known of Neo4j's built-in procedures and functions and of APOC Core: signatures and risks."""

from cypherguard.analysis.catalog.entries import (
    Function,
    Procedure,
    Signature,
    function,
    function_names,
    plugin_function,
    procedure,
    procedure_names,
    resolve,
    suggested_functions,
)
from cypherguard.analysis.catalog.purity import reads_graph
from cypherguard.analysis.catalog.risks import Risk, risk_of

__all__ = [
    "Function",
    "Procedure",
    "Risk",
    "Signature",
    "function",
    "function_names",
    "plugin_function",
    "procedure",
    "procedure_names",
    "reads_graph",
    "resolve",
    "risk_of",
    "suggested_functions",
]
