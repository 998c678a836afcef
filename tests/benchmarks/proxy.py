"""What the proxy costs: latency and throughput beside a direct connection, and its memory on a large result.

    python -m tests.benchmarks.proxy [URI]

Without a URI it starts a server. A URI is wiped. The two routes take turns. It reads /proc, so it needs Linux.
"""

import asyncio
import contextlib
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import neo4j

from tests.benchmarks.guarded_run import QUERIES
from tests.database.conftest import load_people
from tests.proxy.running import ProxyProcess
from tests.servers.neo4j import Connection, Server

AUTH = "neo4j", "not-checked"
TEXTS = {name: template % {"id": 1, "name": "x"} for name, template in QUERIES.items()}
ROUNDS, SECONDS, MILLION = 600, 3, 1_000_000


def latency(uris):
    def in_session(driver, text):
        with driver.session(database="neo4j") as session:
            return session.run(text).values()

    calls = {"execute_query": lambda driver, text: driver.execute_query(text, database_="neo4j"), "run": in_session}
    print(f"{'median latency':32}{'direct':>9}{'proxy':>10}{'ratio':>7}")
    with contextlib.ExitStack() as stack:
        drivers = [stack.enter_context(neo4j.GraphDatabase.driver(uri, auth=AUTH)) for uri in uris]
        for shape, text in TEXTS.items():
            for name, call in calls.items():
                times = [], []
                for _ in range(ROUNDS):
                    for driver, taken in zip(drivers, times, strict=True):
                        started = time.perf_counter()
                        call(driver, text)
                        taken.append(time.perf_counter() - started)
                direct, proxied = (statistics.median(taken[ROUNDS // 3 :]) * 1000 for taken in times)
                print(f"{shape:16}{name:16}{direct:6.2f} ms{proxied:7.2f} ms{proxied / direct:7.2f}")


async def throughput(proxy, uris, clients):
    async def burst(sessions, seconds):
        async def client(session):
            count = 0
            while not count or time.perf_counter() < started + seconds:
                await (await session.run(TEXTS["lookup"])).values()
                count += 1
            return count

        started = time.perf_counter()
        return sum(await asyncio.gather(*map(client, sessions))), time.perf_counter() - started

    async with contextlib.AsyncExitStack() as stack:
        routes = []
        for uri in uris:
            driver = neo4j.AsyncGraphDatabase.driver(uri, auth=AUTH, max_connection_pool_size=clients)
            await stack.enter_async_context(driver)
            routes.append([await stack.enter_async_context(driver.session(database="neo4j")) for _ in range(clients)])
            await burst(routes[-1], 1)
        before = processor_seconds(proxy)
        turns = [[await burst(sessions, SECONDS) for sessions in routes] for _ in range(5)]
    direct, proxied = (statistics.median(count / taken for count, taken in each) for each in zip(*turns, strict=True))
    cost = (processor_seconds(proxy) - before) / sum(turn[1][0] for turn in turns) * 1000
    print(
        f"{clients} clients: {direct:,.0f} queries/s direct, {proxied:,.0f} through the proxy "
        f"({proxied / direct:.2f}); the proxy takes {cost:.2f} ms of processor time a query"
    )


def memory(proxy):
    """One PULL asks for every row, so that only the proxy's own flow control holds the server back."""
    text = "UNWIND range(1, $rows) AS i RETURN i, 'row number ' + i AS text"
    with proxy.driver(fetch_size=-1) as driver, driver.session() as session:
        for rows in (1000, MILLION // 10, MILLION):
            assert sum(1 for _ in session.run(text, rows=rows)) == rows
            status = Path(f"/proc/{proxy.process.pid}/status").read_text()
            print(f"peak memory after {rows:,} rows: {int(status.partition('VmHWM:')[2].split()[0]) / 1024:.1f} MB")


def processor_seconds(proxy):
    fields = Path(f"/proc/{proxy.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main():
    with (
        contextlib.closing(Connection(sys.argv[1]) if sys.argv[1:] else Server().start()) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        with ProxyProcess(load_people(server).uri, Path(folder), "--log", "log.jsonl") as proxy:
            latency([server.uri, proxy.uri])
            for clients in (1, 200):
                asyncio.run(throughput(proxy, [server.uri, proxy.uri], clients))
        with ProxyProcess(server.uri, Path(folder), "--mode", "observe") as proxy:
            memory(proxy)


if __name__ == "__main__":
    main()
