"""`cypherguard log`"""

from __future__ import annotations

import argparse
import json
import sys
from typing import Any

from cypherguard.cli.pipelines import add_pipeline_options, pipelines
from cypherguard.database.log.reader import Entry, LogReader, sample, summary
from cypherguard.database.pipeline.replay import replay
from cypherguard.errors import UsageError
from cypherguard.lint.reporters.text import counted
from cypherguard.lint.terminal import printable
from cypherguard.policy.config import EVERYONE_ELSE

_MOST_NAMES = 20


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="FILE", help="query logs")
    add(
        "--verdict", choices=["ran", "refused", "failed", "trusted", "known"], help="only the queries with this verdict"
    )
    add("--code", help="only the queries with a finding of this code")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead(
        "--replay", action="store_true", help="show which verdicts the config would change, in place of the summary"
    )
    instead("--sample", type=int, metavar="N", help="print N queries chosen at random, in place of the summary")
    add("--seed", type=int, help="makes --sample repeatable")
    add("--format", choices=["text", "json"], default="text", help="default: text")
    add_pipeline_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.sample is not None and args.sample < 1:
        raise UsageError("--sample must be at least 1")
    log = LogReader(args.paths)
    entries = (each for each in log if args.verdict in (None, each.verdict) and args.code in (None, *each.codes))
    if args.sample:
        chosen = sample(entries, args.sample, args.seed)
        data: Any = [entry.model_dump() for entry in chosen]
        lines = [line for entry in chosen for line in _for_review(entry)]
    elif args.replay:
        by_user = pipelines(args)
        lines = _changes(data := replay(entries, lambda user: by_user.get(user or "") or by_user.get(EVERYONE_ELSE)))
    else:
        lines = _overview(data := summary(entries))
    print(json.dumps(data, indent=2) if args.format == "json" else "\n".join(map(printable, lines)))
    warn_of_damage(log)
    return 0


def warn_of_damage(log: LogReader) -> None:
    if log.damaged:
        warning = f"skipped {counted(len(log.damaged), 'damaged line')}, the first at {log.damaged[0]}"
        print(printable(f"cypherguard: warning: {warning}"), file=sys.stderr)


def _overview(totals: dict[str, Any]) -> list[str]:
    if not totals["queries"]:
        return ["No queries."]
    lines = [f"Queries: {totals['queries']:,}, from {totals['first']} to {totals['last']}"]
    if observed := totals["modes"].get("observe"):
        lines.append(f"Observed: {observed:,}. These ran even if their verdict is refused.")
    for section in ("verdicts", "codes", "errors", "milliseconds", "work"):
        if totals[section]:
            figures = (f"{name} {value:,.12g}" for name, value in totals[section].items())
            lines.append(f"{section.capitalize()}: {', '.join(figures)}")
        for code, names in totals["names"].items() if section == "codes" else ():
            shown = [f"{name} {count:,}" for name, count in names.items()]
            lines.append(f"  {code}: {', '.join(shown[:_MOST_NAMES])}{', ...' * (len(shown) > _MOST_NAMES)}")
    return lines


def _changes(replayed: dict[str, Any]) -> list[str]:
    lines = []
    for change in replayed["changes"]:
        cause = f"{'for' if change['now'] == 'refused' else 'despite'} {', '.join(change['codes']) or 'its size'}"
        lines.append(f"Now {change['now']}, {counted(change['count'], 'time')}, {cause}")
        lines += [*(f"    {line}" for line in change["query"].splitlines()), ""]
    totals = ", ".join(f"{replayed[name]:,} {name}" for name in ("changed", "unchanged", "undecided"))
    return [*lines, f"Verdicts: {totals}"]


def _for_review(entry: Entry) -> list[str]:
    rows = None if entry.rows is None else counted(entry.rows, "row")
    work = None if entry.work is None else f"work {entry.work:,}"
    facts = filter(None, [entry.verdict, *entry.codes, entry.error, rows, work, f"{entry.milliseconds:g} ms"])
    return [f"{entry.time}  {', '.join(facts)}", *(f"    {line}" for line in entry.query.splitlines()), ""]
