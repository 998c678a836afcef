"""The first bytes of a client: a Bolt handshake, or a health check over HTTP."""

from __future__ import annotations

import logging

from cypherguard.database.bolt import versions
from cypherguard.database.bolt.packstream import ProtocolError
from cypherguard.database.bolt.versions import Version
from cypherguard.database.errors import DatabaseUnavailable
from cypherguard.database.proxy.channel import Channel, Disconnected
from cypherguard.database.proxy.connection import Connection, ServerUri

_log = logging.getLogger("cypherguard")

_LONGEST_HTTP_REQUEST = 8192


async def negotiate(client: Channel, server: ServerUri) -> tuple[Version, Connection]:
    """Agree on one version with both sides, so that no value needs converting. Raises `Disconnected` to hang up."""
    if (start := await client.read(4)) != versions.MAGIC:
        if start == b"GET ":
            await _answer_http(client, server)
        raise Disconnected
    proposals = await client.read(16)
    manifest, in_ranges = versions.MANIFEST in versions.slots(proposals), versions.supported_in(proposals)
    if not (manifest or in_ranges):
        client.transport.write(versions.NO_VERSION)
        raise Disconnected
    connection = await Connection.open(
        server.address, server.tls, versions.SUPPORTED if manifest else in_ranges, manifest
    )
    try:
        if connection.by_manifest:
            client.transport.write(versions.manifest_of(connection.offered))
            agreed = versions.supported_in(await client.read(4)) & connection.offered
            await client.read_varint()
        else:
            agreed = connection.offered & in_ranges
            client.transport.write(versions.encoded(max(agreed)) if agreed else versions.NO_VERSION)
        if len(agreed) != 1 or client.is_closed:
            raise Disconnected
    except (Disconnected, ProtocolError):
        connection.channel.transport.abort()
        raise Disconnected from None
    client.start_messages()
    return max(agreed), connection


async def _answer_http(client: Channel, server: ServerUri) -> None:
    """`GET /health` succeeds if the server answers a Bolt handshake, which needs no credentials."""
    request = b""
    while not request.endswith(b"\r\n\r\n") and len(request) < _LONGEST_HTTP_REQUEST:
        request += await client.read(1)
    status = "404 Not Found"
    if request.startswith(b"/health "):
        try:
            connection = await Connection.open(server.address, server.tls, versions.SUPPORTED, manifest=False)
        except DatabaseUnavailable as error:
            _log.warning("%s", error)
            status = "503 Service Unavailable"
        else:
            connection.channel.close()
            status = "200 OK" if connection.offered else "503 Service Unavailable"
    client.transport.write(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())
