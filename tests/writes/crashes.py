"""Kill the server or the client before, during and after a commit. The tests kill only clients; for all cases:

python -m tests.writes.crashes
"""

import contextlib
import itertools
import select
import socket
import subprocess
import sys
import threading
import time
from urllib.parse import urlsplit

from tests.servers.neo4j import Server

_SIZE = 2000
_COMMIT = b"\x00\x02\xb0\x12\x00\x00"  # the Bolt message, as one chunk
_CLIENT = f"""
import sys, neo4j, cypherguard as cg
policy = cg.Policy(writes=cg.Writes(create={{"Part", "OF"}}, max_changes=10**6), timeout=60)
query = "UNWIND range(1, {_SIZE}) AS i CREATE (:Part)-[:OF]->(:Part)"
driver = neo4j.GraphDatabase.driver(sys.argv[1], auth=("neo4j", sys.argv[2]))
if sys.argv[3] == "fetch":
    cg.Neo4jDatabase(driver=driver, policy=policy).fetch(query)
else:
    cg.guard(driver, policy=policy).execute_query(query)
"""
STAGES = {"before": {0}, "during": {0, 1}, "after": {1}}  # how many times the write may then be there


def written(server, victim, stage, route, delay=0.0):
    """How many times the write is in the graph afterwards. Half a write gives a fraction."""
    server.run("MATCH (n:Part) DETACH DELETE n")
    address, struck, recovered = urlsplit(server.uri), threading.Event(), threading.Event()

    def relay(client):
        """Pass a connection on. The first COMMIT meets the crash, and a client that tries again gets through."""
        with client, contextlib.suppress(OSError), socket.create_connection((address.hostname, address.port)) as up:
            while True:
                for ready in select.select([client, up], [], [])[0]:
                    if not (data := ready.recv(65536)):
                        return
                    if ready is client and _COMMIT in data and not struck.is_set():
                        strike(up, data)
                        return
                    (up if ready is client else client).sendall(data)

    def strike(upstream, commit):
        if stage != "before":
            upstream.sendall(commit)
            upstream.recv(65536) if stage == "after" else time.sleep(delay)
        (server if victim == "server" else process).kill()
        struck.set()

    def accept(listener):
        with contextlib.suppress(OSError):
            while True:
                client = listener.accept()[0]
                if struck.is_set():
                    recovered.wait()
                threading.Thread(target=relay, args=[client], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=[listener], daemon=True).start()
        uri = f"bolt://127.0.0.1:{listener.getsockname()[1]}"
        command = [sys.executable, "-c", _CLIENT, uri, server.password, route]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            assert struck.wait(120), "the client never sent COMMIT"
            if victim == "server":
                server.start()
            recovered.set()
    while server.run("SHOW TRANSACTIONS YIELD currentQuery WHERE NOT currentQuery STARTS WITH 'SHOW' RETURN 1"):
        time.sleep(0.05)
    [row] = server.run("RETURN COUNT { (:Part) } AS nodes, COUNT { ()-[:OF]->() } AS relationships")
    return (row["nodes"] + row["relationships"]) / (3 * _SIZE)


def main():
    wrong = 0
    with contextlib.closing(Server().start()) as server:
        for victim, route, stage in itertools.product(("client", "server"), ("fetch", "guard"), STAGES):
            for delay in (0, 0.03, 0.3) if stage == "during" else (0,):
                times = written(server, victim, stage, route, delay)
                wrong += times not in STAGES[stage]
                print(f"{route}, the {victim} killed {stage} the commit: written {times:g} times", flush=True)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
