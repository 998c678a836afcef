"""Whatever text an argument holds, the query keeps its shape or the call is refused."""

import copy

import pytest
from hypothesis import given, settings

from cypherguard import QueryRejected, parse, validate
from cypherguard.schema import SchemaText
from cypherguard.strategies import hostile_text
from cypherguard.strategies.hostile import ATTACKS
from cypherguard.syntax import walk
from cypherguard.tools import ToolError, tool_call_to_cypher
from tests.tools.calls import CALLS, LOOSE_TOOLS, TOOLS
from tests.tools.graphs import loaded

EVERY = [pytest.param(tool, id=tool.name) for tool in TOOLS]
EVERY += [pytest.param(tool, id=f"{tool.name}-loose") for tool in LOOSE_TOOLS]


def planted(value, text):
    """Copies of `value` with `text` in one place: for the whole, for a key, or for any part."""
    yield text
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if isinstance(value, dict):
            yield {text if other == key else other: kept for other, kept in value.items()}
        for replacement in planted(item, text):
            changed = copy.copy(value)
            changed[key] = replacement
            yield changed


def shape(cypher):
    return SchemaText if isinstance(cypher, SchemaText) else [type(node).__name__ for node in walk(parse(cypher))]


def check(tool, text):
    """Returns how many of the calls were accepted."""
    arguments, accepted = CALLS[tool.name], 0
    expected = shape(tool.to_cypher(arguments)[0])
    for name in arguments:
        for value in planted(arguments[name], text):
            try:
                cypher, params = tool.to_cypher(arguments | {name: value})
            except (ToolError, QueryRejected):
                continue
            accepted += 1
            if name == "cypher":
                assert validate(cypher, parameters=params).effects <= {"read"}
            else:
                assert shape(cypher) == expected, (name, value)
    return accepted


@pytest.mark.parametrize("tool", EVERY)
def test_every_argument_is_tried(tool):
    assert set(CALLS[tool.name]) == set(tool.spec("anthropic")["input_schema"]["properties"])


@pytest.mark.parametrize("tool", EVERY)
@pytest.mark.slow
def test_known_attacks(tool):
    accepted = sum(check(tool, text) for text in ATTACKS)
    # A tool that refused everything would pass too. Each has an argument that takes nearly any text.
    assert accepted >= 0.8 * len(ATTACKS)


@pytest.mark.parametrize("tool", EVERY)
@settings(max_examples=settings().max_examples // 3)
@given(text=hostile_text())
@pytest.mark.slow
def test_generated_attacks(tool, text):
    check(tool, text)


def test_the_server_reads_each_hostile_name_as_that_name(neo4j_any):
    attacks = [text for text in ATTACKS if text not in ("\0", "\ud800")]
    with loaded(neo4j_any) as db:
        for text in attacks:
            create = "CREATE (:Entity {id: $id})-[:$($id)]->(e:Entity) SET e = $own"
            neo4j_any.run(create, id=text, own={"id": "found", text: text})
            arguments = {"entity_id": text, "relation_type": text, "filters": [{"property": text, "value": text}]}
            (row,) = db.execute(*tool_call_to_cypher("get_entity_relations", arguments))
            assert (row["relation"]["type"], row["entity"][text]) == (text, text)
        assert neo4j_any.run("MATCH (n) RETURN count(n) AS n") == [{"n": 2 * len(attacks)}]
