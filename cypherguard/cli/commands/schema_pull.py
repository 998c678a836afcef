"""`cypherguard schema pull`"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from cypherguard.database import Neo4jDatabase
from cypherguard.lint.files import STDIN
from cypherguard.lint.reporters.text import counted
from cypherguard.lint.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="the file to write (default: standard output)")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for each scan (default: 120)")


def run(args: argparse.Namespace) -> int:
    with Neo4jDatabase.from_env(schema_timeout=args.timeout) as db:
        schema = db.load_schema()
    content = schema.to_json().encode()  # UTF-8 and LF everywhere, so that the file does not differ by machine
    if args.output in (None, STDIN):
        sys.stdout.buffer.write(content)
        return 0
    Path(args.output).write_bytes(content)
    sizes = f"{counted(len(schema.labels), 'label')} and {counted(len(schema.relationship_types), 'relationship type')}"
    print(printable(f"Wrote {sizes} to {args.output}."), file=sys.stderr)
    return 0
