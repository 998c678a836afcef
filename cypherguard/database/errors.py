"""What can go wrong once a query has passed the gate. A refusal is a `QueryRejected`, not one of these."""

from __future__ import annotations


class DatabaseError(Exception):
    """The database did not give an answer. `code` is the server's status code, where it sent one."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class DatabaseUnavailable(DatabaseError):
    """The server cannot be reached, has gone away, or does not have the database. Nothing was changed."""


class AuthenticationFailed(DatabaseError):
    """The server did not accept the credentials."""


class QueryTimeout(DatabaseError):
    """The server stopped the query at the policy's timeout."""


class QueryFailed(DatabaseError):
    """The server could not run this query, and another query might do better."""


class OutcomeUnknown(DatabaseError):
    """The connection broke while a write was being committed. It may or may not have happened."""


class ResultTooLarge(DatabaseError):
    """The result passed the policy's `max_rows` or `max_bytes`."""
