"""Models behind OpenAI's APIs, through its official SDK."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from cypherguard.agents.client import ModelClient, specs_for
from cypherguard.agents.replies import Finish, Message, ModelError, Reply, model_errors, reply
from cypherguard.errors import UsageError
from cypherguard.tools import Tool, ToolResult
from cypherguard.tools.extras import needs_extra
from cypherguard.tools.specs import Spec

_ENDINGS: dict[str | None, Finish] = {"length": "length", "content_filter": "refusal"}


class OpenAIClient(ModelClient):
    """Chat Completions, or the Responses API. `base_url` reaches any compatible server, such as llama.cpp's.

    `strict` sends `Tool` objects in strict mode. `request_options`, such as `temperature`, go into every request.
    `options`, such as `max_retries` and `timeout`, go to `openai.OpenAI`.
    """

    def __init__(
        self,
        api_key: str | None = None,
        *,
        model: str,
        base_url: str | None = None,
        api: Literal["chat", "responses"] = "chat",
        max_tokens: int | None = None,
        strict: bool = False,
        request_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        with needs_extra("openai"):
            import openai
        if api not in ("chat", "responses"):
            raise UsageError(f"api must be 'chat' or 'responses', not {api!r}")
        self.model, self._api, self._strict = model, api, strict
        limit = "max_completion_tokens" if api == "chat" else "max_output_tokens"
        self._defaults: dict[str, Any] = {"model": model} | ({} if max_tokens is None else {limit: max_tokens})
        self._defaults |= request_options or {}
        try:
            self._sdk = openai.OpenAI(api_key=api_key, base_url=base_url, **options)
        except openai.OpenAIError as error:
            raise ModelError(str(error)) from error

    def complete_with_tools(
        self, messages: Sequence[Mapping[str, Any]], tools: Iterable[Tool | Spec] = (), **options: Any
    ) -> Reply:
        import openai

        chat = self._api == "chat"
        specs = specs_for(tools, "openai" if chat else "openai-responses", self._strict)
        request: dict[str, Any] = {**self._defaults, **specs, "messages" if chat else "input": messages, **options}
        with model_errors(self.model, openai.OpenAIError):
            if chat:
                return _from_chat(self._sdk.chat.completions.create(**request))
            return _from_responses(self._sdk.responses.create(**request))

    def tool_messages(self, results: Sequence[tuple[str, ToolResult]]) -> list[Message]:
        if self._api == "chat":
            return [{"role": "tool", "tool_call_id": call, "content": result.text} for call, result in results]
        return [{"type": "function_call_output", "call_id": call, "output": result.text} for call, result in results]

    def json_options(self, name: str, schema: Mapping[str, Any]) -> dict[str, Any]:
        shape = {"name": name, "schema": schema, "strict": True}
        if self._api == "chat":
            return {"response_format": {"type": "json_schema", "json_schema": shape}}
        return {"text": {"format": {"type": "json_schema", **shape}}}

    def zero_temperature_options(self) -> dict[str, Any]:
        return {} if "temperature" in self._defaults else {"temperature": 0}

    def close(self) -> None:
        self._sdk.close()


def _from_chat(completion: Any) -> Reply:
    if not getattr(completion, "choices", None):
        raise ModelError(f"the server's reply is no chat completion: {str(completion)[:200]}")
    choice = completion.choices[0]
    message = choice.message.to_dict(exclude_none=True, warnings=False) | {"role": "assistant"}
    calls = []
    for call in message.get("tool_calls", ()):
        call["id"] = call.get("id") or f"call_{uuid.uuid4().hex}"  # some local servers give none
        function = call.get("function", {})
        calls.append((call["id"], function.get("name", ""), function.get("arguments")))
    if not calls:  # a request with an empty list of calls, or with neither calls nor content, is refused
        message.pop("tool_calls", None)
        message.setdefault("content", "")
    ended = "refusal" if message.get("refusal") else _ENDINGS.get(choice.finish_reason, "stop")
    return reply(message.get("content") or message.get("refusal") or "", calls, ended, [message])


def _from_responses(response: Any) -> Reply:
    if not isinstance(getattr(response, "output", None), list) or response.error:
        raise ModelError(f"the response failed: {str(getattr(response, 'error', None) or response)[:200]}")
    if response.status not in ("completed", "incomplete", None):
        raise ModelError(f"the response did not finish: its status is {str(response.status)[:200]}")
    turn = [item.to_dict(exclude_none=True, warnings=False) for item in response.output]
    calls = [(item["call_id"], item["name"], item.get("arguments")) for item in turn if item["type"] == "function_call"]
    parts = [part for item in turn if item["type"] == "message" for part in item["content"]]
    refusal = "".join(part.get("refusal", "") for part in parts)
    details = response.incomplete_details
    cut_off = details or response.status == "incomplete" or any(item.get("status") == "incomplete" for item in turn)
    ended = "refusal" if refusal else _ENDINGS.get(details and details.reason, "length" if cut_off else "stop")
    return reply(response.output_text or refusal, calls, ended, turn)
