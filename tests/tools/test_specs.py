"""One definition gives every format. `UPDATE_SNAPSHOTS=1 pytest` rewrites specs.json."""

import json
import os
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest
from pydantic import TypeAdapter

from cypherguard import ExtendedAgentTools, GraphSchema
from cypherguard.tools import SqliteRelationalStore, Toolbox, chunk_tools, entity_tools
from tests.outside import SHARED, needs_shared
from tests.tools.calls import CALLS, LOOSE_TOOLS, TOOLS

with SqliteRelationalStore() as _store:
    ALL = Toolbox([*TOOLS, *chunk_tools(_store)])


def test_snapshot():
    path, specs = Path(__file__).with_name("specs.json"), ALL.specs("anthropic")
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(json.dumps(specs, indent=1, sort_keys=True) + "\n", encoding="utf-8")
    assert specs == json.loads(path.read_bytes())


@pytest.mark.parametrize("tool", list(ALL), ids=lambda tool: tool.name)
def test_each_sdk_takes_its_format(tool):
    chat = pytest.importorskip("openai.types.chat").ChatCompletionFunctionTool.model_validate(tool.spec())
    responses = pytest.importorskip("openai.types.responses").FunctionTool.model_validate(tool.spec("openai-responses"))
    mcp = pytest.importorskip("mcp.types").Tool.model_validate(tool.spec("mcp"))
    anthropic = tool.spec("anthropic")
    TypeAdapter(pytest.importorskip("anthropic.types").ToolParam).validate_python(anthropic)
    assert chat.function.parameters == responses.parameters == mcp.input_schema == anthropic["input_schema"]
    assert (responses.strict, mcp.annotations.read_only_hint) == (False, not tool.writes)
    jsonschema.Draft202012Validator.check_schema(mcp.input_schema)
    assert any(word in tool.description for word in ("complete", "there may be others", "sample"))


def assert_strict(schema):
    assert set(schema) <= {
        "type",
        "description",
        "enum",
        "anyOf",
        "items",
        "properties",
        "required",
        "additionalProperties",
    }
    assert schema.keys() & {"type", "anyOf"}
    if schema.get("type") == "object":
        assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
    items = [schema["items"]] if schema.get("type") == "array" else []
    for part in (*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *items):
        assert_strict(part)


def in_strict_form(schema, value):
    """`value` as a model held to `schema` would write it, or None if it cannot be."""
    for variant in schema.get("anyOf", [schema]):
        written = value
        if isinstance(value, dict) and value.keys() <= variant.get("properties", {}).keys():
            written = {key: in_strict_form(member, value.get(key)) for key, member in variant["properties"].items()}
        elif isinstance(value, dict):
            written = json.dumps(value)
        elif isinstance(value, list) and "items" in variant:
            written = [in_strict_form(variant["items"], item) for item in value]
        if jsonschema.Draft202012Validator(variant).is_valid(written):
            return written
    return None


@pytest.mark.parametrize("tool", [*TOOLS, *LOOSE_TOOLS], ids=lambda tool: tool.name)
def test_a_call_in_strict_form_means_the_same(tool):
    plain, strict = tool.spec()["function"]["parameters"], tool.spec(strict=True)["function"]
    jsonschema.validate(CALLS[tool.name], plain)
    assert strict["strict"] is True
    assert_strict(strict["parameters"])
    for arguments in (CALLS[tool.name], {key: CALLS[tool.name][key] for key in plain.get("required", ())}):
        if tool.name != "execute_cypher" or "parameters" in arguments:
            written = in_strict_form(strict["parameters"], arguments)
            assert written is not None and tool.to_cypher(written) == tool.to_cypher(arguments)


def anthropic_load(specs):
    """How many strict tools there are, and how many optional and union-typed parameters they have."""
    counts = [sum("strict" in spec for spec in specs), 0, 0]

    def count(part):
        if part.get("type") == "object":
            counts[1] += len(set(part["properties"]) - set(part["required"]))
        counts[2] += "anyOf" in part
        return part

    json.loads(json.dumps([spec["input_schema"] for spec in specs if "strict" in spec]), object_hook=count)
    return counts


def test_strict_specs_for_anthropic_keep_optional_members_optional():
    specs = entity_tools().specs("anthropic", strict=True)
    assert all(spec["strict"] for spec in specs) and '"null"' not in json.dumps(specs)
    assert specs[0]["input_schema"]["required"] == ["label"]
    assert specs[0]["input_schema"]["additionalProperties"] is False


@pytest.mark.parametrize("toolbox", [entity_tools(), ALL, Toolbox(replace(TOOLS[-1], name=f"t{n}") for n in range(30))])
def test_strict_specs_for_anthropic_fit_its_limits(toolbox):
    specs = toolbox.specs("anthropic", strict=True)
    tools, optional, unions = anthropic_load(specs)
    assert len(specs) == len(list(toolbox)) and 7 <= tools <= 20 and optional <= 24 and unions <= 16


@needs_shared
@pytest.mark.slow
def test_tools_for_real_schemas():
    for path in (SHARED / "corpus" / "schemas").glob("*.json"):
        schema = GraphSchema.load(path)
        tools = ExtendedAgentTools(schema)
        for spec in tools.all_tool_specs(strict=True):
            assert_strict(spec["function"]["parameters"])
        for label, owned in schema.node_properties.items():
            for key in owned:
                assert tools.handle_tool_call("search_nodes", {"label": label, "order_by": key})[0].endswith("LIMIT 25")


def test_a_spec_is_the_callers_to_change():
    ALL["search_nodes"].spec()["function"]["parameters"]["properties"].clear()
    assert ALL["search_nodes"].spec()["function"]["parameters"]["properties"]["label"]["enum"] == ["City", "Person"]
    with pytest.raises(ValueError, match="format must be one of openai, "):
        ALL.specs("gemini")
