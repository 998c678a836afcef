"""What a tool raises."""


class ToolError(ValueError):
    """A call that cannot be made as it was asked. The text is written for the model that asked."""


class StoreError(Exception):
    """A chunk store that cannot be reached, or that failed."""
