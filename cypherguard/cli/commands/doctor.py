"""`cypherguard doctor`"""

from __future__ import annotations

import argparse
import json

from cypherguard.cli.options import add_config_options, resolver
from cypherguard.database import Neo4jDatabase
from cypherguard.lint.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add_config_options(parser)
    parser.add_argument("--strict", action="store_true", help="exit with 1 unless every check is ok")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")


def run(args: argparse.Namespace) -> int:
    settings = resolver(args).settings()
    with Neo4jDatabase.from_env(schema=settings.schema, policy=settings.policy) as db:
        checks = db.doctor()
    if args.format == "json":
        print(json.dumps([check._asdict() for check in checks], indent=2))
    else:
        for name, status, message in checks:
            print(printable(f"{status:8}{name}: {message}"))
    return int(args.strict and any(check.status != "ok" for check in checks))
