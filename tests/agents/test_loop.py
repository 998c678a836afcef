"""The loop, through the real SDKs, against scripted replies."""

import copy
import json
from dataclasses import replace

import pytest

from cypherguard import ExtendedAgentTools
from cypherguard.agents import ModelError, OpenAIClient, run_tool_loop
from cypherguard.tools import GRAPH_TOOLS, RELATIONAL_TOOLS, tool
from tests.servers.model import APIS, BODIES, Failure, Turn, answers_in, system_in, tools_in
from tests.servers.neo4j import free_port
from tests.tools.graphs import PEOPLE_SCHEMA


@tool
def double(db: list, n: int = 0):
    """Return twice a number."""
    db.append(n)
    return 2 * n


def doubling(*numbers, **options):
    return Turn(calls=[("double", {"n": n}) for n in numbers], **options)


def test_complete_with_tools_takes_openai_specs_and_parses_arguments(model, client):
    model.script(Turn("Looking.", [("search_entity", {"label": "Ada"})]))
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Who is Ada?"}]
    mine = {"type": "function", "function": {"name": "mine"}}
    reply = client.complete_with_tools(messages=messages, tools=[*GRAPH_TOOLS, *RELATIONAL_TOOLS, mine])
    assert (reply["content"], reply["finish_reason"]) == ("Looking.", "tool_calls")
    assert reply["tool_calls"] == [
        {"id": "call_1", "name": "search_entity", "arguments": {"label": "Ada"}, "error": None}
    ]
    (request,) = model.requests
    assert (len(tools_in(request)), system_in(request), request["model"]) == (11, "Be brief.", "scripted")


def test_parallel_calls_are_each_answered_and_the_whole_turn_is_kept(model, client):
    model.script(doubling(1, 2, text="Two at once.", thinking="private thought"), doubling(3), "Done.")
    run = run_tool_loop(client, "Go.", [double], [], system="Be brief.", grounding="A graph of numbers.")
    assert (run.text, run.stop_reason, run.rounds) == ("Done.", "stop", 2)
    assert [result.value for result in run.results] == [2, 4, 6]
    last = model.requests[-1]
    assert answers_in(last) == {"call_1": "2", "call_2": "4", "call_3": "6"}
    assert "Two at once." in json.dumps(last) and "private thought" in json.dumps(last)
    assert system_in(last) == "Be brief.\n\nA graph of numbers."


def test_anthropic_gets_all_results_in_one_message_with_errors_marked(model):
    model.script(doubling(1, "x"), "Done.")
    run_tool_loop(model.client("anthropic"), "Go.", [double], [])
    assert [block["is_error"] for block in model.requests[-1]["messages"][-1]["content"]] == [False, True]


def test_bad_calls_come_back_as_text_and_spoil_no_other(model, client):
    calls = [("double", '{"n": 1'), ("double", "[1]"), ("halve", {}), ("double", {"n": "x"}), ("double", {"n": 4})]
    model.script(Turn(calls=calls), "Done.")
    ran = []
    assert run_tool_loop(client, "Go.", [double], ran).text == "Done."
    malformed, not_an_object, unknown, mistyped, good = answers_in(model.requests[-1]).values()
    assert "not valid JSON" in malformed and "must be a JSON object" in not_an_object
    assert unknown == "Error: There is no tool named 'halve'. The tools are: double."
    assert mistyped.startswith("Error: n: Input should be a valid integer")
    assert (good, ran) == ("8", [4])


def test_calls_in_a_reply_that_was_cut_off_do_not_run(model, client):
    model.script(Turn(calls=[("double", {"n": 1}), ("double", {})], cut_off=True), doubling(5), "Done.")
    ran = []
    assert run_tool_loop(client, "Go.", [double], ran).stop_reason == "stop"
    assert ran == [5]
    assert ["cut off at the token limit" in text for text in answers_in(model.requests[1]).values()] == [True, True]


@pytest.mark.parametrize(
    ("turn", "reason"), [(Turn("Half", cut_off=True), "length"), (Turn("No", refused=True), "refusal")]
)
def test_an_unfinished_answer_says_so(model, client, turn, reason):
    model.script(turn)
    run = run_tool_loop(client, "Go.", [double])
    assert (run.text, run.stop_reason) == (turn.text, reason)


def test_a_429_is_retried_without_running_a_tool_twice(model, client):
    model.script(doubling(1), Failure(429), "Done.")
    ran = []
    assert run_tool_loop(client, "Go.", [double], ran).text == "Done."
    assert ran == [1] and model.requests[1] == model.requests[2]


def test_a_lasting_429_raises_with_what_was_done(model, client):
    model.script(doubling(1), *[Failure(429, "slow down")] * 3)
    with pytest.raises(ModelError, match="slow down") as caught:
        run_tool_loop(client, "Go.", [double], [])
    assert (caught.value.status, caught.value.partial.results[0].value) == (429, 2)


def test_it_stops_at_max_tool_rounds_and_can_be_continued(model, client):
    model.script(doubling(1), doubling(2), "Done.")
    run = run_tool_loop(client, "Go.", [double], [], system="Be brief.", max_tool_rounds=2)
    assert (run.stop_reason, run.text, len(model.requests)) == ("max_tool_rounds", "", 2)
    assert run_tool_loop(client, run.messages, [double], system="Be brief.").text == "Done."
    assert system_in(model.requests[-1]) == "Be brief."


def test_write_tools_are_offered_only_when_asked(model, client):
    tools = ExtendedAgentTools(PEOPLE_SCHEMA)
    model.script(Turn(calls=[("create_node", {"label": "City", "properties": {"name": "Oslo"}})]), "Done.", "Done.")
    assert "no tool named 'create_node'" in run_tool_loop(client, "Go.", tools).results[0].text
    run_tool_loop(client, "Go.", tools, allow_writes=True)
    assert [len(tools_in(request)) for request in model.requests] == [5, 5, 8]


@pytest.mark.parametrize("api", APIS)
def test_strict_mode_and_max_tokens_reach_the_request(model, api):
    model.script(doubling(None), "Done.")
    assert run_tool_loop(model.client(api, strict=True, max_tokens=77), "Go.", [double], []).results[0].value == 0
    (spec,) = model.requests[0]["tools"]
    assert spec.get("function", spec)["strict"] is True and 77 in model.requests[0].values()


def test_a_local_server_that_omits_ids_and_arguments(model):
    call = {"type": "function", "function": {"name": "double", "arguments": ""}}
    model.script({"choices": [{"message": {"tool_calls": [call, call]}, "finish_reason": "stop"}]}, "Done.")
    run_tool_loop(model.client(), "Go.", [double], [])
    assert list(answers_in(model.requests[1]).values()) == ["0", "0"]


def test_a_reply_of_another_kind_is_a_model_error(model, client):
    model.script({"status": "ok"})
    with pytest.raises(ModelError):
        run_tool_loop(client, "Go.", [])
    assert "tools" not in model.requests[0]


def misshapen(body):
    """Copies of a reply with a value of another type in one place."""
    for key, value in body.items() if isinstance(body, dict) else enumerate(body) if isinstance(body, list) else ():
        for other in (None, 7, ["x"], *misshapen(value)):
            changed = copy.copy(body)
            changed[key] = other
            yield changed


@pytest.mark.parametrize("api", APIS)
def test_a_reply_of_any_wrong_shape_is_read_or_is_a_model_error(model, api):
    client, refused = model.client(api), 0
    for body in misshapen(BODIES[api](Turn("Text."), [("call_1", "double", {})])):
        model.script(body)
        try:
            reply = client.complete_with_tools([{"role": "user", "content": "Go."}])
        except ModelError:
            refused += 1
            continue
        assert isinstance(reply["content"], str), body
        assert all(isinstance(call["id"], str) and isinstance(call["name"], str) for call in reply["tool_calls"]), body
    assert refused > 10


@pytest.mark.parametrize("details", [None, {"reason": None}, {"reason": "max_messages"}])
def test_an_incomplete_response_is_cut_off_whatever_its_reason(model, details):
    body = BODIES["responses"](Turn(), [("call_0", "double", {"n": 1})])
    model.script(
        body | {"status": "incomplete", "incomplete_details": details}, "Done.", body | {"status": "cancelled"}
    )
    client, ran = model.client("responses"), []
    assert "cut off" in run_tool_loop(client, "Go.", [double], ran).results[0].text
    with pytest.raises(ModelError, match="cancelled"):
        run_tool_loop(client, "Go.", [double], ran)
    assert ran == []


@pytest.mark.parametrize("api", APIS)
def test_request_options_reach_every_request(model, api):
    model.script(doubling(1), "Done.")
    run_tool_loop(model.client(api, request_options={"temperature": 0.3}), "Go.", [double], [])
    assert [request["temperature"] for request in model.requests] == [0.3, 0.3]


def test_anthropic_gets_no_more_strict_tools_than_it_takes(model):
    model.script("Done.")
    run_tool_loop(model.client("anthropic", strict=True), "Go.", [replace(double, name=f"t{n}") for n in range(25)])
    assert ["strict" in spec for spec in model.requests[0]["tools"]] == [True] * 20 + [False] * 5


def test_a_server_that_is_down_is_a_model_error(model):
    url = f"http://127.0.0.1:{free_port()}/v1"
    with OpenAIClient("key", model="m", base_url=url, max_retries=0) as client, pytest.raises(ModelError, match="Conn"):
        run_tool_loop(client, "Go.", [double])


def test_specs_cannot_run(client):
    with pytest.raises(TypeError, match="a spec only describes a tool"):
        run_tool_loop(client, "Go.", GRAPH_TOOLS)
