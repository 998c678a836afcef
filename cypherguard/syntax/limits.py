"""How large and how deep a statement may be."""

from __future__ import annotations

import gc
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
    """Keeps the interpreter's recursion limit raised while any thread needs it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._usual = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._usual = sys.getrecursionlimit()
                sys.setrecursionlimit(self._usual + _FRAMES)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setrecursionlimit(self._usual)


_HEADROOM = _Headroom()


def with_headroom(work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call `work`, which must have no side effects. If the stack runs out, call it again with room for MAX_DEPTH."""
    try:
        return work(*args, **kwargs)
    except RecursionError:
        pass
    with _HEADROOM:
        return work(*args, **kwargs)


def with_room_for(text: str, work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Like `with_headroom`, but a large text is not worked through twice, nor scanned by the garbage collector.

    A tree has no cycles, and scanning it again and again while it grows makes time grow faster than its size.
    """
    if len(text) < 2 * _MANY_BRACKETS or (len(text) < _LARGE and sum(map(text.count, "([{")) < _MANY_BRACKETS):
        return with_headroom(work, *args, **kwargs)
    pause = gc.isenabled()
    if pause:
        gc.disable()
    try:
        with _HEADROOM:
            return work(*args, **kwargs)
    finally:
        if pause:
            gc.enable()
