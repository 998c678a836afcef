"""`Toolbox`: the one dispatcher, from a model's call to the text that answers it."""

from __future__ import annotations

import logging
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cypherguard.database import DatabaseError
from cypherguard.database.worker_threads import in_worker_thread
from cypherguard.errors import UsageError
from cypherguard.gate import QueryRejected
from cypherguard.tools.core import Arguments, Outcome, Tool
from cypherguard.tools.errors import StoreError, ToolError
from cypherguard.tools.fitting import fitted
from cypherguard.tools.specs import Spec, SpecFormat, within_strict_limits

_log = logging.getLogger("cypherguard.tools")


@dataclass(frozen=True)
class ToolResult:
    """One answered call. `text` is for the model; `value` is the whole result, or None if the call failed."""

    name: str
    arguments: Arguments
    text: str
    value: Any = None
    is_error: bool = False
    # The query returned as many rows as its LIMIT allows, so there may be more.
    reached_limit: bool = False


class Toolbox:
    """Tools by name. `max_result_chars` caps the text of one answer."""

    def __init__(self, tools: Iterable[Tool] = (), *, max_result_chars: int = 40_000) -> None:
        self._tools: dict[str, Tool] = {}
        self._max_result_chars = max_result_chars
        for tool in tools:
            self.add(tool)

    def add(self, tool: Tool, *, replace: bool = False) -> None:
        if not isinstance(tool, Tool):
            raise TypeError(f"expected a Tool, not {reprlib.repr(tool)}: a spec only describes a tool and cannot run")
        if tool.name in self._tools and not replace:
            raise UsageError(f"there is already a tool named {tool.name}")
        self._tools[tool.name] = tool

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._tools

    def __getitem__(self, name: str) -> Tool:
        if name not in self:
            raise ToolError(f"There is no tool named {reprlib.repr(name)}. The tools are: {', '.join(self._tools)}.")
        return self._tools[name]

    def read_only(self) -> Toolbox:
        """A copy without the tools that can write."""
        return Toolbox((tool for tool in self if not tool.writes), max_result_chars=self._max_result_chars)

    def specs(self, format: SpecFormat = "openai", *, strict: bool = False) -> list[Spec]:
        return within_strict_limits(tool.spec(format, strict=strict) for tool in self)

    async def answer_async(self, name: str, arguments: Arguments, db: Any = None) -> ToolResult:
        """`answer` for asyncio, on either kind of database."""
        from cypherguard.database.clients.asynchronous import blocking

        return await in_worker_thread(self.answer, name, arguments, blocking(db))

    def answer(self, name: str, arguments: Arguments, db: Any = None) -> ToolResult:
        """Run a call. Whatever goes wrong comes back as text that the model can act on."""
        try:
            outcome = self[name].outcome(arguments, db)
            failed = isinstance(outcome.value, Mapping) and set(outcome.value) == {"error"}
            return ToolResult(name, arguments, self._text(outcome), outcome.value, failed, outcome.reached_limit)
        except QueryRejected as error:
            problem = error.report.feedback()
        except (ToolError, DatabaseError, StoreError) as error:
            problem = str(error)
        except Exception as error:
            # An application's own exception may hold what no model should see.
            _log.exception("the tool %s failed", name)
            problem = f"{name} failed with {type(error).__name__}."
        return ToolResult(name, arguments, f"Error: {problem}"[: self._max_result_chars], is_error=True)

    def _text(self, outcome: Outcome) -> str:
        notes = [note for note in (outcome.remark, outcome.note if outcome.reached_limit else "") if note]
        text, cut = fitted(outcome.value, max(self._max_result_chars - sum(len(note) + 3 for note in notes), 1))
        if isinstance(outcome.value, list) and not outcome.value:
            text = "No rows matched these arguments."
        # A note on the row limit would count rows that the cut has left off.
        return "\n".join([text, *(f"[{note}]" for note in ((outcome.remark, cut) if cut else notes) if note)])
