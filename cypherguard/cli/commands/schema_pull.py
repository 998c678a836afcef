"""`cypherguard schema pull`"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from cypherguard.cli.querying import add_tenant_option, for_tenant
from cypherguard.database import Neo4jDatabase
from cypherguard.lint.files import STDIN
from cypherguard.lint.reporters.text import counted
from cypherguard.lint.terminal import printable
from cypherguard.policy import Policy
from cypherguard.policy.config import ConfigFinder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="the file to write (default: standard output)")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for each scan (default: 120)")
    parser.add_argument(
        "--values", action="store_true", help="add a profile of the data, within the config's access rules"
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="with --values: the config (default: the nearest)")
    add_tenant_option(parser)


def run(args: argparse.Namespace) -> int:
    policy = Policy.load(args.config) if args.values and ConfigFinder(args.config).find(None) else None
    with Neo4jDatabase.from_env(policy=policy, schema_timeout=args.timeout) as db:
        # The gate needs the hidden names in its schema. It must not have their values.
        schema = db.with_options(policy=Policy()).load_schema()
        if args.values:
            schema = schema.with_profile(for_tenant(db, args).load_schema(values=True).profile)
    content = schema.to_json().encode()  # UTF-8 and LF everywhere, so that the file does not differ by machine
    if args.output in (None, STDIN):
        sys.stdout.buffer.write(content)
        return 0
    Path(args.output).write_bytes(content)
    sizes = f"{counted(len(schema.labels), 'label')} and {counted(len(schema.relationship_types), 'relationship type')}"
    print(printable(f"Wrote {sizes} to {args.output}."), file=sys.stderr)
    return 0
