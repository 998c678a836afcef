"""Results as compact text: handles, `seen`, the line that says how complete a result is, and the size cap."""

from __future__ import annotations

import json
import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from cypherguard.tools.errors import ToolError

MAX_CHARS = 4000
_ROOM_FOR_HEADING = 140
_LONGEST_REMARK = 400

Kind = Literal["n", "e", "p"]


class Ref(NamedTuple):
    """A node, an edge or an episode, by its element id. It is written as its handle."""

    kind: Kind
    element_id: str


# The first `Ref` of a line is what the line is about.
Line = Sequence[str | Ref]


class Listing(NamedTuple):
    """`more` says that the lines are not all there is, and `advice` how to get the rest.

    With a `heading` they describe one item, and a line that does not fit is shortened, not dropped.
    """

    lines: Sequence[Line]
    more: bool = False
    ranked: bool = False
    advice: str = "Narrow the call to see the rest."
    heading: str | None = None
    # Goes at the end of the first line, to say how the call was understood.
    remark: str = ""


def fits(lines: Sequence[Line]) -> bool:
    """Whether one result has room for the lines, each with a handle of usual length and marked as seen."""
    size = sum(len("n123 (seen)\n") if isinstance(part, Ref) else len(part) for line in lines for part in line)
    return size < MAX_CHARS - _ROOM_FOR_HEADING


def flat(value: Any, most: int | None = None) -> str:
    """Stored text on one line, so that it cannot pose as another item."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    text = " ".join(text.split())
    return text if most is None or len(text) <= most else text[: most - 1] + "…"


def named(name: Any) -> str:
    return "(no name)" if name is None else json.dumps(flat(name, 120), ensure_ascii=False)


class Handles:
    """The short names of one run. Only what has been shown has one."""

    def __init__(self) -> None:
        self._names: dict[Ref, str] = {}
        self._refs: dict[str, Ref] = {}
        self._counts: Counter[str] = Counter()
        self._seen: set[Ref] = set()
        self._lock = threading.Lock()

    def __getitem__(self, handle: str) -> Ref:
        if (ref := self._refs.get(handle.strip().lower())) is None:
            raise ToolError(f"{handle[:40]!r} is not a handle from an earlier result, such as n1, e1 or p1.")
        return ref

    def render(self, listing: Listing) -> tuple[str, bool]:
        """The text, and whether anything was left out of a list."""
        remark = flat(listing.remark, _LONGEST_REMARK)
        room = MAX_CHARS - _ROOM_FOR_HEADING - len(remark)
        with self._lock:
            texts, shortened = self._fitting(listing.lines, room, one_item=listing.heading is not None)
        cut, count = shortened or len(texts) < len(listing.lines), len(texts)
        if listing.ranked:
            more = "cut for size" if cut else "there may be other matches"
            heading = f"ranked sample of {count}: {more}" if count else "ranked sample of 0: try other words or filters"
        elif cut or listing.more:
            heading = f"truncated at {count}{' for size' * cut}. {listing.advice}"
        else:
            heading = listing.heading or f"complete: {count} item{'s' * (count != 1)}"
        heading = f"{heading.removesuffix('.')}. {remark}" if remark else heading
        return "\n".join([heading, *texts]), cut or listing.more

    def _fitting(self, lines: Sequence[Line], room: int, *, one_item: bool) -> tuple[list[str], bool]:
        texts: list[str] = []
        before = set(self._seen)
        for line in lines:
            refs = [part for part in line if isinstance(part, Ref)]
            names, counts = {}, self._counts.copy()
            for ref in dict.fromkeys(refs):
                counts[ref.kind] += ref not in self._names
                names[ref] = self._names.get(ref) or f"{ref.kind}{counts[ref.kind]}"
            text = "".join(names[part] if isinstance(part, Ref) else part for part in line)
            text += " (seen)" * bool(refs and refs[0] in before)
            if len(text) >= room and texts and not (one_item and room > 1):
                break
            self._names.update(names)
            self._refs.update({name: ref for ref, name in names.items()})
            self._seen.update(refs[:1])
            self._counts = counts
            if len(text) >= room:
                return [*texts, flat(text, room)], True
            texts.append(text)
            room -= len(text) + 1
        return texts, False
