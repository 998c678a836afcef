"""`cypherguard run`"""

from __future__ import annotations

import argparse
import json
import sys

from cypherguard.cli import querying
from cypherguard.cli.table import table
from cypherguard.database import ResultTooLarge, TooManyChanges
from cypherguard.gate import QueryRejected
from cypherguard.lint.reporters.text import counted
from cypherguard.lint.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    querying.add_query_options(parser)
    querying.add_values_option(parser)
    parser.add_argument("--truncate", action="store_true", help="add a missing LIMIT, and drop rows past the caps")
    parser.add_argument("--dry-run", action="store_true", help="run a write, report what it changed, and roll it back")
    parser.add_argument("--log", metavar="FILE", help="append the query and its outcome to this query log")
    parser.add_argument("--format", choices=["table", "json"], default="table", help="default: table")


def run(args: argparse.Namespace) -> int:
    with querying.connect(args, log=args.log, check_values=args.check_values) as db:
        try:
            view = querying.for_tenant(db, args)
            fetch = view.preview if args.dry_run else view.fetch
            result = fetch(querying.query_text(args), dict(args.param), truncate=args.truncate)
        except QueryRejected as refusal:
            querying.print_findings(refusal.report, sys.stderr)
            return 1
        except (ResultTooLarge, TooManyChanges) as refusal:
            print(f"cypherguard: {refusal}", file=sys.stderr)
            return 1
    if args.format == "json":
        print(json.dumps(result.rows, indent=2))
    elif result.columns:
        sys.stdout.write(table(result.columns, result.rows))
    sys.stdout.flush()
    if result.truncated or args.format == "table":
        cut = "; the result was cut, and there are more" if result.truncated else ""
        print(f"{counted(len(result.rows), 'row')}{cut}.", file=sys.stderr)
    if result.changes or args.dry_run:
        print(f"{'Rolled back' if args.dry_run else 'Committed'}: {result.changes}.", file=sys.stderr)
    for warning in result.warnings:
        print(printable(str(warning)), file=sys.stderr)
    return 0
