"""The state of one run: its handles, its budget and the calls that it has made."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel

from cypherguard.tools.core import Outcome
from cypherguard.tools.errors import ToolError
from cypherguard.tools.fitting import as_json
from cypherguard.tools.retrieval.listing import Handles, Listing

Work = Callable[[Any, Handles], Listing | Mapping[str, Any]]


class Run:
    """`max_calls` of None lifts the budget and the check for repeats. Frameworks call tools in parallel."""

    def __init__(self, max_calls: int | None) -> None:
        self._handles, self._max_calls = Handles(), max_calls
        self._made: set[tuple[str, str]] = set()
        self._spent = 0
        self._lock = threading.Lock()

    def call(self, name: str, work: Work, arguments: BaseModel, db: object) -> Outcome:
        key = name, as_json({field: value for field, value in arguments if value not in (None, [])})
        if notice := self._admit(key):
            return Outcome(f"Notice: {notice}")
        try:
            result = work(arguments, self._handles)
        except Exception as error:
            with self._lock:  # a call that failed may be made again, and rejected arguments cost nothing
                self._made.discard(key)
                self._spent -= isinstance(error, ToolError)
            raise
        return Outcome(*self._handles.render(result), note="") if isinstance(result, Listing) else Outcome(result)

    def _admit(self, key: tuple[str, str]) -> str | None:
        if self._max_calls is None:
            return None
        with self._lock:
            if self._spent >= self._max_calls:
                return f"the budget of {self._max_calls} calls is spent. Answer from the results that you have."
            if key in self._made:
                return "you have already made this call. Use its result, or change the arguments."
            self._made.add(key)
            self._spent += 1
        return None
