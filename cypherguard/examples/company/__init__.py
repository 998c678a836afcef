"""A worked example of the retrieval toolset: an invented maker of medical devices, two tools, and gold questions."""

from cypherguard.examples.company.loading import load
from cypherguard.examples.company.questions import GOLD_QUESTIONS
from cypherguard.examples.company.tools import GRAPH, TOOLS, get_employees, search_products, toolset

__all__ = ["GOLD_QUESTIONS", "GRAPH", "TOOLS", "get_employees", "load", "search_products", "toolset"]
