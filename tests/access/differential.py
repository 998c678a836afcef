"""The access rule against a real server, on generated reads. The tests run a few hundred; for a long run:

    python -m tests.access.differential scope 20000
    python -m tests.access.differential hidden 20000
    python -m tests.access.differential values 2000

It starts a server of its own, or wipes and uses the one that NEO4J_TEST_URI names.
"""

import argparse
import contextlib
import json
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from random import Random

import neo4j

from cypherguard import Neo4jDatabase, QueryRejected, validate
from cypherguard.database import DatabaseError, to_json_value
from cypherguard.gate import scoped
from cypherguard.policy import Scope
from cypherguard.strategies import bulk
from tests.access import forms, world
from tests.patience import patient_value_checks
from tests.servers.neo4j import Connection, Server

_BATCH = 200  # queries on one random graph
FAILED = "failed"


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    wrong: list = field(default_factory=list)
    refused: list = field(default_factory=list)


def _canonical(columns, rows):
    return tuple(columns), sorted(json.dumps(row, sort_keys=True) for row in rows)


def _differences(ours, theirs):
    """For each side, its columns and the rows that only it has."""
    return [(one[0], list(Counter(one[1]) - Counter(other[1]))) for one, other in ((ours, theirs), (theirs, ours))]


def unguarded(server, query, **parameters):
    try:
        with server.driver.session() as session:
            result = session.run(neo4j.Query(query, timeout=30), forms.PARAMETERS | parameters)
            rows = [dict(zip(record.keys(), map(to_json_value, record), strict=True)) for record in result]
            return _canonical(result.keys(), rows)
    except neo4j.exceptions.Neo4jError:
        return FAILED


def guarded(db, query):
    """The rows, FAILED, or the report of a refusal."""
    try:
        result = db.fetch(query, forms.PARAMETERS)
    except QueryRejected as refusal:
        return refusal.report
    except DatabaseError:
        return FAILED
    return _canonical(result.columns, result.rows)


def _batches(count, seed, batch):
    for start in range(0, count, batch):
        yield Random(f"{seed} {start}"), bulk.Seeded(seed * 10**6 + start), min(batch, count - start)


def rewritten(server, policy, query):
    """As `guarded`, by way of `scoped()`, which spares the server the plan rule's work."""
    try:
        return unguarded(server, scoped(query, policy), **{Scope.parameter: "a"})
    except QueryRejected as refusal:
        return refusal.report


def _drawn(random, choose, version):
    """Planning takes nearly all the time, and far more for a long query, so most of those are drawn again."""
    if random.random() < 0.4:
        return random.choice((forms.pattern_query,) * 7 + (forms.side_door_query,))(random)
    while True:
        query = bulk.read_query(choose, world.SCHEMA, deterministic=True, version=version)
        if len(query) < 250 or random.random() < 0.1:
            return query


def compare_scope(server, count, seed=1, version=None, progress=None, batch=_BATCH):
    """Each scoped query on the whole graph, against the original on a graph of that tenant alone."""
    tally, seen, plain = Tally(), set(), world.roomy()
    world.prepare(server)
    for turn, (random, choose, size) in enumerate(_batches(count, seed, batch)):
        policy = world.roomy(scope=Scope("tenant") if turn % 2 else world.SCOPE)
        db = Neo4jDatabase(driver=server.driver, policy=policy).for_tenant("a")
        queries = []
        while len(queries) < size:
            if (query := _drawn(random, choose, version)) not in seen and validate(query, policy=plain).ok:
                seen.add(query)
                queries.append(query)
        world.load(server, random)
        # One in ten goes through the database, and is also run unscoped to show that the graph tells the two apart.
        sample, rest = queries[: size // 10], queries[size // 10 :]
        with ThreadPoolExecutor(2) as pool:
            answers = [*pool.map(partial(guarded, db), sample), *pool.map(partial(rewritten, server, policy), rest)]
            leaky = dict(zip(sample, pool.map(partial(unguarded, server), sample), strict=True))
            world.keep_tenant(server, "a", policy.scope.shared_labels)
            originals = list(pool.map(partial(unguarded, server), queries))
        for query, answer, expected in zip(queries, answers, originals, strict=True):
            tally.counts["queries"] += 1
            if expected == FAILED:
                tally.counts["the original fails"] += 1
            elif not isinstance(answer, tuple):
                reason = "the server" if answer == FAILED else answer.errors[0].rule
                tally.counts[f"refused by {reason}"] += 1
                tally.refused.append((query, answer if answer == FAILED else answer.errors[0].message))
            else:
                tally.counts["compared"] += 1
                tally.counts["with rows"] += bool(expected[1])
                if query in leaky:
                    tally.counts["sampled"] += 1
                    tally.counts["would differ unscoped"] += leaky[query] != expected
                if answer != expected or (query in leaky and not validate(scoped(query, policy), policy=policy).ok):
                    tally.wrong.append((query, *_differences(answer, expected)))
        if progress:
            progress(tally)
    return tally


def _names_what_is_hidden(query, answer):
    names = *world.HIDDEN["hidden_labels"], *world.HIDDEN["hidden_relationship_types"]
    return any(name in str(answer) and name not in query for name in names)


def compare_hidden(server, count, seed=1, version=None, progress=None, batch=_BATCH):
    """Each accepted query on two graphs that differ only in what is hidden, by each of the ways to run one."""
    tally, policy = Tally(), world.roomy(**world.HIDDEN)
    world.prepare(server)
    schemas = world.SCHEMA, policy.visible(world.SCHEMA)

    def through(schema):
        db = Neo4jDatabase(driver=server.driver, schema=schema, policy=policy)
        return lambda query: guarded(db, query)

    def validated(query):
        return (report := validate(query, world.SCHEMA, policy)) and unguarded(server, report.query)

    # validate() alone trusts the schema, so only its graph must obey it.
    ways = {
        "database": through(world.SCHEMA),
        "no schema": through(None),
        "scoped()": partial(rewritten, server, policy),
        "validate()": validated,
    }
    for random, choose, size in _batches(count, seed, batch):
        for at, (way, run) in enumerate(ways.items()):
            queries = [
                bulk.read_query(choose, random.choice(schemas), deterministic=True, version=version)
                if random.random() < 0.3
                else random.choice((forms.side_door_query, forms.side_door_query, forms.pattern_query))(random)
                for _ in range(at, size, len(ways))
            ]
            world.load(server, random, tenants=("a",), overlapping=way != "validate()")
            first = [run(query) for query in queries]
            world.change_hidden(server)
            for query, answer in zip(queries, first, strict=True):
                tally.counts["queries"] += 1
                if answer == FAILED or isinstance(answer, tuple):
                    tally.counts[f"accepted by {way}"] += 1
                    tally.counts["with rows"] += answer != FAILED and bool(answer[1])
                    if (second := run(query)) != answer or _names_what_is_hidden(query, answer):
                        tally.wrong.append((f"{way}: {query}", answer, second))
        if progress:
            progress(tally)
    return tally


@patient_value_checks()
def compare_values(server, count, seed=1, version=None, progress=None, batch=50):
    """Warnings, the prompt and the saved profile, before and after all that the viewer may not see has changed."""
    tally, policy = Tally(), world.roomy(**world.HIDDEN, scope=world.SCOPE)
    world.prepare(server)

    def told(queries, policy, tenant):
        db = Neo4jDatabase(driver=server.driver, schema=world.SCHEMA, policy=policy, check_values=True)
        if tenant:  # another tenant has filled the caches first
            db.for_tenant("b").load_schema(values=True)
            db = db.for_tenant(tenant)
        said = {"the prompt": db.schema_for_prompt().to_prompt()}
        saved = db.load_schema(values=True)
        said["the saved profile"] = world.SCHEMA.replace(profile=saved.profile).to_json()
        for query in queries:
            try:
                said[query] = db.fetch(query, forms.PARAMETERS).feedback()
            except (QueryRejected, DatabaseError) as error:
                said[query] = f"{type(error).__name__}: {error}"
        return said

    for random, _, size in _batches(count, seed, batch):
        queries = [random.choice((forms.value_query,) * 3 + (forms.pattern_query,))(random) for _ in range(size)]
        world.load(server, random)
        first, unguarded_first = told(queries, policy, "a"), told(queries[:5], world.roomy(), None)
        world.change_hidden(server)
        world.change_others(server, "a")
        second, unguarded_second = told(queries, policy, "a"), told(queries[:5], world.roomy(), None)
        tally.counts["queries"] += size
        tally.counts["explained"] += sum("Warning" in first[query] for query in queries)
        tally.counts["would differ without access rules"] += sum(
            said != unguarded_second[key] for key, said in unguarded_first.items()
        )
        tally.wrong += [(key, said, second[key]) for key, said in first.items() if said != second[key]]
        if progress:
            progress(tally)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("check", choices=["scope", "hidden", "values"])
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--version", type=int, choices=[5, 25], help="give 5 for a Neo4j 5 server")
    args = parser.parse_args()

    shown = Counter()

    def progress(tally):
        for kind, found in (("wrong", tally.wrong), ("refused", tally.refused)):
            for query, *details in found[shown[kind] :]:
                print(f"{kind}: {query!r}", *(f"    {str(detail)[:300]}" for detail in details), sep="\n")
            shown[kind] = len(found)
        print(dict(tally.counts), f"wrong: {len(tally.wrong)}", flush=True)

    uri = os.environ.get("NEO4J_TEST_URI")
    with contextlib.closing(Connection(uri) if uri else Server().start()) as server:
        compare = {"scope": compare_scope, "hidden": compare_hidden, "values": compare_values}[args.check]
        sys.exit(bool(compare(server, args.count, args.seed, args.version, progress).wrong))


if __name__ == "__main__":
    main()
