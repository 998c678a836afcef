"""The one tool loop."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cypherguard.agents.client import ModelClient
from cypherguard.agents.replies import LoopResult, ModelError, ToolCall
from cypherguard.database import Neo4jDatabase
from cypherguard.database.clients.asynchronous import blocking
from cypherguard.database.worker_threads import in_worker_thread, require_worker_thread, stop_if_cancelled
from cypherguard.errors import UsageError
from cypherguard.tools import Tool, Toolbox, ToolResult


def run_tool_loop(
    client: ModelClient,
    messages: str | Sequence[Mapping[str, Any]],
    tools: Iterable[Tool],
    db: Any = None,
    *,
    system: str | None = None,
    grounding: str | None = None,
    max_tool_rounds: int = 5,
    allow_writes: bool = False,
) -> LoopResult:
    """Let the model call tools until it answers in words or has had `max_tool_rounds` rounds of calls.

    `messages` is a question or a conversation. `grounding` is a short orientation, added to the system prompt.
    Tools that can write are neither offered nor run without `allow_writes`. Only `ModelError` ends a run early.
    """
    if type(max_tool_rounds) is not int or max_tool_rounds < 1:
        raise UsageError(f"max_tool_rounds must be a positive whole number, not {max_tool_rounds!r}")
    if isinstance(db := blocking(db), Neo4jDatabase) and db.needs_event_loop:
        require_worker_thread()
    toolbox = tools if isinstance(tools, Toolbox) else Toolbox(tools)
    if allow_writes is not True:
        toolbox = toolbox.read_only()
    run = LoopResult([{"role": "user", "content": messages}] if isinstance(messages, str) else [*map(dict, messages)])
    prompt = {"role": "system", "content": "\n\n".join(filter(None, (system, grounding)))}
    if prompt["content"] and prompt not in run.messages:
        run.messages.insert(0, prompt)

    while run.rounds < max_tool_rounds:
        stop_if_cancelled()
        try:
            reply = client.complete_with_tools(run.messages, toolbox)
        except ModelError as error:
            run.stop_reason, error.partial = "error", run
            raise
        run.messages += reply["turn"]
        if answers := [(call["id"], _answer(toolbox, call, db)) for call in reply["tool_calls"]]:
            run.messages += client.tool_messages(answers)
            run.results += [result for _, result in answers]
            run.rounds += 1
        if not answers or reply["finish_reason"] == "refusal":
            run.text = reply["content"]
            run.stop_reason = "stop" if reply["finish_reason"] == "tool_calls" else reply["finish_reason"]
            break
    return run


async def run_tool_loop_async(
    client: ModelClient,
    messages: str | Sequence[Mapping[str, Any]],
    tools: Iterable[Tool],
    db: Any = None,
    **options: Any,
) -> LoopResult:
    """`run_tool_loop` for asyncio, with the same options, on either kind of database."""
    return await in_worker_thread(run_tool_loop, client, messages, tools, db, **options)


def _answer(toolbox: Toolbox, call: ToolCall, db: Any) -> ToolResult:
    stop_if_cancelled()
    if call["error"]:
        return ToolResult(call["name"], None, f"Error: {call['error']}", is_error=True)
    return toolbox.answer(call["name"], call["arguments"], db)
