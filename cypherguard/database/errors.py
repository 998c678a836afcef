"""What can go wrong once a query has passed the gate. A refusal is a `QueryRejected`, not one of these."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from cypherguard.errors import CypherGuardError


class DatabaseError(CypherGuardError):
    """The database did not give an answer.

    `code` and `gql_status` are the server's, where it sent them. `retryable` means that the query is not at fault
    and changed nothing, so that the same query may succeed later, as after a deadlock or a change of leader.
    """

    gql_status: str | None = None
    retryable = False

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class DatabaseUnavailable(DatabaseError):
    """The server cannot be reached, has gone away, does not have the database, or cannot give its schema.

    Nothing was changed.
    """


class AuthenticationFailed(DatabaseError):
    """The server did not accept the credentials."""


class QueryTimeout(DatabaseError):
    """The server stopped the query at the policy's timeout."""


class QueryFailed(DatabaseError):
    """The server could not run this query, and another query might do better, unless the error is `retryable`."""


class OutcomeUnknown(DatabaseError):
    """The connection broke while a write was being committed. It may or may not have happened."""


class ResultTooLarge(DatabaseError):
    """The result passed the policy's `max_rows` or `max_bytes`."""


class TooManyChanges(QueryFailed):
    """The transaction changed more than `Writes.max_changes` permits, and is rolled back."""


@contextmanager
def own_query(task: str, timeout_setting: str) -> Iterator[None]:
    """Around a query of cypherguard's own, whose failure must not read as a fault of the caller's query."""
    try:
        yield
    except (QueryFailed, QueryTimeout) as error:
        late = isinstance(error, QueryTimeout)
        cause = f"it took longer than {timeout_setting}" if late else f"the server reported {error.code}"
        ours = DatabaseUnavailable(f"cypherguard could not {task}: {cause}. The query is not at fault.", error.code)
        ours.gql_status, ours.retryable = error.gql_status, error.retryable
        raise ours from error
