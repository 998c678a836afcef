"""What a forked process must not share with its parent: locks that were held, and open connections."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import Any

from cypherguard.database.errors import DatabaseError

# Driver 5 closes its connections when it is collected, and these are still the parent's.
_inherited: list[Any] = []


def fork_safe_lock() -> threading.Lock:
    """A lock that a fork waits for. It is never freed, so make one for a module and not for an object."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


_lock = fork_safe_lock()


class ProcessDriver:
    """A driver for the process that uses it. Two processes on one connection would read each other's results.

    `reopen` makes another driver after a fork. Without it, use after a fork is an error.
    """

    def __init__(self, driver: Any, reopen: Callable[[], Any] | None = None) -> None:
        self._driver, self._reopen = driver, reopen
        self._used_by: int | None = None

    def get(self) -> Any:
        with _lock:
            if self.is_inherited:
                if self._reopen is None:
                    raise DatabaseError(
                        "This driver was used before the process forked, so its connections belong to the parent. "
                        "Create the driver after the fork."
                    )
                _inherited.append(self._driver)
                self._driver = self._reopen()
            self._used_by = os.getpid()
            return self._driver

    @property
    def is_inherited(self) -> bool:
        return self._used_by not in (None, os.getpid())
