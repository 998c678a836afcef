"""A model's replies in one form for every provider, the run that they add up to, and the error in their place."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from cypherguard.errors import CypherGuardError
from cypherguard.tools import ToolResult

Message = dict[str, Any]
Finish = Literal["stop", "tool_calls", "length", "refusal"]


class ToolCall(TypedDict):
    id: str
    name: str
    arguments: dict[str, Any]
    # Why the call must not run: its arguments were not a JSON object, or were cut off. They are then empty.
    error: str | None


class Reply(TypedDict):
    content: str
    tool_calls: list[ToolCall]
    finish_reason: Finish
    # The whole assistant turn in the provider's own form, reasoning included, to be added to the messages.
    turn: list[Message]


@dataclass
class LoopResult:
    """How a run ended. `messages` is the whole conversation, with every call answered, so it can be continued."""

    messages: list[Message]
    text: str = ""
    results: list[ToolResult] = field(default_factory=list)
    rounds: int = 0
    stop_reason: Literal["stop", "length", "refusal", "max_tool_rounds", "error"] = "max_tool_rounds"


class ModelError(CypherGuardError):
    """The model could not be reached, or its server refused the request, after the SDK's own retries.

    `status` is the HTTP status, if there was one. Raised from a loop, `partial` holds what had been done by then.
    """

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.partial: LoopResult | None = None


@contextmanager
def model_errors(model: str, sdk_error: type[Exception]) -> Iterator[None]:
    """Turn whatever goes wrong in one request, or in reading its reply, into a `ModelError`."""
    try:
        yield
    except sdk_error as error:
        raise ModelError(f"{model}: {error}", getattr(error, "status_code", None)) from error
    except ModelError:
        raise
    # The SDKs do not check a reply against their types, so one of the wrong shape fails wherever it is first read.
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"{model}: the request cannot be sent, or its reply has the wrong shape: {error!r}") from error


def reply(content: str, calls: Iterable[tuple[str, str, Any]], ended: Finish, turn: list[Message]) -> Reply:
    """A reply from its text, its calls as (id, name, arguments), and why the provider says that it ended."""
    tool_calls = [_call(*call, ended) for call in calls]
    if not all(isinstance(text, str) for text in (content, *(c[key] for c in tool_calls for key in ("id", "name")))):
        raise TypeError("the content, and the id and the name of each call, must be strings")
    finish = "tool_calls" if tool_calls and ended == "stop" else ended
    return {"content": content, "tool_calls": tool_calls, "finish_reason": finish, "turn": turn}


def _call(call_id: str, name: str, arguments: Any, ended: Finish) -> ToolCall:
    error = None
    if isinstance(arguments, str | None):
        try:
            arguments = json.loads((arguments or "").strip() or "{}")
        except (ValueError, RecursionError) as problem:
            error = f"The arguments are not valid JSON ({problem}). Make the call again."
    if error is None and not isinstance(arguments, dict):
        error = "The arguments must be a JSON object. Make the call again."
    # Arguments that were cut short can still parse, with a filter missing.
    if ended != "stop":
        cause = "at the token limit" if ended == "length" else "by the provider"
        error = f"Your reply was cut off {cause}, so none of its calls ran. Make fewer or shorter calls."
    return {"id": call_id, "name": name, "arguments": {} if error else arguments, "error": error}
