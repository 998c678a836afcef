"""The base of every exception that cypherguard raises on purpose."""


class CypherGuardError(Exception):
    """Catch this to handle every refusal and failure that cypherguard reports."""


class UsageError(CypherGuardError, ValueError):
    """An argument, setting or file cannot be used. The message says which, and why."""
