"""`cypherguard calibrate`"""

from __future__ import annotations

import argparse
import json
import math
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from cypherguard.cli import querying
from cypherguard.cli.options import add_config_options, resolver
from cypherguard.cli.table import table
from cypherguard.database import Neo4jDatabase
from cypherguard.database.log.reader import LogReader
from cypherguard.database.plan.tree import rounded
from cypherguard.errors import UsageError
from cypherguard.lint import files
from cypherguard.lint.checker import snippets_in, statements_in
from cypherguard.lint.formats import SUFFIXES
from cypherguard.lint.terminal import printable
from cypherguard.syntax import Source

_SMALLEST_BUDGET = 1000
_SHOWN = 10


class _Query(NamedTuple):
    place: str
    text: str
    parameters: dict[str, Any]


def configure(parser: argparse.ArgumentParser) -> None:
    explanation = "files or folders of queries, a query log (.jsonl), or - for standard input"
    parser.add_argument("paths", nargs="+", metavar="QUERIES", help=explanation)
    querying.add_parameter_option(parser)
    querying.add_tenant_option(parser)
    add_config_options(parser)
    parser.add_argument(
        "--headroom",
        type=float,
        default=2,
        metavar="FACTOR",
        help="multiply the costliest query's work by this (default: 2)",
    )
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")


def run(args: argparse.Namespace) -> int:
    if not 1 <= args.headroom <= 1e6:
        raise UsageError("--headroom must be between 1 and 1000000")
    policy = resolver(args).settings().policy
    planned: list[dict[str, Any]] = []
    skipped = []
    with Neo4jDatabase.from_env(policy=policy) as db:
        for place, text, parameters in _queries(args.paths):
            assessment = querying.for_tenant(db, args).assess(text, {**parameters, **dict(args.param)} or None)
            if assessment.work is None:
                skipped.append({"place": place, "reason": assessment.report.errors[0].message})
            else:
                planned.append({"work": assessment.work, "place": place, "query": text})
    for each in skipped:
        print(printable(f"cypherguard: {each['place']}: not planned: {each['reason']}"), file=sys.stderr)
    if not planned:
        raise UsageError("no query could be planned, so there is nothing to base a budget on")
    planned.sort(key=lambda each: -each["work"])
    budget = _round_above(max(planned[0]["work"] * args.headroom, _SMALLEST_BUDGET))
    if args.format == "json":
        print(json.dumps({"max_estimated_rows": budget, "queries": planned, "skipped": skipped}, indent=2))
    else:
        _print_proposal(planned, budget, policy.max_estimated_rows, args.headroom)
    return int(bool(skipped))


def _print_proposal(planned: list[dict[str, Any]], budget: int, current: int, headroom: float) -> None:
    rows = [
        {**each, "work": rounded(each["work"]), "query": " ".join(each["query"].split())[:100]}
        for each in planned[:_SHOWN]
    ]
    print(table(["work", "place", "query"], rows))
    refused = sum(each["work"] > current for each in planned)
    median = planned[len(planned) // 2]["work"]
    print(
        f"Planned: {len(planned)}. Median work: {rounded(median)}. Over the present budget of {current:,}: {refused}."
    )
    print(f"This budget passes them all, with room to grow {headroom:g}-fold. For cypherguard.toml:")
    print(f"\n[policy]\nmax_estimated_rows = {budget:_}")


def _queries(paths: list[str]) -> Iterator[_Query]:
    failures: list[files.Failure] = []
    for path in list(files.find_files(paths, SUFFIXES, failures)):
        yield from _logged(path) if path.lower().endswith(".jsonl") else _written(path)
    if failures:
        raise UsageError(": ".join(failures[0]))


def _logged(path: str) -> Iterator[_Query]:
    """Each query that ran, once."""
    ran = {entry.query: entry.parameters or {} for entry in LogReader([path]) if entry.verdict == "ran"}
    return (_Query(path, text, parameters) for text, parameters in ran.items())


def _written(path: str) -> Iterator[_Query]:
    try:
        source = Source(files.read_file(path).text)
        snippets = list(snippets_in(path, source.text))
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    for snippet in snippets:
        for statement in statements_in(snippet):
            line = source.span(*snippet.locate(statement.start, statement.end)).line
            yield _Query(f"{path}:{line}", statement.text, dict(statement.parameters))


def _round_above(rows: float) -> int:
    """The next of 1, 2 and 5 times a power of ten."""
    unit: int = 10 ** math.floor(math.log10(rows))
    return next(unit * step for step in (1, 2, 5, 10, 20) if unit * step >= rows)
