"""Score the plan rule on corpus/plans.json, beside the plain sum of the planner's estimates.

    python -m tests.benchmarks.plan_gate [URI]

Without a URI it starts a server and builds the graph, which takes a minute or two. A URI must hold that graph already.
"""

import contextlib
import json
import sys
from collections import Counter

from cypherguard import Neo4jDatabase, Policy
from tests.outside import ROOT
from tests.servers.neo4j import Connection, Server


def main():
    corpus = json.loads((ROOT / "corpus" / "plans.json").read_text(encoding="utf-8"))
    with contextlib.closing(Connection(sys.argv[1]) if sys.argv[1:] else Server().start()) as server:
        for statement in [] if sys.argv[1:] else corpus["setup"]:
            server.run(statement)
        for budget in (1_000_000, 250_000):
            db = Neo4jDatabase(driver=server.driver, policy=Policy(max_estimated_rows=budget))
            total, refused, by_sum = Counter(), Counter(), Counter()
            for case in corpus["cases"]:
                assessment = db.assess(case["query"])
                is_refused = any(finding.rule == "plan" for finding in assessment.report.errors)
                total[case["class"]] += 1
                refused[case["class"]] += is_refused
                by_sum[case["class"]] += assessment.plan.cost.estimated_rows > budget
                if is_refused != (case["class"] == "ruinous"):
                    print(f"  misjudged: {case['name']} ({case['class']}), work {assessment.work:,.0f}")
            for kind, cases in total.items():
                print(f"budget {budget:,}: refused {refused[kind]} of {cases} {kind}; the plain sum {by_sum[kind]}")


if __name__ == "__main__":
    main()
