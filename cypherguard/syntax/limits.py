"""How large and how deep a statement may be."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from cypherguard.syntax.errors import Fault

MAX_LENGTH = 2_000_000
MAX_DEPTH = 500

TOO_LONG = Fault(
    "too-long", f"The statement is longer than {MAX_LENGTH:,} characters.", 0, 1, "Pass data as parameters."
)

# The parser and the analysis take up to about twenty frames for each level of nesting.
_FRAMES = 20 * MAX_DEPTH
_MANY_BRACKETS = 100
_LARGE = 10_000

P = ParamSpec("P")
R = TypeVar("R")


def too_complex() -> Fault:
    return Fault("too-complex", "The statement takes too much work to check for its length.", 0, 1, "Split it up.")


def too_deep(start: int = 0, end: int = 1) -> Fault:
    return Fault("too-deep", f"The statement nests more than {MAX_DEPTH} levels deep.", start, end, "Flatten it.")


class _Headroom:
    """Keeps the interpreter's recursion limit raised while any thread needs it. A change by the host stands."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = self._usual = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users or sys.getrecursionlimit() != self._usual + _FRAMES:
                self._usual = sys.getrecursionlimit()
                sys.setrecursionlimit(self._usual + _FRAMES)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._restore()

    def after_fork(self) -> None:
        """The threads that needed the room do not exist in the child."""
        if self._users:
            self._restore()
        self._lock, self._users = threading.Lock(), 0

    def _restore(self) -> None:
        if sys.getrecursionlimit() == self._usual + _FRAMES:
            sys.setrecursionlimit(self._usual)


_HEADROOM = _Headroom()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_HEADROOM.after_fork)


def with_headroom(text: str, work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call `work` on `text` or its tree, with room on the stack for MAX_DEPTH. `work` may be called twice.

    A small text is tried without, so that the host's recursion limit is seldom touched.
    """
    if len(text) < 2 * _MANY_BRACKETS or (len(text) < _LARGE and sum(map(text.count, "([{")) < _MANY_BRACKETS):
        try:
            return work(*args, **kwargs)
        except RecursionError:
            pass
    with _HEADROOM:
        return work(*args, **kwargs)
