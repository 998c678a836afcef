"""What the loop needs of a model, whoever serves it."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from cypherguard.tools import Tool, ToolResult
from cypherguard.tools.specs import Spec, SpecFormat, converted

if TYPE_CHECKING:
    from cypherguard.agents.loop import LoopResult

Message = dict[str, Any]
Finish = Literal["stop", "tool_calls", "length", "refusal"]
Client = TypeVar("Client", bound="ModelClient")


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


class ModelError(Exception):
    """The model could not be reached, or its server refused the request, after the SDK's own retries.

    `status` is the HTTP status, if there was one. Raised from a loop, `partial` holds what had been done by then.
    """

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.partial: LoopResult | None = None


class ModelClient(ABC):
    """A language model that can call tools. A context manager."""

    @abstractmethod
    def complete_with_tools(
        self, messages: Sequence[Mapping[str, Any]], tools: Iterable[Tool | Spec] = (), **options: Any
    ) -> Reply:
        """One reply. `tools` are `Tool` objects or OpenAI specs; `options` go into the request as they are."""

    @abstractmethod
    def tool_messages(self, results: Sequence[tuple[str, ToolResult]]) -> list[Message]:
        """The messages that answer one reply's calls, from pairs of a call's id and its result."""

    def json_options(self, name: str, schema: Mapping[str, Any]) -> dict[str, Any]:
        """The options of `complete_with_tools` that hold the reply to a strict JSON Schema, if the provider has any."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release the connections."""

    def __enter__(self: Client) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def specs_for(tools: Iterable[Tool | Spec], format: SpecFormat, strict: bool) -> dict[str, Any]:
    """The `tools` of a request. Servers refuse an empty list."""
    specs = [t.spec(format, strict=strict) if isinstance(t, Tool) else converted(t, format) for t in tools]
    return {"tools": specs} if specs else {}


def reply(content: str, calls: Iterable[tuple[str, str, Any]], ended: Finish, turn: list[Message]) -> Reply:
    """A reply from its text, its calls as (id, name, arguments), and why the provider says that it ended."""
    tool_calls = [_call(*call, ended) for call in calls]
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
