"""A bounded cache whose entries expire."""

from __future__ import annotations

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Generic, TypeVar

from cypherguard.analysis.readings import LONGEST_KEPT
from cypherguard.database.forking import fork_safe_lock

T = TypeVar("T")

_lock = fork_safe_lock()


class ExpiringCache(Generic[T]):
    """Keeps the `size` most recently used values, each for `lifetime` seconds. Safe to share among threads."""

    def __init__(self, lifetime: float, size: int = 1024) -> None:
        self._lifetime, self._size = lifetime, size
        self._entries: OrderedDict[Hashable, tuple[float, T]] = OrderedDict()

    def get(self, key: Hashable) -> T | None:
        with _lock:
            entry = self._entries.get(key)
            if entry is None or entry[0] <= time.monotonic():
                return None
            self._entries.move_to_end(key)
            return entry[1]

    def put(self, key: Hashable, value: T) -> T:
        with _lock:
            self._entries[key] = time.monotonic() + self._lifetime, value
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
        return value

    def clear(self) -> None:
        with _lock:
            self._entries.clear()


def cached_by_text(function: Callable[[str], T], size: int = 1024) -> Callable[[str], T]:
    """`lru_cache` for a function of a query. It keeps only a few long ones, so that a client cannot fill the memory."""
    short, long = lru_cache(size)(function), lru_cache(4)(function)

    @wraps(function)
    def cached(text: str) -> T:
        return (short if len(text) <= LONGEST_KEPT else long)(text)

    return cached
