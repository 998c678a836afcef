"""Compare the gate with a real server on generated, disguised and mutated queries.

    python -m tests.properties.differential --count 200000 --out found.jsonl
    python -m tests.properties.differential --recheck found.jsonl

The second form asks again about just those, and prints the smallest form of each sort that is left.
"""

import argparse
import contextlib
import json
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

from cypherguard import CypherSyntaxError, parse
from cypherguard.strategies import bulk
from tests.cases import all_queries
from tests.properties.mutations import mutated, words_of
from tests.properties.reduction import grouped, reduced
from tests.properties.referee import PASSED_BAD_MEANING, Disagreement, Referee
from tests.properties.sample_graph import contents, populate
from tests.servers.neo4j import LATEST, Connection, Server

_QUERIES_A_GRAPH = 5000
_MUTANTS_A_QUERY = 12
_LONGEST_TO_MUTATE = 220
_GENERATORS = {
    "read": bulk.read_query,
    "write": bulk.write_query,
    "privileged": bulk.privileged_query,
    "invalid": lambda *arguments, **options: bulk.invalid_query(*arguments, **options).query,
}


def _parses(query, version):
    try:
        parse(query)  # a disguise is made without knowing the version
        tree = parse(query, version)
    except CypherSyntaxError:
        return False
    return not query[: tree.query.start].strip()  # the referee writes its own prefix


def cases(choose, schema, written, versions):
    """Endless (origin, query, version, whether to plan it). For a mutant, that depends on the gate's verdict."""
    while True:
        version = choose.pick(versions)
        origin = choose.pick(("read",) * 6 + ("write",) * 3 + ("corpus",) * 6 + ("privileged", "invalid"))
        if origin == "corpus":
            query = choose.pick(written).rstrip("; \n")
        else:
            query = _GENERATORS[origin](choose, schema, version=version)
            yield origin, query, version, origin == "read" or choose.one_in(3)
        if len(query) > _LONGEST_TO_MUTATE or not _parses(query, version):
            continue
        disguise, words = bulk.Disguiser(query), words_of(query, version)
        for _ in range(2):
            yield "disguise", disguise(choose), version, choose.one_in(20)
        for _ in range(_MUTANTS_A_QUERY):
            yield "mutant", mutated(choose, words), version, None


def compare(server, count, seed=0, written=(), syntax_only=False, versions=(5, 25)):
    """Each disagreement among `count` distinct queries."""
    choose, seen = bulk.Seeded(seed), set()
    written = [query for query in (*all_queries(), *written) if "://" not in query]
    with server.driver.session() as session:
        referee = Referee(session)
        while len(seen) < count:
            schema = bulk.schema(choose)
            if not syntax_only:
                populate(server, schema, choose)
            before = syntax_only or contents(server)
            fresh = (case for case in cases(choose, schema, written, versions) if case[1:3] not in seen)
            for origin, query, version, plan in islice(fresh, min(_QUERIES_A_GRAPH, count - len(seen))):
                seen.add((query, version))
                referee.counts[origin] += 1
                if syntax_only:
                    plan = False
                elif plan is None:
                    plan = referee.is_suspect(query, version) or choose.one_in(25)
                if found := referee.judge(query, version, plan=plan, run=not syntax_only):
                    yield found
            assert syntax_only or contents(server) == before, "a query that passed has changed the graph"
            print(len(seen), dict(referee.counts), file=sys.stderr, flush=True)


def _lines(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _recheck(server, path):
    with server.driver.session() as session:
        referee = Referee(session)
        earlier = [Disagreement(**row) for row in _lines(path)]
        found = [again for old in earlier if (again := referee.judge(old.query, old.version, run=True))]
        for group in grouped(found):
            print(len(group), json.dumps(reduced(referee, group[0])._asdict()), flush=True)
    return found


def _run(server, args):
    written = [row["query"] for path in args.also for row in _lines(path)]
    found = []
    with args.out.open("w", encoding="utf-8") if args.out else contextlib.nullcontext(sys.stdout) as out:
        for disagreement in compare(server, args.count, args.seed, written, args.syntax_only, args.versions):
            found.append(disagreement)
            print(json.dumps(disagreement._asdict()), file=out, flush=True)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=200_000, help="how many distinct queries")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--versions", type=int, nargs="+", default=(5, 25), help="give 5 alone for a Neo4j 5 server")
    parser.add_argument("--also", type=Path, nargs="*", default=[], help="JSON lines with more queries to mutate")
    parser.add_argument(
        "--syntax-only", action="store_true", help="plan only where the parsers differ, and run nothing"
    )
    parser.add_argument("--out", type=Path, help="where to write the disagreements")
    parser.add_argument("--recheck", type=Path, metavar="FILE")
    parser.add_argument("--uri", help="a server to use and WIPE, in place of a throw-away one")
    args = parser.parse_args()
    with contextlib.closing(Connection(args.uri) if args.uri else Server(LATEST).start()) as server:
        found = _recheck(server, args.recheck) if args.recheck else _run(server, args)
    kinds = Counter(disagreement.kind for disagreement in found)
    print(dict(kinds), file=sys.stderr)
    return int(bool(kinds.keys() - {PASSED_BAD_MEANING}))


if __name__ == "__main__":
    sys.exit(main())
