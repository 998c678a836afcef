"""Queries that a person has reviewed: their shapes, matching against them, and learning them from a log."""
