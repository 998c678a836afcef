"""How time and memory grow with a query's size, and memory over many queries: tox -e scaling

Each figure is the cost of a query ten times as long, over that of the shorter one.
"""

import argparse
import contextlib
import gc
import itertools
import resource
import time
import tracemalloc

from cypherguard import GraphSchema, Policy, QueryRejected, Scope, scoped, validate
from tests.cases import MOVIES

# Each takes a count, and has the count of its shorter form beside it.
SHAPES = {
    "long list": (500, lambda n: "RETURN [" + "1, 'a', " * n + "2] AS xs"),
    "AND chain": (250, lambda n: "MATCH (m:Movie) WHERE " + "m.votes > 1 AND " * n + "true RETURN count(*)"),
    "many clauses": (
        120,
        lambda n: "MATCH (p:Person) " + "MATCH (p)-[:FOLLOWS]->(q) WITH q AS p " * n + "RETURN p.name LIMIT 1",
    ),
    "many variables": (200, lambda n: "".join(f"MATCH (p{i}:Person) WITH * " for i in range(n)) + "RETURN count(*)"),
    "many subqueries": (
        100,
        lambda n: "".join(f"CALL (*) {{ RETURN 1 AS x{i} UNION RETURN 2 AS x{i} }} " for i in range(n)) + "FINISH",
    ),
    "long path": (250, lambda n: "MATCH (:Person)" + "-[:FOLLOWS]->()" * n + " RETURN count(*)"),
    "many columns": (
        120,
        lambda n: (
            "MATCH (m:Movie) RETURN "
            + "".join(f"m.votes + count(*) + {i} AS c{i}, " for i in range(n))
            + "m.votes ORDER BY "
            + "m.votes, " * n
            + "c0 LIMIT 1"
        ),
    ),
    "UNION branches": (120, lambda n: " UNION ".join(["MATCH (m:Movie) RETURN m.title AS t LIMIT 1"] * n)),
    "nested brackets": (48, lambda n: "RETURN " + "[(" * (n // 2) + "1" + ")]" * (n // 2)),
    "nested comprehensions": (45, lambda n: "RETURN " + "[x IN [1] WHERE x > 0 | " * n + "1" + "]" * n),
    "nested subqueries": (
        45,
        lambda n: "MATCH (p:Person) WHERE " + "EXISTS { MATCH (p)-->() WHERE " * n + "true" + " }" * n + " FINISH",
    ),
    "nested calls": (45, lambda n: "CALL () { " * n + "RETURN 1 AS x" + " } RETURN x" * n),
}
FAULTS = {
    "valid": lambda query: query,
    "cut off": lambda query: query[:-1] + " (",
    "wrong names": lambda query: query.replace("votes", "vote").replace("FOLLOWS", "FOLLOW").replace("1", "one"),
}


# These once cost seconds under access rules or with a large schema. Each is checked, and then scoped.
WIDE = GraphSchema(
    node_properties={f"L{i}": {f"key{i}": "STRING", "salary": "INTEGER"} for i in range(2000)},
    patterns=[(f"L{i}", f"R{i % 200}", f"L{(7 * i + step) % 2000}") for i in range(2000) for step in (1, 2)],
)
ACCESS = Policy(hidden_labels={"L1"}, hidden_properties={"L2": {"salary"}}, scope=Scope("tenant"))
COSTLY = {
    "a list in twelve reduce() calls": (
        160,
        lambda n: (
            f"MATCH (p:L0) RETURN {''.join(f'reduce(a{i} = p, x{i} IN [p] | [a{i}, ' for i in range(12))}"
            f"[{'p,' * n}p]{'])' * 12} IS NULL AS x LIMIT 1"
        ),
    ),
    "chain of open hops": (16, lambda n: "MATCH (:L0)" + "--()" * n + " RETURN count(*)"),
    "negated labels": (64, lambda n: "".join(f"MATCH (a{i}:!L1)-[:!R1]->(b{i}:!L3) " for i in range(n)) + "FINISH"),
    "unknown properties": (
        100,
        lambda n: "MATCH (n) RETURN [" + "".join(f"n.kye{i}, " for i in range(n)) + "1] LIMIT 1",
    ),
    "long variable name": (2000, lambda n: f"MATCH (_{'s' * n}:L0)-->(:L1) RETURN count(*)"),
}
ROUNDS = 15
_serial = itertools.count()


def plainly(query):
    validate(f"/* {next(_serial)} */ {query}", MOVIES)  # a new text each time, so that no cache serves it


def under_access_rules(query):
    validate(query := f"/* {next(_serial)} */ {query}", WIDE, ACCESS)
    with contextlib.suppress(QueryRejected):
        scoped(query, ACCESS, WIDE)


def seconds(check, query, times):
    start = time.process_time()
    for _ in range(times):
        check(query)
    return (time.process_time() - start) / times


def peak_bytes(check, query):
    gc.collect()
    tracemalloc.start()
    check(query)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(check, short, long, rounds):
    """For time, the median of several rounds in which both take turns."""
    seconds(check, short, 1)
    times = sorted(seconds(check, long, 1) / seconds(check, short, 10) for _ in range(rounds))
    return f"{times[rounds // 2]:.1f} / {peak_bytes(check, long) / peak_bytes(check, short):.1f}"


def many_queries(count):
    """Prints the process's peak memory as distinct queries pass through the caches."""
    first = None
    for number in range(1, count + 1):
        label = "Movie" if number % 50 else f"Movie{number}"
        validate(f"MATCH (m{number}:{label}) WHERE m{number}.votes > {number} RETURN count(*)", MOVIES)
        if number % (count // 10) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            first = first or peak
            print(f"{number:>9,} queries: peak memory {peak / first:.3f} times that of the first tenth", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=1_000_000, help="how many distinct queries; 0 for none")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("shapes", nargs="*", default=[*SHAPES, *COSTLY])
    args = parser.parse_args()
    if args.queries:  # first, while the peak is still low
        many_queries(args.queries)
    print(f"| time / memory | {' | '.join(FAULTS)} |\n|---{'|--:' * len(FAULTS)}|")
    for name in filter(SHAPES.get, args.shapes):
        count, shape = SHAPES[name]
        cells = (
            growth(plainly, fault(shape(count)), fault(shape(10 * count)), args.rounds) for fault in FAULTS.values()
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("\n| under access rules | time / memory | the longer, over a plain query of its length |\n|---|--:|--:|")
    for name in filter(COSTLY.get, args.shapes):
        count, shape = COSTLY[name]
        cell = growth(under_access_rules, shape(count), long := shape(10 * count), args.rounds)
        plain = SHAPES["AND chain"][1](len(long) // 16)
        print(
            f"| {name} | {cell} | {seconds(under_access_rules, long, 1) / seconds(plainly, plain, 3):.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
