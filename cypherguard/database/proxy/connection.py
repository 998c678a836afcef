"""One Bolt connection from the proxy to a Neo4j server."""

from __future__ import annotations

import asyncio
import ssl
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from cypherguard.database.bolt import versions
from cypherguard.database.bolt.messages import Metadata, Tag, message, tag_of
from cypherguard.database.bolt.packstream import ProtocolError, unpack
from cypherguard.database.bolt.versions import Version
from cypherguard.database.errors import DatabaseUnavailable
from cypherguard.database.proxy.channel import Channel, Disconnected
from cypherguard.errors import CypherGuardError, UsageError

CONNECT_SECONDS = 10


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Address:
        with suppress(ValueError):
            if (parts := urlsplit(f"//{text}")).hostname and parts.netloc == text:
                return cls(parts.hostname, 7687 if parts.port is None else parts.port)
        raise UsageError(f"{text!r} is not an address such as localhost:7687")

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class ServerUri:
    """`routing` is the routing context of a `neo4j://` address, and None for `bolt://`."""

    address: Address
    tls: ssl.SSLContext | None
    routing: dict[str, str] | None

    @classmethod
    def parse(cls, uri: str) -> ServerUri:
        # Neither message repeats the address, since a password may stand in it.
        if "@" in uri:
            raise UsageError("The Neo4j address must not hold credentials: the proxy passes on those of each client.")
        parts = urlsplit(uri)
        scheme, _, security = parts.scheme.partition("+")
        if scheme not in ("bolt", "neo4j") or security not in ("", "s", "ssc") or not parts.hostname:
            raise UsageError("The Neo4j address must look like neo4j://host:7687 or bolt+s://host.")
        address, tls = Address.parse(parts.netloc), ssl.create_default_context() if security else None
        if tls and security == "ssc":
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        return cls(address, tls, dict(parse_qsl(parts.query), address=str(address)) if scheme == "neo4j" else None)


class Failure(CypherGuardError):
    """A FAILURE message of the server's."""

    def __init__(self, metadata: Metadata) -> None:
        super().__init__(metadata.get("message"))
        self.metadata = metadata
        self.code: str = metadata.get("neo4j_code") or metadata.get("code", "")


class Interrupted(CypherGuardError):
    """The client sent RESET, or left, before the work was done."""


class Connection:
    """Requests can be pipelined. Their answers are read in the same order."""

    def __init__(self, channel: Channel, address: Address, offered: frozenset[Version], by_manifest: bool) -> None:
        self.channel, self.address, self.offered, self.by_manifest = channel, address, offered, by_manifest
        self.unanswered = 0
        self._interrupted = False

    @classmethod
    async def open(
        cls, address: Address, tls: ssl.SSLContext | None, wanted: Collection[Version], manifest: bool
    ) -> Connection:
        """Connect, and learn which of the `wanted` versions the server has. `start` must follow."""
        channel = Channel()

        async def handshake() -> Connection:
            await asyncio.get_running_loop().create_connection(lambda: channel, *address, ssl=tls)
            try:
                channel.transport.write(versions.proposal(wanted, manifest))
                if by_manifest := (answer := await channel.read(4)) == versions.MANIFEST:
                    answer = await channel.read(4 * await channel.read_varint())
                    await channel.read_varint()
            except BaseException:
                channel.transport.abort()
                raise
            return cls(channel, address, versions.supported_in(answer).intersection(wanted), by_manifest)

        try:
            return await asyncio.wait_for(handshake(), CONNECT_SECONDS)
        except (OSError, asyncio.TimeoutError, Disconnected, ProtocolError) as error:
            raise unavailable(f"{address} does not answer ({str(error) or type(error).__name__})") from error

    def start(self, version: Version) -> None:
        if version not in self.offered:
            raise unavailable(f"{self.address} does not speak Bolt {version[0]}.{version[1]}")
        if self.by_manifest:
            self.channel.transport.write(versions.encoded(version) + b"\0")
        self.channel.start_messages()

    def send(self, tag: Tag, *fields: object) -> None:
        self.send_packed(message(tag, *fields))

    def send_packed(self, request: bytes) -> None:
        if self._interrupted:  # the transaction is gone, and a query would run outside it
            raise Interrupted
        self.channel.send(request)
        self.unanswered += 1

    async def answer(self) -> Metadata:
        return self.summary(await self.channel.receive())

    def summary(self, data: bytes) -> Metadata:
        """The metadata of the SUCCESS that ends an answer. Raises `Failure` or `Interrupted` for the other ends."""
        self.unanswered -= 1
        if tag_of(data) not in (Tag.SUCCESS, Tag.FAILURE, Tag.IGNORED):
            raise ProtocolError("The server sent an unknown message.")
        if tag_of(data) == Tag.IGNORED:
            raise Interrupted
        metadata: Metadata = unpack(data).fields[0]
        if tag_of(data) == Tag.FAILURE:
            raise Failure(metadata)
        return metadata

    def interrupt(self) -> None:
        """Stop the running query now. The server handles a RESET ahead of what was sent before it."""
        if not self._interrupted:
            self.send(Tag.RESET)
            self.channel.flush()
            self._interrupted = True

    async def reset(self) -> None:
        """Roll back, and skip the answers that are outstanding. If that fails, the connection is closed."""
        self.interrupt()
        try:
            while self.unanswered:
                self.unanswered -= (tag := tag_of(await self.channel.receive())) != Tag.RECORD
                if not self.unanswered and tag != Tag.SUCCESS:
                    raise Disconnected
        except Disconnected:
            self.close()
        self._interrupted = False

    @property
    def is_open(self) -> bool:
        return not self.channel.transport.is_closing()

    def close(self) -> None:
        """The server rolls back whatever is open."""
        if self.is_open and not self.unanswered:
            self.channel.send(message(Tag.GOODBYE))
            self.channel.close()
        else:
            self.channel.transport.abort()


def unavailable(cause: str) -> DatabaseUnavailable:
    error = DatabaseUnavailable(f"Neo4j is unavailable: {cause}.")
    error.retryable = True
    return error
