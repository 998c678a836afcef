"""Turn the driver's exceptions into errors that say what happened and what to do."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from neo4j import exceptions as driver

from cypherguard.database.errors import (
    AuthenticationFailed,
    DatabaseError,
    DatabaseUnavailable,
    OutcomeUnknown,
    QueryFailed,
    QueryTimeout,
)
from cypherguard.database.steps import Request

CONNECTION_LOST = (driver.ServiceUnavailable, driver.SessionExpired)

_BAD_CREDENTIALS = ("Unauthorized", "CredentialsExpired", "TokenExpired", "AuthenticationRateLimit")
_NOT_SERVING = ("DatabaseNotFound", "DatabaseUnavailable", "NotALeader")


@contextmanager
def as_database_errors(request: Request, withhold: bool) -> Iterator[None]:
    """The errors of `Neo4jDatabase`, and of our own queries."""
    try:
        yield
    except driver.GqlError as error:
        if withhold and request.origin == "caller" and (plain := withheld(error)):
            raise plain from None
        raise translated(error, timeout=request.timeout, may_have_committed=request.access == "batched") from error
    except (TypeError, OverflowError, UnicodeEncodeError) as error:
        raise ValueError(f"The query or one of its parameters cannot be sent to Neo4j: {error}") from error


@contextmanager
def as_driver_errors(timeout: float, withhold: bool) -> Iterator[None]:
    """The errors of a guarded driver: where possible the driver's own, since those are what libraries catch."""
    try:
        yield
    except driver.GqlError as error:
        if withhold and (plain := withheld(error)):
            raise plain from None
        if is_out_of_memory(error):
            raise translated(error, timeout=timeout) from error
        raise
    except DatabaseError as error:
        if isinstance(cause := error.__cause__, driver.GqlError) and not is_out_of_memory(cause):
            raise cause from cause.__cause__
        raise


def is_out_of_memory(error: BaseException) -> bool:
    """The driver retries these as transient, and each try fills the memory pool that all users share."""
    return isinstance(error, driver.TransientError) and "Memory" in error.code


def was_closed(error: BaseException) -> bool:
    """Whether the server closed the connection. If it fell silent or sent too much, it would do so again."""
    return not isinstance(error.__cause__, TimeoutError | RecursionError)


def withheld(error: BaseException) -> QueryFailed | None:
    """The server may test a node before it finds it out of bounds, and its message then quotes that node's values."""
    if not isinstance(error, driver.Neo4jError):
        return None
    if ".Statement." not in error.code and not error.message.startswith("Failed to invoke function"):
        return None
    message = (
        f"The query failed on a value that it met ({error.code.rpartition('.')[2]}). "
        "Check the types that its operators and functions are given, and its divisors."
    )
    return QueryFailed(message, error.code)


def translated(error: driver.GqlError, *, timeout: float, may_have_committed: bool = False) -> DatabaseError:
    if isinstance(error, driver.Neo4jError):
        return _from_server(error, timeout)
    if isinstance(error, driver.IncompleteCommit) or (may_have_committed and isinstance(error, CONNECTION_LOST)):
        return OutcomeUnknown(
            "The connection to Neo4j broke during a write, which may or may not have been committed. "
            "It was not repeated: check the data before you run it again."
        )
    if isinstance(error.__cause__, RecursionError):
        return QueryFailed("The server's answer is nested too deeply to read. Write a shorter query.")
    if isinstance(error, driver.BrokenRecordError):
        return QueryFailed(
            f"The result holds a value that Python cannot represent ({error.__cause__}). Return it with toString()."
        )
    if isinstance(error, (*CONNECTION_LOST, driver.ConnectionPoolError)):
        cause = " ".join(str(error).split())
        return DatabaseUnavailable(f"Neo4j is unavailable: {cause}. Check the address and that the server is running.")
    return DatabaseError(f"The Neo4j driver failed: {error}")


def _from_server(error: driver.Neo4jError, timeout: float) -> DatabaseError:
    code = error.code
    if code.endswith(_BAD_CREDENTIALS):
        cause = "wrong user name or password." if code.endswith("Unauthorized") else error.message.partition("\n")[0]
        return AuthenticationFailed(f"Neo4j did not accept the credentials: {cause}", code)
    if code.endswith(_NOT_SERVING):
        return DatabaseUnavailable(f"The database is unavailable: {error.message}", code)
    # The server's own texts for these two invite a retry, which would end the same way.
    advice = "Make it do less: start from an indexed property, bound its paths and filter early."
    if "TransactionTimedOut" in code:
        return QueryTimeout(f"The query timed out after {timeout:g} s. {advice}", code)
    if is_out_of_memory(error):
        return QueryFailed(f"The query ran out of memory on the server. {advice}", code)
    return QueryFailed(error.message, code)
