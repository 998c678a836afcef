"""Turn the driver's exceptions into errors that say what happened and what to do."""

from __future__ import annotations

import logging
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
from cypherguard.database.values import IS_DRIVER_5
from cypherguard.errors import UsageError

_log = logging.getLogger("cypherguard")

CONNECTION_LOST = (driver.ServiceUnavailable, driver.SessionExpired)

_BAD_CREDENTIALS = ("Unauthorized", "CredentialsExpired", "TokenExpired", "AuthenticationRateLimit")
_NOT_SERVING = ("DatabaseNotFound", "DatabaseUnavailable", "NotALeader")
# These errors are about the connection or the transaction, and their texts quote neither the query nor the data.
_QUOTES_NOTHING = (
    *_BAD_CREDENTIALS,
    *_NOT_SERVING,
    *("AuthorizationExpired", "ForbiddenOnReadOnlyDatabase", "NoThreadsAvailable", "ReplicationFailure"),
    *("BookmarkTimeout", "ConstraintsChanged", "DeadlockDetected", "LeaderSwitch", "LeaseExpired", "Outdated"),
    *("LockAcquisitionTimeout", "LockClientStopped", "MaximumTransactionLimitReached", "Terminated"),
    *("TransactionTimedOut", "TransactionTimedOutClientConfiguration"),
)
_TOO_DEEP = "A parameter, the result or the query's plan is nested too deeply to read. Use flatter lists and maps."


@contextmanager
def as_database_errors(request: Request, withhold: bool) -> Iterator[None]:
    """The errors of `Neo4jDatabase`, and of our own queries. With `withhold`, they quote no query and no data."""
    try:
        yield
    except driver.GqlError as error:
        ours = _translated(error, request.timeout, withhold, commits_by_itself=request.access == "batched")
        raise ours from (None if withhold and _may_quote(error) else error)
    except RecursionError:
        raise QueryFailed(_TOO_DEEP) from None
    except (TypeError, OverflowError, UnicodeEncodeError) as error:
        raise UsageError(f"The query or one of its parameters cannot be sent to Neo4j: {error}") from error


@contextmanager
def as_driver_errors(timeout: float | None, withhold: bool) -> Iterator[None]:
    """The errors of a guarded driver: where possible the driver's own, since those are what libraries catch."""
    try:
        yield
    except driver.GqlError as error:
        if withhold and _may_quote(error):
            raise _translated(error, timeout, withhold) from None
        if _misleads(error):
            raise _translated(error, timeout, withhold) from error
        raise
    except RecursionError:
        raise QueryFailed(_TOO_DEEP) from None
    except DatabaseError as error:
        if isinstance(cause := error.__cause__, driver.GqlError) and not _misleads(cause):
            raise cause from cause.__cause__
        raise


def was_closed(error: BaseException) -> bool:
    """Whether the server closed the connection. If it fell silent or sent too much, it would do so again."""
    return not isinstance(error.__cause__, TimeoutError | RecursionError)


def may_quote(code: str) -> bool:
    """A message can hold the rewritten query, its plan, or a value of a node that was read and then discarded."""
    return code.rpartition(".")[2] not in _QUOTES_NOTHING


def _may_quote(error: driver.GqlError) -> bool:
    if isinstance(error, driver.Neo4jError):
        return may_quote(error.code)
    return isinstance(error, driver.BrokenRecordError)


def _misleads(error: driver.GqlError) -> bool:
    """The driver would repeat the query to the same end, or does not name the cause."""
    if isinstance(error, driver.Neo4jError):
        return is_out_of_memory(error.code)
    return _is_old_server(error) or isinstance(error.__cause__, RecursionError)


def is_out_of_memory(code: str) -> bool:
    """The driver retries these as transient, and each try fills the memory pool that all users share."""
    return ".TransientError." in code and "Memory" in code


def _is_old_server(error: driver.GqlError) -> bool:
    return isinstance(error, driver.ConfigurationError) and "Bolt Protocol" in str(error)


def _translated(
    error: driver.GqlError, timeout: float | None, withhold: bool, commits_by_itself: bool = False
) -> DatabaseError:
    retryable = isinstance(error, driver.Neo4jError | driver.DriverError) and error.is_retryable()
    retryable = retryable and not (commits_by_itself or _misleads(error))
    if isinstance(error, driver.Neo4jError):
        # In driver 5 the status is a preview feature, and reading it warns.
        status = None if IS_DRIVER_5 else error.gql_status
        return server_error(error.code, error.message, status, retryable, timeout, withhold)
    if withhold := withhold and _may_quote(error):
        _log.debug("Access rules withhold this error from the caller: %s", error)
    ours = _from_driver(error, withhold, commits_by_itself)
    ours.retryable = retryable
    return ours


def server_error(
    code: str, message: str, gql_status: str | None, retryable: bool, timeout: float | None, withhold: bool
) -> DatabaseError:
    """Our error for a failure that the server reported."""
    if withhold := withhold and may_quote(code):
        _log.debug("Access rules withhold this error from the caller: %s: %s", code, message)
    error = _from_server(code, message, retryable, timeout, withhold)
    error.code, error.gql_status, error.retryable = code, gql_status, retryable and not is_out_of_memory(code)
    return error


def _from_driver(error: driver.GqlError, withhold: bool, commits_by_itself: bool) -> DatabaseError:
    if isinstance(error, driver.IncompleteCommit) or (commits_by_itself and isinstance(error, CONNECTION_LOST)):
        return OutcomeUnknown(
            "The connection to Neo4j broke during a write, which may or may not have been committed. "
            "It was not repeated: check the data before you run it again."
        )
    if isinstance(error.__cause__, RecursionError):
        return QueryFailed(_TOO_DEEP)
    if isinstance(error, driver.BrokenRecordError):
        cause = "" if withhold else f" ({error.__cause__})"
        return QueryFailed(f"The result holds a value that Python cannot represent{cause}. Return it with toString().")
    if _is_old_server(error):
        return DatabaseUnavailable("This Neo4j server is too old. cypherguard needs version 5.7 or later.")
    if isinstance(error, CONNECTION_LOST) or (not IS_DRIVER_5 and isinstance(error, driver.ConnectionPoolError)):
        cause = " ".join(str(error).split())
        return DatabaseUnavailable(f"Neo4j is unavailable: {cause}. Check the address and that the server is running.")
    return DatabaseError(f"The Neo4j driver failed: {error}")


def _from_server(code: str, message: str, retryable: bool, timeout: float | None, withhold: bool) -> DatabaseError:
    if code.endswith(_BAD_CREDENTIALS):
        cause = "wrong user name or password." if code.endswith("Unauthorized") else message.partition("\n")[0]
        return AuthenticationFailed(f"Neo4j did not accept the credentials: {cause}")
    if code.endswith(_NOT_SERVING):
        return DatabaseUnavailable(f"The database is unavailable: {message}")
    # The server's own texts for these two invite a retry, which would end the same way.
    advice = "Make it do less: start from an indexed property, bound its paths and filter early."
    if "TransactionTimedOut" in code:
        return QueryTimeout(f"The query timed out{f' after {timeout:g} s' if timeout else ''}. {advice}")
    if is_out_of_memory(code):
        return QueryFailed(f"The query ran out of memory on the server. {advice}")
    if not withhold:
        return QueryFailed(message)
    name = code.rpartition(".")[2]
    if name in ("ArgumentError", "ArithmeticError", "TypeError", "ProcedureCallFailed"):
        advice = "Check the types that its operators and functions are given, and its divisors."
    else:
        advice = "It may succeed if it is run again." if retryable else "Check its values and any USING hints."
    return QueryFailed(f"The server reported {name}, and access rules withhold the details. {advice}")
