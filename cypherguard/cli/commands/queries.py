"""`cypherguard queries`"""

from __future__ import annotations

import argparse
import sys

from cypherguard.cli.checking import find_jobs, report_failures
from cypherguard.cli.options import add_config_options, resolver
from cypherguard.lint.files import Failure
from cypherguard.lint.reporters import structured, text
from cypherguard.lint.runner import run_jobs
from cypherguard.lint.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="files or folders, or - for standard input (default: .)"
    )
    add_config_options(parser)
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")


def run(args: argparse.Namespace) -> int:
    failures: list[Failure] = []
    jobs = find_jobs(args.paths or ["."], resolver(args), failures)
    outcomes = run_jobs(jobs)
    found = [(job.name, query) for job, outcome in zip(jobs, outcomes, strict=True) for query in outcome.queries]
    if args.format == "json":
        sys.stdout.write(structured.dump([{"path": path, **query._asdict()} for path, query in found]))
    else:
        for path, query in found:
            print(printable(f"{path}:{query.line}:{query.column}: {query.status}: {query.reason}"))
        print(text.coverage(query.status for _, query in found))
    failures += [outcome.failure for outcome in outcomes if outcome.failure]
    return 2 if report_failures(failures, outcomes) else 0
