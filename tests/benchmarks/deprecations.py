"""The rule `deprecated` beside a server's notifications, on the reference corpus or on the queries of repositories.

    python -m tests.benchmarks.deprecations [--uri URI] [REPOSITORY...]

It starts a server unless it is given one, and runs nothing but EXPLAIN. Queries that the server rejects are left out.
"""

import argparse
import contextlib
import json
import logging
import sys
from collections import Counter

from neo4j.exceptions import Neo4jError

from cypherguard import Policy, validate
from cypherguard.policy.config import PRESETS
from tests.benchmarks.found_queries import command
from tests.outside import SHARED
from tests.servers.neo4j import Connection, Server


def notices(session, query, version):
    """None if the server rejects the query."""
    try:
        summary = session.run(f"CYPHER {version} EXPLAIN {query}").consume()
    except Neo4jError:
        return None
    return [each.status_description for each in summary.gql_status_objects if each.raw_classification == "DEPRECATION"]


def agrees(session, queries, version):
    """Print each disagreement, and the totals. True if the rule finds 95% and warns of nothing else."""
    policy, counts = Policy(**PRESETS["application"], cypher_version=version), Counter()
    for query in queries:
        if (theirs := notices(session, query, version)) is not None:
            ours = [each.message for each in validate(query, policy=policy).warnings if each.rule == "deprecated"]
            counts[bool(theirs), bool(ours)] += 1
            if bool(theirs) != bool(ours):
                print("missed" if theirs else "false", theirs or ours, repr(query), flush=True)
    found, missed, false = counts[True, True], counts[True, False], counts[False, True]
    print(f"Cypher {version}: of {counts.total()} queries, {found + missed} draw a notice;", end=" ")
    print(f"the rule warns of {found} of them and of {false} others", flush=True)
    return found >= 0.95 * (found + missed) and not false


def valid_in_corpus(version):
    files = [SHARED / "corpus" / f"{name}.jsonl" for name in ("manual", "apps", "tck", "llm")]
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    return [row["query"] for row in rows if row[f"cypher{version}"] == "ok"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="*")
    parser.add_argument("--uri")
    args = parser.parse_args()
    logging.getLogger("neo4j.notifications").disabled = True
    listed = [each for root in args.repositories for each in command(root, "queries")]
    whole = sorted({each["text"] for each in listed if each["status"] == "checked"})
    with (
        contextlib.closing(Connection(args.uri) if args.uri else Server().start()) as server,
        server.driver.session(notifications_min_severity="INFORMATION") as session,
    ):
        return sum(not agrees(session, whole if listed else valid_in_corpus(version), version) for version in (5, 25))


if __name__ == "__main__":
    sys.exit(main())
