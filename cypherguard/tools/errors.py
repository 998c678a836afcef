"""What a tool raises."""

from cypherguard.errors import CypherGuardError


class ToolError(CypherGuardError, ValueError):
    """A call that cannot be made as it was asked. The text is written for the model that asked."""


class StoreError(CypherGuardError):
    """A chunk store that cannot be reached, or that failed."""
