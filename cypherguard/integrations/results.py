"""What a model is told about rows that were left off."""

from __future__ import annotations


def cut_note(rows: int) -> str:
    return f"The result was cut after {rows} rows, and there are more. Filter, aggregate, or page with SKIP."
