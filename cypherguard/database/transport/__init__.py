"""Sending requests through the `neo4j` driver, and reading its results and errors."""
