"""The time of a guarded run, as a ratio to a bare driver call on the same kind of query.

    python -m tests.benchmarks.guarded_run [URI]

Without a URI it starts a server. A URI is wiped. The calls take turns, and the figures are ratios of medians.
The shapes that need no count run on 300 people, and the rest on the graph of corpus/plans-payments.json.
"""

import contextlib
import itertools
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import neo4j

from cypherguard import Neo4jDatabase, guard
from tests.benchmarks.plan_gate import corpus_of
from tests.database.conftest import load_people
from tests.servers.neo4j import Connection, Server

QUERIES = {
    "lookup": "MATCH (p:Person {id: %(id)d}) RETURN p.name AS %(name)s LIMIT 1",
    "two hops": "MATCH (:Person {id: %(id)d})-[:KNOWS]->()-[:KNOWS]->(f) RETURN f.name AS %(name)s LIMIT 10",
    "top ten": "MATCH (p:Person) WHERE p.id <> %(id)d RETURN p.age AS %(name)s, count(*) AS n ORDER BY n LIMIT 10",
    "filtered scan": "MATCH (p:Person)-[:KNOWS]->(f) WHERE f.age <> %(id)d RETURN f.name AS %(name)s LIMIT 10",
    "100 nodes": "MATCH (p:Person) WHERE p.age <> %(id)d RETURN p AS %(name)s LIMIT 100",
}
# The server caches plans across literals, so a new literal is first-seen only to the gate.
NOVELTY = {
    "repeated": lambda turn: {"id": 1, "name": "x"},
    "first-seen": lambda turn: {"id": 1, "name": f"x{turn}"},
    "new literal": lambda turn: {"id": turn, "name": "x"},
}
NEEDS_A_COUNT = {
    "counted start": "MATCH (m:Merchant)<-[:PAID]-(a)-[:PAID]->(o) "
    "WHERE toLower(m.name) = 'shop' + (%(id)d %% 999 + 999) "
    "RETURN o.name AS %(name)s, count(*) AS n ORDER BY n DESC LIMIT 5"
}
BURST = "MATCH (:Account {id: %(id)s})-[p:PAID]->(m) RETURN m.name AS %(name)s ORDER BY p.amount LIMIT 5"
BURSTS = {
    "one query": lambda turn, caller: {"id": "$id", "name": f"x{turn}"},
    "40 texts": lambda turn, caller: {"id": caller, "name": f"x{turn}"},
}
CALLERS = 40
ROUNDS = 36


def medians(calls, template, fill, turns):
    times = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            query = template % fill(next(turns))
            started = time.perf_counter()
            call(query)
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(taken[ROUNDS // 3 :]) for name, taken in times.items()}


def compare_shapes(server, queries, turns):
    guarded_driver = guard(server.driver)
    calls = {
        "bare": lambda query: [record.data() for record in server.driver.execute_query(query).records],
        "session": server.run,
        "execute": Neo4jDatabase(driver=server.driver).execute,
        "guard": lambda query: [record.data() for record in guarded_driver.execute_query(query).records],
    }
    for (novelty, fill), (shape, template) in itertools.product(NOVELTY.items(), queries.items()):
        bare, session, execute, guarded = medians(calls, template, fill, turns).values()
        ratios = f"{execute / bare:12.2f}{guarded / bare:9.2f}{execute / session:27.2f}"
        print(f"{novelty:13}{shape:15}{bare * 1000:11.1f} ms{ratios}", flush=True)


def cold_burst(server, wrap, fill, turn):
    """The seconds that a new driver takes to answer all callers, when it has no connection and no statistics."""
    with neo4j.GraphDatabase.driver(server.uri, auth=(server.user, server.password)) as driver:
        wrapped, started = wrap(driver), time.perf_counter()
        with ThreadPoolExecutor(CALLERS) as pool:
            list(pool.map(lambda caller: wrapped.execute_query(BURST % fill(turn, caller), id=caller), range(CALLERS)))
        return time.perf_counter() - started


def main():
    with contextlib.closing(Connection(sys.argv[1]) if sys.argv[1:] else Server().start()) as server:
        turns = itertools.count(1000)
        print(f"{'':28}{'execute_query':>14}{'db.execute':>12}{'guard()':>9}{'db.execute to session.run':>27}")
        compare_shapes(load_people(server), QUERIES, turns)
        server.reset()
        for statement in corpus_of("plans-payments")["setup"]:
            server.run(statement)
        compare_shapes(server, NEEDS_A_COUNT, turns)
        for name, fill in BURSTS.items():
            wraps = (lambda driver: driver), guard
            pairs = [[cold_burst(server, wrap, fill, next(turns)) for wrap in wraps] for _ in range(9)]
            bare, guarded = map(statistics.median, zip(*pairs, strict=True))
            print(f"{'cold burst':13}{name:15}{bare * 1000:11.1f} ms{guarded / bare:21.2f}")


if __name__ == "__main__":
    main()
