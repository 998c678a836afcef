"""What the loop needs of a model, whoever serves it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from cypherguard.agents.replies import Message, Reply
from cypherguard.tools import Tool, ToolResult
from cypherguard.tools.specs import Spec, SpecFormat, converted, within_strict_limits

Client = TypeVar("Client", bound="ModelClient")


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

    def zero_temperature_options(self) -> dict[str, Any]:
        """The options that ask for temperature 0. Empty if the provider has none, or the application has set one."""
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
    return {"tools": within_strict_limits(specs)} if specs else {}
