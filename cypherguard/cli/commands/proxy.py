"""`cypherguard proxy`"""

from __future__ import annotations

import argparse
import asyncio
import ipaddress
import logging
import math
import os
import signal
import ssl
import sys
from collections.abc import Callable
from typing import Any

from cypherguard.cli.pipelines import add_pipeline_options, pipelines
from cypherguard.cli.querying import add_tenant_option
from cypherguard.database.log.writer import QueryLog
from cypherguard.database.proxy.connection import Address, ServerUri
from cypherguard.database.proxy.server import Proxy
from cypherguard.database.proxy.settings import ProxySettings
from cypherguard.errors import UsageError

_log = logging.getLogger("cypherguard")

_LIMITS = {
    "max_connections": (int, "N", "turn away clients past this number"),
    "max_message_bytes": (int, "N", "the largest message of a client"),
    "login_timeout": (float, "SECONDS", "how long a client may take to log in"),
    "shutdown_timeout": (float, "SECONDS", "how long open transactions may go on after SIGTERM"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--listen", metavar="HOST:PORT", default="127.0.0.1:7688", help="default: %(default)s")
    add("--mode", choices=["enforce", "observe"], help="observe runs every query, and only logs; default: enforce")
    add_pipeline_options(parser)
    add("--live-schema", action="store_true", help="check names against the database's own schema")
    add_tenant_option(parser)
    add("--log", metavar="FILE", help="append every query and its outcome to this query log")
    add("--log-parameters", action="store_true", help="log the values of parameters too")
    add("--tls-cert", metavar="FILE", help="serve TLS with this certificate chain, in PEM")
    add("--tls-key", metavar="FILE", help="its private key, unless that is in the same file")
    for name, (kind, unit, explanation) in _LIMITS.items():
        flag, default = f"--{name.replace('_', '-')}", getattr(ProxySettings, name)
        add(flag, type=_positive(kind), metavar=unit, default=default, help=f"{explanation}; default: %(default)s")


def run(args: argparse.Namespace) -> int:
    if not (uri := os.environ.get("NEO4J_URI")):
        raise UsageError("NEO4J_URI is not set. Set it to the server that the proxy is to guard.")
    if args.live_schema and args.schema:
        raise UsageError("give either --schema or --live-schema")
    server, address, tls = ServerUri.parse(uri), Address.parse(args.listen), _tls(args)
    if address == server.address:
        raise UsageError(f"NEO4J_URI must name the server, and not the proxy's own address {address}")
    by_user = pipelines(args, QueryLog(args.log, parameters=args.log_parameters) if args.log else None, serving=True)
    logging.basicConfig(format="cypherguard: %(message)s")
    _log.setLevel(logging.INFO)
    if any(pipeline.mode == "observe" for pipeline in by_user.values()):
        _log.warning("Observe mode refuses nothing%s.", "" if args.log else ", and without --log it records nothing")
    # While a thread checks a long query, the event loop waits this long for each of its turns.
    sys.setswitchinterval(0.0005)
    settings = ProxySettings(server, by_user, **{name: getattr(args, name) for name in _LIMITS})
    asyncio.run(_serve(Proxy(settings), address, tls))
    return 0


async def _serve(proxy: Proxy, address: Address, tls: ssl.SSLContext | None) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        try:
            loop.add_signal_handler(number, stop.set)
        except NotImplementedError:  # Windows
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    for bound in await proxy.listen(address, tls):
        if not (tls or ipaddress.ip_address(bound.host).is_loopback):
            _log.warning("Without --tls-cert, passwords reach %s in the clear.", bound)
        _log.info("Listening on %s", bound)
    await stop.wait()
    _log.info("Stopping when the open transactions have ended.")
    await proxy.stop()


def _tls(args: argparse.Namespace) -> ssl.SSLContext | None:
    if not args.tls_cert:
        if args.tls_key:
            raise UsageError("--tls-key needs --tls-cert")
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(args.tls_cert, args.tls_key)
    except OSError as error:
        files = " and ".join(filter(None, [args.tls_cert, args.tls_key]))
        raise UsageError(f"cannot read a certificate and its private key in PEM from {files}: {error}") from None
    return context


def _positive(kind: Callable[[str], Any]) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not 0 < (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError("expected a positive number")
        return value

    return number
