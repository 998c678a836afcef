"""One client's connection: Bolt's state machine, from the handshake to the end."""

from __future__ import annotations

import asyncio
import logging

from cypherguard.database.bolt.framing import KEEP_ALIVE
from cypherguard.database.bolt.messages import CREDENTIALS, Metadata, Tag, message, parse_request, tag_of
from cypherguard.database.bolt.packstream import ProtocolError, Structure
from cypherguard.database.bolt.versions import WITH_LOGON
from cypherguard.database.errors import DatabaseUnavailable
from cypherguard.database.pipeline.decisions import Pipeline
from cypherguard.database.proxy import answers
from cypherguard.database.proxy.channel import Channel, Disconnected
from cypherguard.database.proxy.connection import Address, Interrupted
from cypherguard.database.proxy.handshake import negotiate
from cypherguard.database.proxy.queries import Answer, Queries
from cypherguard.database.proxy.results import LARGEST_ON_EVENT_LOOP
from cypherguard.database.proxy.settings import MAX_BYTES_BEFORE_LOGIN, ProxySettings
from cypherguard.database.proxy.upstream import Upstream
from cypherguard.database.steps import Request, Target
from cypherguard.gate import QueryRejected

_log = logging.getLogger("cypherguard")

_RESET, _IGNORED = message(Tag.RESET), message(Tag.IGNORED)
# The requests that go to the server without waiting for the answer to the one before.
_FOLLOWERS: dict[int, tuple[Tag, ...]] = {Tag.BEGIN: (Tag.RUN,), Tag.RUN: (Tag.PULL, Tag.DISCARD)}
# What else the server says of itself could lead a driver to it, or asks for messages that are not passed on.
_OF_SERVER = ("server", "connection_id", "patch_bolt", "protocol_version", "credentials_expired")
_HINTS = ("connection.recv_timeout_seconds", "ssr.enabled")


class Session:
    def __init__(self, client: Channel, settings: ProxySettings) -> None:
        self._client, self._settings = client, settings
        self._is_idle = self._is_stopping = self._has_failed = False
        self._user: str | None = None
        self._login: int | None = None  # a hash of the credentials, once the server has accepted them
        self._deadline = self._hang_up_in(settings.login_timeout)

    async def serve(self) -> None:
        try:
            self._version, first = await negotiate(self._client, self._settings.server)
            self._upstream = Upstream(self._settings.server, self._version, first, self._keep_alive)
            self._client.on_close = self._upstream.close
            try:
                await self._converse()
            finally:
                self._upstream.close()
        except DatabaseUnavailable as error:
            _log.warning("%s", error)
        except Disconnected:
            pass
        finally:
            self._deadline.cancel()
            self._client.close()
            if not self._client.is_closed:  # a client that reads no more must not keep its socket
                self._client.on_close = self._hang_up_in(self._settings.login_timeout).cancel

    def stop(self) -> None:
        """Close the connection as soon as it has no transaction."""
        self._is_stopping = True
        if self._is_idle:
            self._client.close()

    async def _converse(self) -> None:
        try:
            await self._greet()
            try:
                while not (self._is_stopping and not self._queries.in_transaction):
                    await self._next_batch()
            finally:
                self._upstream.close()
                await self._queries.roll_back(Disconnected())
        except (Disconnected, Interrupted):
            # If it is the server that has gone, a closed connection tells the driver just what it would have seen
            # without a proxy: above all, that the outcome of a COMMIT is unknown.
            pass
        except Exception as error:
            self._send(Tag.FAILURE, answers.failure_for(error, self._version))

    async def _greet(self) -> None:
        (extra,) = await self._expect(Tag.HELLO)
        metadata = await self._upstream.hello(extra)
        self._queries = Queries(self._client, self._upstream, extra)
        if self._version < WITH_LOGON:
            await self._identify({key: value for key, value in extra.items() if key in CREDENTIALS})
        hints = {key: value for key, value in metadata.get("hints", {}).items() if key in _HINTS}
        self._send(Tag.SUCCESS, _of_server(metadata) | {"hints": hints})
        if self._version >= WITH_LOGON:
            await self._log_on()

    async def _log_on(self) -> None:
        (credentials,) = await self._expect(Tag.LOGON)
        metadata = await self._upstream.log_on(credentials)
        await self._identify(credentials)
        self._send(Tag.SUCCESS, _of_server(metadata))

    async def _expect(self, tag: Tag) -> list[Metadata]:
        data = await self._client.receive(MAX_BYTES_BEFORE_LOGIN)
        request = parse_request(data, self._version, MAX_BYTES_BEFORE_LOGIN)
        if request.tag != tag:
            raise Disconnected if request.tag == Tag.GOODBYE else ProtocolError(f"{tag.name} must come first.")
        return request.fields

    async def _identify(self, credentials: Metadata) -> None:
        """The server has checked the name beside a password. Beside a token, a client could write any name."""
        self._user = credentials.get("principal") if credentials.get("scheme") == "basic" else None
        if self._user is None and self._settings.tells_users_apart:
            request = Request("SHOW CURRENT USER YIELD user", {}, self._settings.login_timeout)
            rows = (await self._queries.own_query(request, {"db": "system"}, withhold=False)).rows
            self._user = rows[0]["user"] if rows else None
        self._pipeline, self._login = self._settings.pipeline_for(self._user), hash(repr(credentials))
        self._deadline.cancel()
        self._client.on_arrival = self._look_for_reset

    async def _next_batch(self) -> None:
        """Answer one request, or a few that belong together."""
        if self._client.peek():
            await asyncio.sleep(0)  # a client that pipelines must still take turns with the others
        await self._client.drain()
        self._is_idle = not self._queries.in_transaction
        data = await self._client.receive(self._settings.max_message_bytes)
        self._is_idle = False
        request = await self._parsed(data)
        if request.tag == Tag.GOODBYE or self._client.is_closed:
            raise Disconnected
        if request.tag == Tag.RESET:
            await self._queries.roll_back(Interrupted())
            self._has_failed, self._queries.interruptions = False, max(self._queries.interruptions - 1, 0)
            self._send(Tag.SUCCESS, {})
        elif self._has_failed or self._queries.interruptions:
            self._client.send(_IGNORED)
        elif request.tag == Tag.LOGOFF and not self._queries.in_transaction:
            self._upstream.log_off()
            self._deadline = self._hang_up_in(self._settings.login_timeout)
            self._send(Tag.SUCCESS, {})
            await self._log_on()
        else:
            await self._answer(request, len(data))

    async def _answer(self, request: Structure, size: int) -> None:
        started: list[Answer] = []
        unanswered, refusal = 1, None
        try:
            try:
                started.append(await self._start(request, size))
                while tag_of(self._client.peek()) in _FOLLOWERS.get(request.tag, ()):
                    unanswered += 1
                    data = await self._client.receive(self._settings.max_message_bytes)
                    started.append(await self._start(request := await self._parsed(data), len(data)))
            except Exception as error:
                refusal = error  # it has to wait for the answers before it
            for answer in started:
                self._send(Tag.SUCCESS, await answer())
                unanswered -= 1
            if refusal:
                raise refusal
        except (Disconnected, ProtocolError) as error:
            self._upstream.close()
            await self._queries.roll_back(error)
            raise
        except Exception as error:
            await self._queries.roll_back(error)
            self._has_failed = True
            if not isinstance(error, QueryRejected):  # the leader may have changed
                self._upstream.forget_routes()
            if not isinstance(error, Interrupted):
                self._send(Tag.FAILURE, answers.failure_for(error, self._version))
                unanswered -= 1
            for _ in range(unanswered):
                self._client.send(_IGNORED)

    async def _start(self, request: Structure, size: int) -> Answer:
        queries, fields = self._queries, request.fields
        match request.tag:
            case Tag.RUN:
                if not queries.in_transaction:
                    queries.prepare(*await self._caller(fields[2]), fields[2], is_explicit=False)
                return await queries.run(fields[0], fields[1], size > LARGEST_ON_EVENT_LOOP)
            case Tag.PULL | Tag.DISCARD:
                return queries.pull(fields[0], discard=request.tag == Tag.DISCARD)
            case Tag.BEGIN if not queries.in_transaction:
                queries.prepare(*await self._caller(fields[0]), fields[0], is_explicit=True)
                return await queries.begin()
            case Tag.COMMIT if queries.in_explicit_transaction:
                return queries.commit
            case Tag.ROLLBACK if queries.in_explicit_transaction:
                await queries.roll_back(Interrupted())
                return _nothing
            case Tag.ROUTE if not queries.in_transaction:
                return lambda: self._route(*fields)
            case Tag.TELEMETRY if not queries.in_transaction:
                return _nothing
        raise ProtocolError(f"{Tag(request.tag).name} is not allowed at this point.")

    async def _caller(self, extra: Metadata) -> tuple[Pipeline, Target]:
        """An impersonated user gets the policy that their own login would, once the server has allowed it."""
        pipeline, other = self._pipeline, extra.get("imp_user") or None
        if other and self._settings.tells_users_apart:
            await self._upstream.route([], extra)
            pipeline = self._settings.pipeline_for(other)
        return pipeline, Target(extra.get("db") or None, self._login, other, other or self._user)

    async def _route(self, context: Metadata, bookmarks: list[str], extra: Metadata) -> Metadata:
        """Drivers say which address they dialled. Behind a balancer, that is the one to hand back."""
        address = context.get("address")
        if not (address and isinstance(address, str)):
            address = str(Address(*self._client.transport.get_extra_info("sockname")[:2]))
        return answers.routing_table(await self._upstream.route(bookmarks, extra), address)

    async def _parsed(self, data: bytes) -> Structure:
        arguments = data, self._version, self._settings.max_message_bytes
        if len(data) > LARGEST_ON_EVENT_LOOP:
            return await asyncio.to_thread(parse_request, *arguments)
        return parse_request(*arguments)

    def _look_for_reset(self, arrived: list[bytes]) -> None:
        if _RESET in arrived:
            self._queries.interruptions += arrived.count(_RESET)
            self._upstream.interrupt()

    def _keep_alive(self) -> None:
        self._client.send(KEEP_ALIVE)
        self._client.flush()

    def _send(self, tag: Tag, metadata: Metadata) -> None:
        self._client.send(message(tag, metadata))

    def _hang_up_in(self, seconds: float) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(seconds, self._client.transport.abort)


def _of_server(metadata: Metadata) -> Metadata:
    return {key: value for key, value in metadata.items() if key in _OF_SERVER}


async def _nothing() -> Metadata:
    return {}
