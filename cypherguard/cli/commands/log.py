"""`cypherguard log`"""

from __future__ import annotations

import argparse
import json
import sys
from typing import Any

from cypherguard.database.log.reader import Entry, LogReader, sample, summary
from cypherguard.errors import UsageError
from cypherguard.lint.reporters.text import counted
from cypherguard.lint.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="FILE", help="query logs")
    add("--verdict", choices=["ran", "refused", "failed", "trusted"], help="only the queries with this verdict")
    add("--code", help="only the queries with a finding of this code")
    add("--sample", type=int, metavar="N", help="print N queries chosen at random, in place of the summary")
    add("--seed", type=int, help="makes --sample repeatable")
    add("--format", choices=["text", "json"], default="text", help="default: text")


def run(args: argparse.Namespace) -> int:
    if args.sample is not None and args.sample < 1:
        raise UsageError("--sample must be at least 1")
    log = LogReader(args.paths)
    entries = (each for each in log if args.verdict in (None, each.verdict) and args.code in (None, *each.codes))
    if args.sample:
        chosen = sample(entries, args.sample, args.seed)
        data: Any = [entry.model_dump() for entry in chosen]
        lines = [line for entry in chosen for line in _for_review(entry)]
    else:
        lines = _overview(data := summary(entries))
    print(json.dumps(data, indent=2) if args.format == "json" else "\n".join(map(printable, lines)))
    if log.damaged:
        warning = f"skipped {counted(len(log.damaged), 'damaged line')}, the first at {log.damaged[0]}"
        print(printable(f"cypherguard: warning: {warning}"), file=sys.stderr)
    return 0


def _overview(totals: dict[str, Any]) -> list[str]:
    if not totals["queries"]:
        return ["No queries."]
    lines = [f"Queries: {totals['queries']:,}, from {totals['first']} to {totals['last']}"]
    for section in ("verdicts", "codes", "errors", "milliseconds", "work"):
        if totals[section]:
            figures = (f"{name} {value:,.12g}" for name, value in totals[section].items())
            lines.append(f"{section.capitalize()}: {', '.join(figures)}")
    return lines


def _for_review(entry: Entry) -> list[str]:
    rows = None if entry.rows is None else counted(entry.rows, "row")
    work = None if entry.work is None else f"work {entry.work:,}"
    facts = filter(None, [entry.verdict, *entry.codes, entry.error, rows, work, f"{entry.milliseconds:g} ms"])
    return [f"{entry.time}  {', '.join(facts)}", *(f"    {line}" for line in entry.query.splitlines()), ""]
