"""What the proxy itself tells a client: errors, warnings and routing tables, in the client's version of Bolt."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from cypherguard.database.bolt.messages import Metadata
from cypherguard.database.bolt.packstream import ProtocolError
from cypherguard.database.bolt.versions import WITH_GQL_ERRORS, WITH_GQL_STATUSES, Version
from cypherguard.database.errors import DatabaseError, DatabaseUnavailable
from cypherguard.database.proxy.connection import Failure
from cypherguard.database.transport.failures import is_out_of_memory, may_quote, server_error
from cypherguard.diagnostics import Diagnostic
from cypherguard.gate import QueryRejected

_log = logging.getLogger("cypherguard")

_STATUSES = {
    "08000": "error: connection exception",
    "08N06": "error: connection exception - protocol error",
    "42000": "error: syntax error or access rule violation",
    "50N42": "error: general processing exception - unexpected error",
    "01000": "warn: warning",
}
_NOT_THE_LEADER = ("NotALeader", "ForbiddenOnReadOnlyDatabase")


@contextmanager
def as_database_errors(timeout: float | None, withhold: bool) -> Iterator[None]:
    """The server's failures as the pipeline knows them. One that the client may see as it is stays as the cause."""
    try:
        yield
    except Failure as failure:
        code = failure.code
        retryable = ".TransientError." in code or code.endswith(_NOT_THE_LEADER)
        error = server_error(code, str(failure), failure.metadata.get("gql_status"), retryable, timeout, withhold)
        is_replaced = (withhold and may_quote(code)) or (timeout is not None and is_out_of_memory(code))
        raise error from (None if is_replaced else failure)


def failure_for(error: Exception, version: Version) -> Metadata:
    """Drivers retry a `TransientError`, and no `ClientError` of ours."""
    text = str(error)
    match error:
        case Failure():
            return error.metadata
        case DatabaseError(__cause__=Failure() as cause):
            return cause.metadata
        case QueryRejected():
            code, status = "Neo.ClientError.CypherGuard.QueryRejected", "42000"
        case ProtocolError():
            code, status = "Neo.ClientError.Request.Invalid", "08N06"
        case PermissionError():
            code, status = "Neo.ClientError.Security.Forbidden", "42000"
        case DatabaseUnavailable(retryable=True):
            code, status = "Neo.TransientError.General.DatabaseUnavailable", "08000"
        case DatabaseError():
            keeps_code = error.code and (error.retryable or ".TransientError." not in error.code)
            code = str(error.code) if keeps_code else f"Neo.ClientError.CypherGuard.{type(error).__name__}"
            status = error.gql_status or "50N42"
        case _:
            _log.error("A request failed inside the proxy.", exc_info=error)
            code, status = "Neo.DatabaseError.General.UnknownError", "50N42"
            text = "The request failed inside the cypherguard proxy. Its log has the cause."
    if version < WITH_GQL_ERRORS:
        return {"code": code, "message": text}
    return {"neo4j_code": code, "message": text, "gql_status": status, "description": _described(status, text)}


def without_rewrite(metadata: Metadata) -> Metadata:
    """Plans and notifications quote the query that ran, which under access rules names what is hidden."""
    kept: Metadata = {key: metadata[key] for key in ("bookmark", "db", "stats", "t_last", "type") if key in metadata}
    if "statuses" in metadata:
        kept["statuses"] = [status for status in metadata["statuses"] if "neo4j_code" not in status]
    return kept


def with_warnings(metadata: Metadata, warnings: Iterable[Diagnostic], version: Version) -> Metadata:
    key = "statuses" if version >= WITH_GQL_STATUSES else "notifications"
    if not (ours := [_notification(warning, version) for warning in warnings]):
        return metadata
    # Statuses come in order of precedence, in which only "no data" stands before a warning.
    theirs = metadata.get(key, [])
    first = sum(status.get("gql_status", "").startswith("02") for status in theirs)
    return metadata | {key: [*theirs[:first], *ours, *theirs[first:]]}


def routing_table(table: Metadata, address: str) -> Metadata:
    """The server's table for a database, with the proxy in place of every member."""
    servers = [{"addresses": [address], "role": role} for role in ("WRITE", "READ", "ROUTE")]
    return {"rt": {"ttl": table["ttl"], "db": table.get("db"), "servers": servers}}


def _notification(warning: Diagnostic, version: Version) -> Metadata:
    code = f"Neo.ClientNotification.CypherGuard.{warning.code}"
    text = f"{warning.message} {warning.hint or ''}".rstrip()
    position = {"offset": warning.span.start, "line": warning.span.line, "column": warning.span.column}
    common = {"title": f"cypherguard: {warning.code}", "description": text}
    if version < WITH_GQL_STATUSES:
        return common | {"code": code, "severity": "WARNING", "category": "GENERIC", "position": position}
    return common | {
        "neo4j_code": code,
        "gql_status": "01000",
        "status_description": _described("01000", text),
        "diagnostic_record": {"_severity": "WARNING", "_classification": "GENERIC", "_position": position},
    }


def _described(status: str, text: str) -> str:
    return f"{_STATUSES.get(status, 'error')}. {text}"
