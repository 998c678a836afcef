"""`cypherguard learn`"""

from __future__ import annotations

import argparse
import sys

from cypherguard.cli.commands.log import warn_of_damage
from cypherguard.database.log.learning import learn
from cypherguard.database.log.reader import LogReader
from cypherguard.errors import UsageError
from cypherguard.lint.reporters.text import counted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="LOG", help="query logs")
    parser.add_argument("--output", metavar="FILE", help="the script to write; default: standard output")
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")


def run(args: argparse.Namespace) -> int:
    learned = learn(log := LogReader(args.paths))
    if not args.output:
        sys.stdout.write(learned.script())
    else:
        try:
            with open(args.output, "w" if args.force else "x", encoding="utf-8", errors="backslashreplace") as file:
                file.write(learned.script())
        except FileExistsError:
            raise UsageError(
                f"{args.output} exists, and may hold a review. Name another file, or give --force."
            ) from None
    risky = sum(shape.risk is not None for shape in learned.shapes)
    print(f"cypherguard: {counted(len(learned.shapes), 'shape')} to review, {risky:,} commented out.", file=sys.stderr)
    if learned.unreadable:
        cause = "that did not parse, or that the log withheld"
        print(f"cypherguard: warning: left out {counted(learned.unreadable, 'refusal')} {cause}", file=sys.stderr)
    warn_of_damage(log)
    return 0
