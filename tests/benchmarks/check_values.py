"""What `check_values` costs on a graph of a million nodes, as ratios within one run.

    python -m tests.benchmarks.check_values [URI]

Without a URI it starts a server. A URI is wiped. The calls take turns, and the figures are ratios of medians.
"""

import contextlib
import itertools
import statistics
import sys
import time

from cypherguard import Neo4jDatabase, Policy
from tests.servers.neo4j import Connection, Server

GRAPH = (
    "CREATE CONSTRAINT FOR (c:Customer) REQUIRE c.id IS UNIQUE",
    "CREATE INDEX FOR (c:Customer) ON (c.name)",
    """UNWIND range(1, 200000) AS i CALL (i) {
      CREATE (c:Customer {id: i, name: 'Customer ' + i, tier: ['GOLD', 'SILVER', 'BASIC'][i % 3], born: 1940 + i % 60})
      FOREACH (k IN range(1, 4) | CREATE (c)-[:PLACED]->(:Order {total: i * k % 500, status: ['open', 'paid'][k % 2]}))
    } IN TRANSACTIONS OF 10000 ROWS""",
    "CALL db.awaitIndexes()",
    "CALL db.prepareForReplanning()",
)
WITH_ROWS = {
    "lookup": "MATCH (c:Customer {id: %(id)d}) RETURN c.name AS %(name)s LIMIT 1",
    "hop and sum": "MATCH (:Customer {id: %(id)d})-[:PLACED]->(o:Order) RETURN sum(o.total) AS %(name)s",
    "filtered scan": "MATCH (c:Customer {tier: 'GOLD'}) WHERE c.id <> %(id)d RETURN c.name AS %(name)s LIMIT 10",
}
NOVELTY = {"repeated": lambda turn: {"id": 1, "name": "x"}, "first-seen": lambda turn: {"id": turn, "name": f"x{turn}"}}
EMPTY = {
    "out of range": "MATCH (:Customer {id: %(id)d})-[:PLACED]->(o:Order) WHERE o.total > 900 RETURN o.total LIMIT 5",
    "near miss": "MATCH (c:Customer {name: 'customer %(id)d'})-[:PLACED]->(o:Order) RETURN o.total LIMIT 5",
}


def medians(calls, queries, rounds):
    """`queries` gives each call a text of its own, so that none finds the server's plan cache filled by another."""
    times = [[] for _ in calls]
    for turn in range(rounds):
        for at in range(len(calls))[:: 1 if turn % 2 else -1]:
            query, started = next(queries), time.perf_counter()
            calls[at](query)
            times[at].append(time.perf_counter() - started)
    return [statistics.median(taken[rounds // 4 :]) for taken in times]


def main():
    with contextlib.closing(Connection(sys.argv[1]) if sys.argv[1:] else Server().start()) as server:
        server.reset()
        for statement in GRAPH:
            server.run(statement)
        turns, started = itertools.count(1000), time.perf_counter()
        schema = Neo4jDatabase(driver=server.driver).load_schema()
        scan = time.perf_counter() - started

        def connect(check_values):
            return Neo4jDatabase(driver=server.driver, schema=schema, policy=Policy(), check_values=check_values)

        plain, checking = connect(False), connect(True)
        for (novelty, fill), (shape, template) in itertools.product(NOVELTY.items(), WITH_ROWS.items()):
            queries = (template % fill(turn) for turn in turns)
            without, with_values = medians([plain.fetch, checking.fetch], queries, 400 if novelty == "repeated" else 80)
            print(
                f"{novelty:11}{shape:15}{without * 1000:7.1f} ms, with check_values {with_values / without:.2f} times"
            )
        [profile] = medians([lambda _: connect(True).schema_for_prompt()], itertools.repeat(None), 8)
        print(f"the whole profile: {profile * 1000:.0f} ms, {profile / scan:.2f} times the schema's scan")
        for shape, template in EMPTY.items():
            queries = (template % {"id": turn} for turn in turns)
            without, explained = medians([plain.fetch, checking.fetch], queries, 12)
            print(f"empty, {shape}: {explained * 1000:.0f} ms, {explained / without:.0f} times the query alone")
            print(checking.fetch(next(queries)).feedback())


if __name__ == "__main__":
    main()
