"""Worked examples of domain tools, each with a small graph of its own."""
