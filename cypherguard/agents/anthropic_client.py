"""Models behind Anthropic's Messages API, through its official SDK."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cypherguard.agents.client import Finish, Message, ModelClient, ModelError, Reply, reply, specs_for
from cypherguard.tools import Tool, ToolResult
from cypherguard.tools.extras import needs_extra
from cypherguard.tools.specs import Spec

_ENDINGS: dict[str | None, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
    "schema_enforcement_failed": "refusal",
}


class AnthropicClient(ModelClient):
    """The twin of `OpenAIClient`: it takes the same system messages and the same OpenAI specs.

    `options`, such as `max_retries` and `timeout`, go to `anthropic.Anthropic`.
    """

    def __init__(
        self,
        api_key: str | None = None,
        *,
        model: str,
        base_url: str | None = None,
        max_tokens: int = 4096,
        strict: bool = False,
        **options: Any,
    ) -> None:
        with needs_extra("anthropic"):
            import anthropic
        self.model, self._max_tokens, self._strict = model, max_tokens, strict
        self._sdk = anthropic.Anthropic(api_key=api_key, base_url=base_url, **options)

    def complete_with_tools(
        self, messages: Sequence[Mapping[str, Any]], tools: Iterable[Tool | Spec] = (), **options: Any
    ) -> Reply:
        import anthropic

        request: dict[str, Any] = {"model": self.model, "max_tokens": self._max_tokens, "messages": []}
        for message in messages:
            if message["role"] in ("system", "developer"):
                content = message["content"]
                blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
                request.setdefault("system", []).extend(blocks)
            else:
                request["messages"].append(message)
        try:
            response = self._sdk.messages.create(**request | specs_for(tools, "anthropic", self._strict) | options)
        # The SDK reports a missing key as a TypeError, and a body that is not JSON as a ValueError.
        except (anthropic.AnthropicError, TypeError, ValueError) as error:
            raise ModelError(f"{self.model}: {error}", getattr(error, "status_code", None)) from error
        if getattr(response, "content", None) is None:
            raise ModelError(f"the server's reply is no message: {str(response)[:200]}")
        blocks = [block.to_dict(warnings=False) for block in response.content]
        return reply(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            [(block["id"], block["name"], block.get("input")) for block in blocks if block["type"] == "tool_use"],
            _ENDINGS.get(response.stop_reason, "stop"),
            [{"role": "assistant", "content": blocks}] if blocks else [],
        )

    def tool_messages(self, results: Sequence[tuple[str, ToolResult]]) -> list[Message]:
        # All the results of one reply must arrive in one message.
        blocks = [
            {"type": "tool_result", "tool_use_id": call, "content": result.text, "is_error": result.is_error}
            for call, result in results
        ]
        return [{"role": "user", "content": blocks}]

    def json_options(self, name: str, schema: Mapping[str, Any]) -> dict[str, Any]:
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}

    def close(self) -> None:
        self._sdk.close()
