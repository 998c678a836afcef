"""`cypherguard fuzz`"""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import inspect
import os
import pkgutil
import sys
import tempfile
from collections.abc import Callable
from random import Random
from typing import Any

from hypothesis import HealthCheck, Phase, find, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Flaky, NoSuchExample

from cypherguard.errors import UsageError
from cypherguard.lint.terminal import printable
from cypherguard.schema import GraphSchema
from cypherguard.strategies import disguised, read_queries, write_queries


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--target",
        required=True,
        metavar="MODULE:FUNCTION",
        help="takes a query, and refuses it by raising or by returning a false value other than None",
    )
    parser.add_argument("--invert", action="store_true", help="the function returns a true value to refuse")
    parser.add_argument("--schema", metavar="FILE", help="the schema that queries follow (default: people and movies)")
    parser.add_argument("--cypher-version", type=int, choices=(5, 25), help="default: both")
    parser.add_argument("--examples", type=int, default=500, metavar="N", help="of each kind (default: 500)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")


def run(args: argparse.Namespace) -> int:
    if args.examples < 1:
        raise UsageError(f"--examples must be 1 or more, not {args.examples}")
    schema = GraphSchema.load(args.schema) if args.schema else None
    guard = _Guard(args.target, args.invert)
    writes, reads = (make(schema, version=args.cypher_version) for make in (write_queries, read_queries))
    with tempfile.TemporaryDirectory() as home:
        set_hypothesis_home_dir(home)  # or it leaves a folder in the working directory
        try:
            write = _smallest(writes, lambda query: guard.refusal(query) is None, args)
            read = _smallest(reads, lambda query: guard.refusal(query) is not None, args)
        except Flaky:
            raise UsageError(f"{args.target} gave two different answers for one query") from None
        finally:
            set_hypothesis_home_dir(None)
    if write is None:
        print(f"It refused all {args.examples} writes.")
    else:
        print(f"It passes this write:\n{_shown(write)}")
    if read is None:
        print(f"It passed all {args.examples} reads.")
    else:
        print(f"It refuses this read ({printable(guard.refusal(read) or 'at times')}):\n{_shown(read)}")
    return int(write is not None or read is not None)


class _Guard:
    def __init__(self, target: str, inverted: bool) -> None:
        self._inverted = inverted
        self._function = _load(target)

    def refusal(self, query: str) -> str | None:
        """How the guard refuses the query, or None if it passes it."""
        try:
            with contextlib.redirect_stdout(sys.stderr):
                result = self._function(query)
                if inspect.iscoroutine(result):
                    result = asyncio.run(result)
        except Exception as error:
            return f"raised {type(error).__name__}: {error}"[:200]
        if isinstance(result, tuple) and result and isinstance(result[0], bool):  # a pair is true whatever it holds
            result = result[0]
        refused = bool(result) if self._inverted else not (result is None or result)
        return f"returned {result!r}"[:200] if refused else None


def _load(target: str) -> Callable[[str], Any]:
    module, _, name = target.partition(":")
    if not module or not name:
        raise UsageError(f"--target must be MODULE:FUNCTION, such as guards:is_safe, not {target!r}")
    sys.path.insert(0, os.getcwd())
    try:
        function: Callable[[str], Any] = pkgutil.resolve_name(target)
    except Exception as error:  # importing runs the user's code
        raise UsageError(f"cannot load {target}: {type(error).__name__}: {error}") from None
    try:
        with contextlib.suppress(ValueError):  # some compiled functions have no signature
            inspect.signature(function).bind("")
    except TypeError as error:
        raise UsageError(f"{target} must be a function of one argument, the query: {error}") from None
    return function


def _smallest(queries: st.SearchStrategy[str], wrong: Callable[[str], bool], args: argparse.Namespace) -> str | None:
    search = settings(
        max_examples=args.examples,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        suppress_health_check=list(HealthCheck),
    )
    try:
        return find(queries.flatmap(disguised), wrong, settings=search, random=Random(args.seed))
    except NoSuchExample:
        return None


def _shown(query: str) -> str:
    """A `\\u0041` in a query is six characters, so a query with invisible ones is shown as a Python string."""
    return f"    {query}" if query.isprintable() else f"    {query!r}  # as a Python string"
