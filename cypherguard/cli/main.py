"""Choose a command, run it, and turn what can go wrong into one line and an exit status."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from cypherguard import __version__
from cypherguard.errors import CypherGuardError
from cypherguard.lint.terminal import printable

# "schema pull" lives in commands/schema_pull.py. Only the chosen module is imported, so that a commit hook
# never pays for the driver.
COMMANDS = {
    "check": "Check the Cypher in scripts, source code and docs.",
    "queries": "List each query that `check` finds, and whether it is checked.",
    "init": "Write a config that suits this repository.",
    "rule": "Explain a rule or the code of a finding.",
    "explain": "Show a query's plan and the gate's verdict on it.",
    "run": "Run a query behind the gate.",
    "ask": "Answer a question with Cypher that a language model writes.",
    "mcp": "Serve the guarded database to MCP clients.",
    "proxy": "Guard the database for any Bolt client.",
    "fuzz": "Find the smallest queries that a guard gets wrong.",
    "doctor": "Check the connection to the database and how it is set up.",
    "calibrate": "Suggest plan limits from queries that are known to be fine.",
    "log": "Read a query log.",
    "learn": "Write the shapes of a log's refused queries, for review.",
    "schema pull": "Read the schema from the database.",
    "schema infer": "Derive a schema from seed and migration scripts.",
    "schema show": "Print a schema.",
}
_GROUPS = {"schema": "Pull, infer or show a graph schema."}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)} (see `{self.prog} --help`)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line. The status is 0 when all is well, 1 on a refusal and 2 on any other failure."""
    if argv is None:  # the process is ours. Trees have no cycles, and scanning them as they grow is slow.
        gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a query may hold what the console cannot encode
    try:
        args = _arguments(list(sys.argv[1:] if argv is None else argv))
        status: int = args.run_command(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `| head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except KeyboardInterrupt:
        print("cypherguard: interrupted", file=sys.stderr)
        return 130
    except (CypherGuardError, OSError, ImportError) as error:
        print(f"cypherguard: {_describe(error)}", file=sys.stderr)
        return 2
    return status


def _arguments(words: list[str]) -> argparse.Namespace:
    parser = _parser(words)
    args, rest = parser.parse_known_args(words or ["--help"])
    # argparse takes only the first run of paths, but people write `check a --fix b`.
    if isinstance(getattr(args, "paths", None), list) and not any(word.startswith("-") for word in rest):
        args.paths += rest
    elif rest:
        getattr(args, "command_parser", parser).error(f"unrecognized arguments: {' '.join(rest)}")
    return args


def _parser(words: list[str]) -> argparse.ArgumentParser:
    root = _Parser(prog="cypherguard", description="Decide whether a Cypher query may run.", allow_abbrev=False)
    root.add_argument("--version", action="version", version=f"cypherguard {__version__}")
    menus = {"": root.add_subparsers(metavar="COMMAND", required=True)}
    for command, summary in COMMANDS.items():
        group, _, name = command.rpartition(" ")
        if group not in menus:
            parent = menus[""].add_parser(group, help=_GROUPS[group], description=_GROUPS[group])
            menus[group] = parent.add_subparsers(metavar="COMMAND", required=True)
        # An abbreviation that works today would break when a flag is added.
        parser = menus[group].add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[: len(command.split())] == command.split():
            module = import_module(f"cypherguard.cli.commands.{command.replace(' ', '_')}")
            module.configure(parser)
            parser.set_defaults(run_command=module.run, command_parser=parser)
    return root


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return printable(f"{error.filename}: {error.strerror}")
    return printable(" ".join(line.strip() for line in str(error).splitlines()))
