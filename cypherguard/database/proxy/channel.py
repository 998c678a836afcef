"""One TCP connection, to a client or to the server, with flow control in both directions."""

from __future__ import annotations

import asyncio
import socket
import sys
from collections import deque
from collections.abc import Callable
from typing import cast

from cypherguard.database.bolt.framing import KEEP_ALIVE, MessageSplitter, framed
from cypherguard.database.bolt.packstream import ProtocolError
from cypherguard.errors import CypherGuardError

# Reading pauses when this much has come that nobody has asked for yet.
_READ_AHEAD = 128 * 1024


class Disconnected(CypherGuardError):
    """The peer has gone."""


class Channel(asyncio.Protocol):
    """Gives plain bytes for the handshake, and messages after `start_messages`. One task uses it at a time.

    `on_arrival` sees each message as it comes, ahead of its turn.
    """

    def __init__(self, on_open: Callable[[Channel], object] | None = None) -> None:
        self._on_open = on_open
        self.on_arrival: Callable[[list[bytes]], object] = lambda _: None
        self.on_close: Callable[[], object] = lambda: None
        self.is_closed = False
        self._handshake = bytearray()
        self._splitter: MessageSplitter | None = None
        self._inbox: deque[bytes] = deque()
        self._read_ahead = 0
        self._outbox: list[bytes] = []
        self._may_write = True
        self._waiter: asyncio.Future[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        # Without this, a peer whose machine has died would keep its connections for ever.
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if self._on_open:
            self._on_open(self)

    def data_received(self, data: bytes) -> None:
        if self._splitter is None:
            self._handshake += data
        elif arrived := self._splitter.feed(data):
            self._inbox.extend(filter(KEEP_ALIVE.__ne__, arrived))
            self.on_arrival(arrived)
        self._read_ahead += len(data)
        if self._read_ahead > _READ_AHEAD:
            self.transport.pause_reading()
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_closed = True
        self.on_close()
        self._wake()

    def pause_writing(self) -> None:
        self._may_write = False

    def resume_writing(self) -> None:
        self._may_write = True
        self._wake()

    async def read(self, size: int) -> bytes:
        while len(self._handshake) < size:
            await self._more_input()
        data = bytes(self._handshake[:size])
        del self._handshake[:size]
        return data

    async def read_varint(self) -> int:
        value = 0
        for shift in range(0, 64, 7):
            (byte,) = await self.read(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ProtocolError("A number in the handshake is too long.")

    def start_messages(self) -> None:
        self._splitter = MessageSplitter()
        self.data_received(bytes(self._handshake))
        self._handshake.clear()

    def peek(self) -> bytes:
        """The next message if it has come, or else nothing."""
        return self._inbox[0] if self._inbox else b""

    async def receive(self, max_bytes: int = sys.maxsize) -> bytes:
        assert self._splitter
        while not self._inbox and self._splitter.incomplete <= max_bytes:
            await self._more_input()
        if not self._inbox or len(self._inbox[0]) > max_bytes:
            raise ProtocolError(f"The message is larger than {max_bytes:,} bytes.")
        if len(self._inbox) == 1:  # a RESET or a hang-up must be noticed while a large request is answered
            self._read_on()
        return self._inbox.popleft()

    def send(self, message: bytes) -> None:
        """Queue a message for the next `flush`."""
        self._outbox.append(framed(message))

    def flush(self) -> None:
        if self._outbox and not self.transport.is_closing():
            self.transport.write(b"".join(self._outbox))
        self._outbox.clear()

    async def drain(self) -> None:
        """Flush, and wait while the peer is behind with its reading."""
        self.flush()
        while not self._may_write:
            await self._next_event()

    def close(self) -> None:
        self.flush()
        if not self.transport.is_closing():  # a TLS transport that is closed twice can no longer be aborted
            self.transport.close()

    async def _more_input(self) -> None:
        self.flush()
        self._read_on()
        await self._next_event()

    def _read_on(self) -> None:
        if self._read_ahead > _READ_AHEAD and not self.is_closed:
            self.transport.resume_reading()
        self._read_ahead = 0

    async def _next_event(self) -> None:
        if self.is_closed:
            raise Disconnected
        self._waiter = asyncio.get_running_loop().create_future()
        await self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)
