"""On a busy machine, a profile or a probe would run out of time, and a test would see less than it should."""

import contextlib
from unittest.mock import patch

_LIMITS = (
    "pipeline.decisions.SECONDS_EACH",
    "plan.statistics._TIME_LIMIT",
    "value_checks.checks._SECONDS_PER_REQUEST",
    "value_checks.probing.MOST_SECONDS",
)


@contextlib.contextmanager
def patient_value_checks():
    with contextlib.ExitStack() as stack:
        for limit in _LIMITS:
            stack.enter_context(patch(f"cypherguard.database.{limit}", 120))
        yield
