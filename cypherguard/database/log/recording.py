"""Tell the query log and OpenTelemetry of each query. A fault in either never fails the query."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cypherguard.database.log.attempt import Attempt
from cypherguard.database.log.telemetry import telemetry
from cypherguard.database.log.writer import QueryLog

_log = logging.getLogger("cypherguard")


@contextmanager
def recorded(log: QueryLog | None, attempt: Attempt) -> Iterator[Attempt]:
    """Log and trace `attempt` as it stands when the block ends, however it ends."""
    started, span = time.perf_counter(), None
    try:
        span = (traces := telemetry()) and traces.start(attempt)
    except Exception:  # the application's own sampler runs here
        _log.exception("A query could not be traced.")
    try:
        yield attempt
    except BaseException as error:
        attempt.error = error
        raise
    finally:
        attempt.seconds = time.perf_counter() - started
        try:
            if log:
                log.append(attempt)
            if span and traces:
                traces.finish(span, attempt)
        except Exception:  # the query may have run by now, and raising would say that it had not
            _log.exception("A query could not be logged or traced.")
        attempt.error = None  # its traceback leads back here
