"""Send one request through a driver.

The driver's transaction functions are not used: they would repeat a query that ran out of memory. The one retry
here is for a pooled connection that the server has closed, and comes before the query has started.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import neo4j

from cypherguard.database.steps import Reply, Request
from cypherguard.database.transport.failures import CONNECTION_LOST, translated, was_closed, withheld
from cypherguard.database.transport.reading import ResultReader, fetch_size


def send(driver: neo4j.Driver, target: Mapping[str, Any], request: Request) -> Reply:
    """`target` holds the session settings that choose the database and the user."""
    parameters, reader = dict(request.parameters), ResultReader(request)
    with _failures(request), driver.session(**_settings(target, request)) as session:
        if request.access in ("read", "batched"):
            query = neo4j.Query(request.text, timeout=request.timeout)
            try:
                result = session.run(query, parameters)
            except CONNECTION_LOST as error:
                if request.access == "batched" or not was_closed(error):
                    raise
                result = session.run(query, parameters)
            return reader.read(result).reply(result)
        try:
            transaction = session.begin_transaction(timeout=request.timeout)
        except CONNECTION_LOST:
            transaction = session.begin_transaction(timeout=request.timeout)
        with transaction:
            result = transaction.run(request.text, parameters)
            reply = reader.read(result).reply(result)
            if request.access == "rehearsal":
                transaction.rollback()
            return reply


async def send_async(driver: neo4j.AsyncDriver, target: Mapping[str, Any], request: Request) -> Reply:
    parameters, reader = dict(request.parameters), ResultReader(request)
    with _failures(request):
        async with driver.session(**_settings(target, request)) as session:
            if request.access in ("read", "batched"):
                query = neo4j.Query(request.text, timeout=request.timeout)
                try:
                    result = await session.run(query, parameters)
                except CONNECTION_LOST as error:
                    if request.access == "batched" or not was_closed(error):
                        raise
                    result = await session.run(query, parameters)
                return await (await reader.read_async(result)).reply_async(result)
            try:
                transaction = await session.begin_transaction(timeout=request.timeout)
            except CONNECTION_LOST:
                transaction = await session.begin_transaction(timeout=request.timeout)
            async with transaction:
                result = await transaction.run(request.text, parameters)
                reply = await (await reader.read_async(result)).reply_async(result)
                if request.access == "rehearsal":
                    await transaction.rollback()
                return reply


def _settings(target: Mapping[str, Any], request: Request) -> dict[str, Any]:
    return {
        **target,
        "default_access_mode": neo4j.READ_ACCESS if request.access == "read" else neo4j.WRITE_ACCESS,
        "fetch_size": fetch_size(request.cap),
        # The driver would print each notification, with the whole query, to stderr.
        "notifications_min_severity": "OFF",
    }


@contextmanager
def _failures(request: Request) -> Iterator[None]:
    try:
        yield
    except neo4j.exceptions.GqlError as error:
        if request.discreet and (plain := withheld(error)):
            raise plain from None
        raise translated(error, timeout=request.timeout, may_have_committed=request.access == "batched") from error
    except (TypeError, OverflowError, UnicodeEncodeError) as error:
        raise ValueError(f"The query or one of its parameters cannot be sent to Neo4j: {error}") from error
