"""`cypherguard schema show`"""

from __future__ import annotations

import argparse
import os

from cypherguard.errors import UsageError
from cypherguard.lint.settings import Resolver
from cypherguard.policy import Policy
from cypherguard.policy.config import ConfigFinder
from cypherguard.schema import GraphSchema


def configure(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", metavar="FILE", help="default: the config's schema, else the database's")
    source.add_argument("--schema", metavar="FILE", help="the same as FILE")
    source.add_argument("--live-schema", action="store_true", help="the schema of the database that NEO4J_URI names")
    parser.add_argument("--config", metavar="FILE", help="the config to use, in place of the nearest one")
    formats = ["prompt", "markdown", "mermaid", "json"]
    parser.add_argument("--format", choices=formats, default="prompt", help="default: prompt")
    parser.add_argument("--question", metavar="TEXT", help="what the prompt should cover, if not all of it fits")
    parser.add_argument("--max-chars", type=int, metavar="N", help="the most characters in the prompt; default: 30000")


def run(args: argparse.Namespace) -> int:
    schema = _schema(args)
    if args.format == "prompt" and (config := ConfigFinder(args.config).find()):
        schema = Policy(**config.top.policy_fields).visible(schema)
    options = (args.question, args.max_chars) if args.format == "prompt" else ()
    print(getattr(schema, f"to_{args.format}")(*options).rstrip("\n"))
    return 0


def _schema(args: argparse.Namespace) -> GraphSchema:
    if file := args.file or args.schema:
        return GraphSchema.load(file)
    if not args.live_schema:
        if configured := Resolver(args.config).settings().schema:
            return configured
        if not os.environ.get("NEO4J_URI"):
            raise UsageError("no schema: give a file, name one in the config, or set NEO4J_URI")
    from cypherguard.database import Neo4jDatabase

    with Neo4jDatabase.from_env() as db:
        return db.load_schema()
