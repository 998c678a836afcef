"""The time of a guarded run, as a ratio to a bare driver call on the same kind of query.

    python -m tests.benchmarks.guarded_run [URI]

Without a URI it starts a server. A URI is wiped. The calls take turns, and the figures are ratios of medians.
"""

import contextlib
import itertools
import statistics
import sys
import time

from cypherguard import Neo4jDatabase, guard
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
ROUNDS = 24


def medians(calls, template, fill, turns):
    times = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            query = template % fill(next(turns))
            started = time.perf_counter()
            call(query)
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(taken[ROUNDS // 3 :]) for name, taken in times.items()}


def main():
    with contextlib.closing(Connection(sys.argv[1]) if sys.argv[1:] else Server().start()) as server:
        load_people(server)
        stand_in, turns = guard(server.driver), itertools.count(1000)
        calls = {
            "bare": lambda query: [record.data() for record in server.driver.execute_query(query).records],
            "session": server.run,
            "execute": Neo4jDatabase(driver=server.driver).execute,
            "guard": lambda query: [record.data() for record in stand_in.execute_query(query).records],
        }
        print(f"{'':28}{'execute_query':>14}{'db.execute':>12}{'guard()':>9}{'db.execute to session.run':>27}")
        for (novelty, fill), (shape, template) in itertools.product(NOVELTY.items(), QUERIES.items()):
            bare, session, execute, guarded = medians(calls, template, fill, turns).values()
            ratios = f"{execute / bare:12.2f}{guarded / bare:9.2f}{execute / session:27.2f}"
            print(f"{novelty:13}{shape:15}{bare * 1000:11.1f} ms{ratios}")


if __name__ == "__main__":
    main()
