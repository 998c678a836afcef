"""The flags that choose a config, a schema and a preset."""

from __future__ import annotations

import argparse
from pathlib import Path

from cypherguard.lint.settings import Resolver
from cypherguard.policy.config import PRESETS, Section


def add_config_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="the config to use, in place of the nearest one")
    parser.add_argument("--schema", metavar="FILE", type=Path, help="the schema file, in place of the config's")
    parser.add_argument("--preset", choices=list(PRESETS), help="a preset to lay over the config's policy")


def resolver(args: argparse.Namespace, under: Section | None = None) -> Resolver:
    """`resolver(args).settings(file)` has the `.schema` and `.policy` for a file, or for none.

    `under` is laid over the config, and the flags over that.
    """
    select, ignore = getattr(args, "select", None), getattr(args, "ignore", None)
    section = Section(
        PRESETS.get(args.preset, {}) | ({"cypher_version": args.target} if getattr(args, "target", None) else {}),
        args.schema,
        None if select is None else frozenset(select),
        frozenset(ignore or ()),
        baseline=getattr(args, "baseline", None),
    )
    return Resolver(args.config, under.overlaid(section) if under else section)
