"""The server connections of one client. They log in with that client's credentials, and no other client uses them."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from typing import NamedTuple

from cypherguard.database.bolt.framing import KEEP_ALIVE
from cypherguard.database.bolt.messages import CREDENTIALS, Metadata, Tag
from cypherguard.database.bolt.versions import WITH_LOGON, Version
from cypherguard.database.errors import DatabaseUnavailable
from cypherguard.database.proxy.channel import Disconnected
from cypherguard.database.proxy.connection import Address, Connection, Interrupted, ServerUri, unavailable

_MOST_TABLES = 64


class _RoutingTable(NamedTuple):
    expires: float
    members: dict[str, list[Address]]  # by role: READ, WRITE or ROUTE


class Upstream:
    """`first` has had its handshake, and nothing else. `keep_alive` is called for each keep-alive of a server."""

    def __init__(self, uri: ServerUri, version: Version, first: Connection, keep_alive: Callable[[], None]) -> None:
        self._uri, self.version, self._keep_alive = uri, version, keep_alive
        self._by_manifest = first.by_manifest
        self._hello: Metadata = {}
        self._credentials: Metadata = {}
        self._idle: list[Connection] = []
        self._busy: set[Connection] = set()
        self._tables: dict[tuple[str | None, str | None], _RoutingTable] = {}
        self._routers: list[Address] = []
        self._is_closed = False
        self._greeted: Connection | None = self._adopted(first)

    async def hello(self, extra: Metadata) -> Metadata:
        """Before Bolt 5.1, this also logs in."""
        assert self._greeted
        self._hello = {key: value for key, value in extra.items() if key not in (*CREDENTIALS, "routing")}
        if self._uri.routing:
            self._hello["routing"] = self._uri.routing
        if self.version < WITH_LOGON:
            self._credentials = {key: value for key, value in extra.items() if key in CREDENTIALS}
        self._greeted.send(Tag.HELLO, self._hello | self._credentials)
        metadata = await self._greeted.answer()
        if self.version < WITH_LOGON:
            self.release(self._greeted)
        return metadata

    async def log_on(self, credentials: Metadata) -> Metadata:
        self._credentials = credentials
        if self._greeted is None:
            connection, metadata = await self._connect([*self._routers, self._uri.address])
        else:
            connection, self._greeted = self._greeted, None
            connection.send(Tag.LOGON, credentials)
            metadata = await connection.answer()
        self.release(connection)
        return metadata

    def log_off(self) -> None:
        for connection in (*self._idle, *self._busy):
            connection.close()
        self._idle, self._busy, self._tables, self._credentials = [], set(), {}, {}

    async def acquire(self, extra: Metadata) -> Connection:
        """A connection to a server that can take the transaction that `extra` describes."""
        if self._uri.routing is None:
            return await self._connected([self._uri.address])
        key = extra.get("db"), extra.get("imp_user")
        if key not in self._tables or self._tables[key].expires <= time.monotonic():
            await self.route(extra.get("bookmarks", []), extra)
        try:
            return await self._connected(
                self._tables[key].members.get("READ" if extra.get("mode") == "r" else "WRITE", [])
            )
        except DatabaseUnavailable:
            self.forget_routes()
            raise

    def release(self, connection: Connection) -> None:
        self._busy.discard(connection)
        self._idle.append(connection)

    async def route(self, bookmarks: list[str], extra: Metadata) -> Metadata:
        """The server's own routing table."""
        user = {key: extra[key] for key in ("db", "imp_user") if key in extra}
        connection = await self._connected([*self._routers, self._uri.address])
        try:
            connection.send(Tag.ROUTE, self._uri.routing or {"address": str(self._uri.address)}, bookmarks, user)
            table: Metadata = (await connection.answer())["rt"]
        except Disconnected:
            raise unavailable(f"{connection.address} closed the connection") from None
        except Exception:
            await self.abandon(connection)
            raise
        self.release(connection)
        if self._uri.routing:
            members = {each["role"]: [*map(Address.parse, each["addresses"])] for each in table["servers"]}
            if len(self._tables) >= _MOST_TABLES:
                self.forget_routes()
            self._tables[user.get("db"), user.get("imp_user")] = _RoutingTable(time.monotonic() + table["ttl"], members)
            self._routers = members.get("ROUTE", [])
        return table

    def forget_routes(self) -> None:
        self._tables.clear()

    def interrupt(self) -> None:
        for connection in self._busy:
            if connection.unanswered:
                connection.interrupt()

    async def abandon(self, connection: Connection) -> None:
        await connection.reset()
        self.release(connection)

    async def reset(self) -> None:
        for connection in list(self._busy):
            await self.abandon(connection)

    def close(self) -> None:
        self._is_closed = True
        self.log_off()

    async def _connected(self, addresses: list[Address]) -> Connection:
        self._idle = [each for each in self._idle if each.is_open]
        if (connection := next((each for each in self._idle if each.address in addresses), None)) is None:
            return (await self._connect(addresses))[0]
        self._idle.remove(connection)
        self._busy.add(connection)
        return connection

    async def _connect(self, addresses: list[Address]) -> tuple[Connection, Metadata]:
        """A new connection to any of `addresses`, and the server's answer to the login."""
        error = unavailable("the routing table has no server for this kind of transaction")
        for address in random.sample(addresses, len(addresses)):
            if self._is_closed:
                raise Interrupted
            try:
                opened = await Connection.open(address, self._uri.tls, {self.version}, self._by_manifest)
                return opened, await self._log_in(opened)
            except DatabaseUnavailable as failure:
                error = failure
            except Disconnected:
                error = unavailable(f"{address} closed the connection")
        raise error

    async def _log_in(self, connection: Connection) -> Metadata:
        try:
            self._adopted(connection)
            if self.version < WITH_LOGON:
                connection.send(Tag.HELLO, self._hello | self._credentials)
            else:
                connection.send(Tag.HELLO, self._hello)
                connection.send(Tag.LOGON, self._credentials)
                await connection.answer()
            return await connection.answer()
        except Exception:
            self._busy.discard(connection)
            connection.close()
            raise

    def _adopted(self, connection: Connection) -> Connection:
        if self._is_closed:  # the client left while this connection was being made
            raise Interrupted
        connection.start(self.version)
        connection.channel.on_arrival = lambda arrived: KEEP_ALIVE in arrived and self._keep_alive()
        self._busy.add(connection)
        return connection
