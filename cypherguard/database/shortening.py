"""Long lists of numbers, such as embeddings, tell a model nothing and would fill its context."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

SHORTEST_LONG_LIST = 128


def long_list_length(value: Any) -> int:
    """How many numbers a value holds if it is a long list of them or a long vector, and otherwise 0."""
    numbers = value.get("vector") if isinstance(value, Mapping) and value.keys() == {"dtype", "vector"} else value
    if not isinstance(numbers, list | tuple) or len(numbers) < SHORTEST_LONG_LIST:
        return 0
    # JSON has no NaN or infinity, so a row has them as text.
    odd = (item for item in numbers if type(item) not in (float, int))
    return len(numbers) if all(item in ("NaN", "Infinity", "-Infinity") for item in odd) else 0


def shortened(value: Any, left_out: list[int] | None = None) -> Any:
    """`value` with a count in place of each long list of numbers, at any depth. `left_out` receives the counts."""
    if not isinstance(value, list | tuple | Mapping):
        return value
    if length := long_list_length(value):
        if left_out is not None:
            left_out.append(length)
        return f"<{length} numbers left out>"
    if isinstance(value, Mapping):
        return {key: shortened(item, left_out) for key, item in value.items()}
    return [shortened(item, left_out) for item in value]
