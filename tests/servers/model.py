"""A loopback server that speaks OpenAI's two APIs and Anthropic's, and answers from a script.

    with ModelServer() as server:
        server.script(Turn(calls=[("search_entity", {"label": "Ada"})]), Turn("She wrote programs."))
        run_tool_loop(server.client("anthropic"), ...)
        server.requests    # the JSON bodies that the SDK sent

Like the real services, it refuses a conversation in which a call is not answered by its id.
"""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

APIS = ("chat", "responses", "anthropic")


@dataclass
class Turn:
    """One reply. A call is (name, arguments); arguments that are a string are sent as they are."""

    text: str = ""
    calls: tuple | list = ()
    cut_off: bool = False
    refused: bool = False
    thinking: str | None = None


@dataclass
class Failure:
    status: int
    message: str = "scripted failure"


class ModelServer:
    def __init__(self):
        self.requests, self._script, self._ids, self._clients = [], deque(), itertools.count(1), []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.respond = self._respond
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        """Queue replies: each a `Turn`, a `Failure`, a text, or a dict that is sent as the whole body."""
        self._script.extend(Turn(reply) if isinstance(reply, str) else reply for reply in replies)

    def client(self, api="chat", **options):
        from cypherguard.agents import AnthropicClient, OpenAIClient

        if api == "anthropic":
            client = AnthropicClient(api_key="test", model="scripted", base_url=self.url, **options)
        else:
            client = OpenAIClient(api_key="test", model="scripted", base_url=f"{self.url}/v1", api=api, **options)
        self._clients.append(client)
        return client

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for client in self._clients:
            client.close()
        self._http.shutdown()
        self._http.server_close()

    def _respond(self, path, request):
        self.requests.append(request)
        if sorted(calls_in(request)) != sorted(answers_in(request)):
            turn = Failure(400, "every tool call must be answered by its id")
        else:
            turn = self._script.popleft() if self._script else Failure(400, "the script has no more replies")
        if isinstance(turn, dict):
            return 200, turn
        if isinstance(turn, Failure):
            return turn.status, {"type": "error", "error": {"type": "api_error", "message": turn.message}}
        write = {"completions": _chat, "responses": _responses, "messages": _anthropic}[path.rpartition("/")[2]]
        return 200, write(turn, [(f"call_{next(self._ids)}", *call) for call in turn.calls]) | {"model": "scripted"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = self.server.respond(self.path.partition("?")[0], request)
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _parts(request):
    """Every message of a request, and every block inside one."""
    for message in request.get("messages", request.get("input", ())):
        if isinstance(message, dict):
            yield message
            yield from message.get("tool_calls") or ()
            yield from message["content"] if isinstance(message.get("content"), list) else ()


def calls_in(request):
    kinds = {"function": "id", "tool_use": "id", "function_call": "call_id"}
    return [part[kinds[part["type"]]] for part in _parts(request) if part.get("type") in kinds]


def answers_in(request):
    """The text that answers each call, by the call's id."""
    answers = {}
    for part in _parts(request):
        if part.get("type") == "function_call_output":
            answers[part["call_id"]] = part["output"]
        elif call := part.get("tool_call_id", part.get("tool_use_id")):
            answers[call] = part["content"]
    return answers


def tools_in(request):
    return [tool.get("function", tool)["name"] for tool in request.get("tools", ())]


def system_in(request):
    blocks = [block["text"] for block in request.get("system", ())]
    return "\n".join(blocks + [part["content"] for part in _parts(request) if part.get("role") == "system"])


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _chat(turn, calls):
    message = {"role": "assistant", "refusal" if turn.refused else "content": turn.text or None}
    if turn.thinking:
        message["reasoning_content"] = turn.thinking
    if calls:
        message["tool_calls"] = [
            {"id": call, "type": "function", "function": {"name": name, "arguments": _text(arguments)}}
            for call, name, arguments in calls
        ]
    finish = "length" if turn.cut_off else "tool_calls" if calls else "stop"
    choice = {"index": 0, "message": message, "finish_reason": finish}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return {"id": "chat", "object": "chat.completion", "created": 0, "choices": [choice], "usage": usage}


def _responses(turn, calls):
    output = []
    if turn.thinking:
        output.append({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": turn.thinking})
    if turn.text:
        said = {"type": "output_text", "text": turn.text, "annotations": []}
        part = {"type": "refusal", "refusal": turn.text} if turn.refused else said
        output.append({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]})
    output += [
        {"type": "function_call", "id": f"fc_{call}", "call_id": call, "name": name, "arguments": _text(arguments)}
        for call, name, arguments in calls
    ]
    ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}} if turn.cut_off else {}
    return {"id": "resp", "object": "response", "created_at": 0, "status": "completed", "output": output, **ending}


def _anthropic(turn, calls):
    content = []
    if turn.thinking:
        content.append({"type": "thinking", "thinking": turn.thinking, "signature": "signed"})
    if turn.text:
        content.append({"type": "text", "text": turn.text})
    content += [{"type": "tool_use", "id": call, "name": name, "input": arguments} for call, name, arguments in calls]
    stop = "refusal" if turn.refused else "max_tokens" if turn.cut_off else "tool_use" if calls else "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {
        "id": "msg",
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": stop,
        "usage": usage,
    }


# What writes the body of a reply, from a turn and its calls with their ids.
BODIES = {"chat": _chat, "responses": _responses, "anthropic": _anthropic}
