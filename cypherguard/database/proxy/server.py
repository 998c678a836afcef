"""Listen for clients, and stop without cutting their transactions short."""

from __future__ import annotations

import asyncio
import logging
import ssl

from cypherguard.database.proxy.channel import Channel
from cypherguard.database.proxy.connection import Address
from cypherguard.database.proxy.session import Session
from cypherguard.database.proxy.settings import ProxySettings

_log = logging.getLogger("cypherguard")


class Proxy:
    def __init__(self, settings: ProxySettings) -> None:
        self._settings = settings
        self._sessions: dict[asyncio.Task[None], tuple[Session, Channel]] = {}
        self._is_full = self._is_stopping = False

    async def listen(self, address: Address, tls: ssl.SSLContext | None = None) -> list[Address]:
        """Start to accept clients. Returns the addresses that were bound, which tell the port if it was 0."""
        self._listener = await asyncio.get_running_loop().create_server(
            lambda: Channel(self._accept),
            *address,
            ssl=tls,
            ssl_handshake_timeout=self._settings.login_timeout if tls else None,
            backlog=1024,
        )
        return [Address(*each.getsockname()[:2]) for each in self._listener.sockets]

    async def stop(self) -> None:
        """Accept nobody new, and wait for the open transactions. Those that take too long are rolled back."""
        self._is_stopping = True
        self._listener.close()
        for session, _ in self._sessions.values():
            session.stop()
        if self._sessions:
            await asyncio.wait(self._sessions, timeout=self._settings.shutdown_timeout)
        for _, client in self._sessions.values():
            client.transport.abort()
        if self._sessions:
            await asyncio.wait(self._sessions)

    def _accept(self, client: Channel) -> None:
        was_full, self._is_full = self._is_full, len(self._sessions) >= self._settings.max_connections
        if self._is_full and not was_full:
            _log.warning("Turning clients away: %d are connected, which is the limit.", len(self._sessions))
        if self._is_full or self._is_stopping:
            client.transport.abort()
            return
        session = Session(client, self._settings)
        task = asyncio.create_task(session.serve())
        self._sessions[task] = session, client
        task.add_done_callback(self._sessions.pop)
