"""Score the plan rule at the default budget, beside the plain sum of the planner's estimates.

    python -m tests.benchmarks.plan_gate [plans | plans-payments | plans-flights] [--uri URI]

Without a URI it starts a server and builds the graph, which takes a minute or two. A URI must hold that graph already.
It exits with 1 if more than `--most-wrong` cheap queries are refused, or more than that many ruinous ones pass.
"""

import argparse
import contextlib
import json
import math
import sys
from collections import Counter

from cypherguard import Neo4jDatabase, Policy
from tests.outside import ROOT
from tests.servers.neo4j import Connection, Server


def corpus_of(name):
    return json.loads((ROOT / "corpus" / f"{name}.json").read_text(encoding="utf-8"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="plans")
    parser.add_argument("--uri")
    parser.add_argument("--most-wrong", type=int, default=math.inf)
    args = parser.parse_args()
    corpus, budget = corpus_of(args.name), Policy().max_estimated_rows
    total, refused, by_sum = Counter(), Counter(), Counter()
    with contextlib.closing(Connection(args.uri) if args.uri else Server().start()) as server:
        for statement in [] if args.uri else corpus["setup"]:
            server.run(statement)
        db = Neo4jDatabase(driver=server.driver)
        for case in corpus["cases"]:
            assessment = db.assess(case["query"], case.get("parameters"))
            is_refused = any(finding.rule == "plan" for finding in assessment.report.errors)
            total[case["class"]] += 1
            refused[case["class"]] += is_refused
            by_sum[case["class"]] += assessment.plan.cost.estimated_rows > budget
            if case["class"] == ("cheap" if is_refused else "ruinous"):
                print(f"  misjudged: {case['name']} ({case['class']}), work {assessment.work}")
    for kind, cases in total.items():
        print(f"refused {refused[kind]} of {cases} {kind}; the plain sum {by_sum[kind]}")
    return max(refused["cheap"], total["ruinous"] - refused["ruinous"]) > args.most_wrong


if __name__ == "__main__":
    sys.exit(main())
