"""Stores of documents and their chunks, and the three tools that read them."""
