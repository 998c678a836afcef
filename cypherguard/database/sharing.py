"""Let one caller ask the server for a schema or a statistic, while all who need the same one share its answer."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, NamedTuple, TypeVar

from cypherguard.database.cache import ExpiringCache
from cypherguard.database.errors import DatabaseUnavailable
from cypherguard.database.forking import fork_safe_lock
from cypherguard.database.steps import Background, Steps, Wait

T = TypeVar("T")

_log = logging.getLogger("cypherguard")
_lock = fork_safe_lock()


class _Flight(NamedTuple):
    done: Future[DatabaseUnavailable | None]
    deadline: float
    process: int


class SingleFlight:
    """One computation at a time for each key. One that is not over after `patience` seconds is given up for lost."""

    def __init__(self) -> None:
        self._flights: dict[Hashable, _Flight] = {}

    def run(
        self, key: Hashable, cached: Callable[[], T | None], compute: Callable[[], Steps[T]], patience: float
    ) -> Steps[T]:
        """`compute` must store what `cached` gives. If it stores nothing, those who waited compute for themselves."""
        flight, is_ours = self._join(key, patience)
        if is_ours:
            return (yield from self._fly(key, flight, cached, compute))
        yield Wait(flight.done, flight.deadline - time.monotonic())
        if (value := cached()) is not None:
            return value
        if flight.done.done() and (outage := flight.done.result()):
            raise outage
        return (yield from compute())

    def start(self, key: Hashable, compute: Callable[[], Steps[object]], patience: float) -> Steps[None]:
        """Compute in the background, unless that is under way."""
        flight, is_ours = self._join(key, patience)
        if is_ours:
            yield Background(_quietly(self._fly(key, flight, lambda: None, compute)))

    def _join(self, key: Hashable, patience: float) -> tuple[_Flight, bool]:
        with _lock:
            flight, now = self._flights.get(key), time.monotonic()
            if flight and now < flight.deadline and flight.process == os.getpid():
                return flight, False
            flight = self._flights[key] = _Flight(Future(), now + patience, os.getpid())
            flight.done.set_running_or_notify_cancel()  # so that no waiter can cancel it for the others
            return flight, True

    def _fly(
        self, key: Hashable, flight: _Flight, cached: Callable[[], T | None], compute: Callable[[], Steps[T]]
    ) -> Steps[T]:
        outage = None
        try:
            value = cached()  # another flight may have ended since the caller looked
            return (yield from compute()) if value is None else value
        except DatabaseUnavailable as error:
            outage = error
            raise
        finally:
            # No lock: the garbage collector can close a generator while this thread holds it.
            if self._flights.get(key) is flight:
                self._flights.pop(key, None)
            flight.done.set_result(outage)


class SharedCache(Generic[T]):
    """A value is fresh for `lifetime` seconds. For `grace` more it is still used, while a new one is computed."""

    def __init__(self, lifetime: float, grace: float = 0) -> None:
        self._lifetime = lifetime
        self._entries: ExpiringCache[tuple[T, float]] = ExpiringCache(lifetime + grace)
        self._flights = SingleFlight()

    def peek(self, key: Hashable) -> T | None:
        entry = self._entries.get(key)
        return None if entry is None else entry[0]

    def value(
        self, key: Hashable, compute: Callable[[], Steps[T]], patience: float, keeps: Callable[[T], bool]
    ) -> Steps[T]:
        def stored() -> Steps[tuple[T, float]]:
            entry = (yield from compute()), time.monotonic() + self._lifetime
            return self._entries.put(key, entry) if keeps(entry[0]) else entry

        if (entry := self._entries.get(key)) is None:
            entry = yield from self._flights.run(key, lambda: self._entries.get(key), stored, patience)
        elif entry[1] <= time.monotonic():
            yield from self._flights.start(key, stored, patience)
        return entry[0]


def _quietly(steps: Steps[object]) -> Steps[None]:
    try:
        yield from steps
    except Exception as error:  # no caller waits for it, and the driver may have been closed meanwhile
        _log.warning("A refresh in the background failed: %s", type(error).__name__)
