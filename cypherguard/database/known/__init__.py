"""Queries that a person has reviewed: their shapes, and matching against them."""
