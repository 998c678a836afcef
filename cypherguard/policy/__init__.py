"""What a query may do."""

from cypherguard.policy.model import Policy
from cypherguard.policy.scope import Scope
from cypherguard.policy.settings import ALLOWABLE
from cypherguard.policy.writes import Writes

__all__ = ["ALLOWABLE", "Policy", "Scope", "Writes"]
