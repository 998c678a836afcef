"""A tool's result as text of a bounded size. What was JSON stays JSON."""

from __future__ import annotations

import json
from typing import Any

from pydantic_core import to_jsonable_python

from cypherguard.database.shortening import shortened

_ROOM_FOR_NOTE = 100


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda other: to_jsonable_python(other, fallback=str))


def fitted(value: Any, cap: int) -> tuple[str, str]:
    """The text, and a note if it was cut. Together they have at most about `cap` characters."""
    room = max(cap - _ROOM_FOR_NOTE, cap // 2)
    if isinstance(value, str):
        if len(value) <= cap:
            return value, ""
        kept = value[:room].rpartition("\n")[0] or value[:room]
        return kept, f"Cut for size after {len(kept)} of {len(value)} characters. Ask for less."
    value = json.loads(as_json(value))
    value = [shortened(row) for row in value] if isinstance(value, list) else shortened(value)
    if len(text := as_json(value)) <= cap:
        return text, ""
    if not isinstance(value, list):
        return _abridged(value, room), "Cut for size: long texts and lists in it were shortened. Ask for less."
    size = 0
    if rows := [row for row in map(as_json, value) if (size := size + len(row) + 2) <= room]:
        return f"[{', '.join(rows)}]", f"Cut for size after {len(rows)} of {len(value)} rows. Ask for less."
    note = f"Cut for size after 1 of {len(value)} rows, whose long texts and lists were shortened. Ask for less."
    return f"[{_abridged(value[0], room - 2)}]", note


def _abridged(value: Any, room: int) -> str:
    most = room
    while most:
        if len(text := as_json(_at_most(value, most))) <= room:
            return text
        most = most * 2 // 3
    return '"…"'


def _at_most(value: Any, most: int) -> Any:
    """Each text, list and map keeps its first `most` characters or items, and says how many it had."""
    if isinstance(value, str) and len(value) > max(most, 40):
        return f"{value[: max(most, 40)]}… <of {len(value)} characters>"
    if isinstance(value, list):
        return [_at_most(item, most) for item in value[:most]] + [f"<of {len(value)} items>"] * (len(value) > most)
    if isinstance(value, dict):
        kept = {key: _at_most(value[key], most) for key in list(value)[: max(most, 20)]}
        return kept if len(kept) == len(value) else kept | {"…": f"<of {len(value)} keys>"}
    return value
