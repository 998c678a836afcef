"""Models behind Anthropic's Messages API, through its official SDK."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cypherguard.agents.client import ModelClient, specs_for
from cypherguard.agents.replies import Finish, Message, ModelError, Reply, model_errors, reply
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

    `request_options` go into every request.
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
        request_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        with needs_extra("anthropic"):
            import anthropic
        self.model, self._strict = model, strict
        self._defaults = {"model": model, "max_tokens": max_tokens, **(request_options or {})}
        self._sdk = anthropic.Anthropic(api_key=api_key, base_url=base_url, **options)

    def complete_with_tools(
        self, messages: Sequence[Mapping[str, Any]], tools: Iterable[Tool | Spec] = (), **options: Any
    ) -> Reply:
        import anthropic

        request: dict[str, Any] = self._defaults | {"messages": []}
        for message in messages:
            if message["role"] in ("system", "developer"):
                content = message["content"]
                blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
                request["system"] = [*request.get("system", ()), *blocks]
            else:
                request["messages"].append(message)
        request |= specs_for(tools, "anthropic", self._strict) | options
        if "temperature" in request:  # the SDK has dropped the keyword, which older models and other servers still take
            request["extra_body"] = {"temperature": request.pop("temperature"), **request.get("extra_body", {})}
        with model_errors(self.model, anthropic.AnthropicError):
            return _from_message(self._sdk.messages.create(**request))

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


def _from_message(response: Any) -> Reply:
    if not isinstance(getattr(response, "content", None), list):
        raise ModelError(f"the server's reply is no message: {str(response)[:200]}")
    blocks = [block.to_dict(warnings=False) for block in response.content]
    return reply(
        "".join(block["text"] for block in blocks if block["type"] == "text"),
        [(block["id"], block["name"], block.get("input")) for block in blocks if block["type"] == "tool_use"],
        _ENDINGS.get(response.stop_reason, "stop"),
        [{"role": "assistant", "content": blocks}] if blocks else [],
    )
