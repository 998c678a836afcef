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
    parser.add_argument("--why", action="store_true", help="check values too, and run a read to say why it is empty")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")


def run(args: argparse.Namespace) -> int:
    with querying.connect(args, check_values=args.why) as db:
        view, query, parameters = querying.for_tenant(db, args), querying.query_text(args), dict(args.param)
        assessment = view.assess(query, parameters or None)
        report, plan, work = assessment.report, assessment.plan, assessment.work
        if (
            args.why
            and plan
            and plan.query_type == "r"
            and report.errors == report.limit_errors
            and report.effects == {"read"}
        ):
            warnings = view.fetch(query, parameters, truncate=True).warnings
            report = report.with_diagnostics([*report.errors, *warnings])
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
