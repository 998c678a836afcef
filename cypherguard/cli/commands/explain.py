"""`cypherguard explain`"""

from __future__ import annotations

import argparse
import json
import sys

from cypherguard.cli import querying
from cypherguard.database.plan.tree import rounded
from cypherguard.lint.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    querying.add_query_options(parser)
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")


def run(args: argparse.Namespace) -> int:
    with querying.connect(args) as db:
        assessment = querying.for_tenant(db, args).assess(querying.query_text(args), dict(args.param) or None)
    report, plan, work = assessment.report, assessment.plan, assessment.work
    if args.format == "json":
        verdict = {
            "ok": report.ok,
            "findings": querying.findings_as_json(report.diagnostics),
            "estimated_rows": plan and plan.cost.estimated_rows,
            "work": work,
            "budget": db.policy.max_estimated_rows,
            "plan": plan and plan.to_dict(),
        }
        print(json.dumps(verdict, indent=2))
        return int(not report.ok)
    if plan:
        print(*map(printable, str(plan).split("\n")), "", sep="\n")
    querying.print_findings(report, sys.stdout)
    if work is not None:
        print(f"Estimated work: {rounded(work)} rows, of a budget of {db.policy.max_estimated_rows:,}.")
    print("The query may run." if report.ok else "The query is refused.")
    return int(not report.ok)
