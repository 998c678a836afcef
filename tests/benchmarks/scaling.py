"""How time and memory grow with a query's size, and memory over many queries: tox -e scaling

Each figure is the cost of a query ten times as long, over that of the shorter one.
"""

import argparse
import gc
import resource
import time
import tracemalloc

from cypherguard import Rule, validate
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


class Uncached(Rule):
    """With a rule of the caller's, no report is cached."""

    name = "uncached"


RULES = [Uncached()]
ROUNDS = 15


def seconds(query, times):
    start = time.process_time()
    for _ in range(times):
        validate(query, MOVIES, rules=RULES)
    return (time.process_time() - start) / times


def peak_bytes(query):
    gc.collect()
    tracemalloc.start()
    validate(query, MOVIES, rules=RULES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(short, long):
    """For time, the median of several rounds in which both take turns."""
    seconds(short, 1)
    times = sorted(seconds(long, 1) / seconds(short, 10) for _ in range(ROUNDS))
    return times[ROUNDS // 2], peak_bytes(long) / peak_bytes(short)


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
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    args = parser.parse_args()
    if args.queries:  # first, while the peak is still low
        many_queries(args.queries)
    print(f"| time / memory | {' | '.join(FAULTS)} |\n|---{'|--:' * len(FAULTS)}|")
    for name in args.shapes:
        count, shape = SHAPES[name]
        cells = (growth(fault(shape(count)), fault(shape(10 * count))) for fault in FAULTS.values())
        print(f"| {name} | {' | '.join(f'{time:.1f} / {memory:.1f}' for time, memory in cells)} |", flush=True)


if __name__ == "__main__":
    main()
