"""What a query may do."""

from cypherguard.policy.model import ALLOWABLE, Policy

__all__ = ["ALLOWABLE", "Policy"]
