"""Cutting a script into statements."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cypherguard.lint.script import split_script


def texts(script):
    return [statement.text for statement in split_script(script)]


@pytest.mark.parametrize(
    "first",
    [
        "RETURN ';', \";\", 1 AS `;`",
        "RETURN 'it\\'s;', '\\\\'",
        "RETURN 'one;\ntwo'",
        "RETURN /* ; ' */ 1 // ; '\n+ 2",
        "RETURN 'http://x;y'",
        "RETURN 1 AS `a``;`",
        'RETURN s"a {"; }" + s\'{ {a: ";"}.a }\'} ;"',
        "MATCH (n\n:use) RETURN n",
        # An error must not swallow the next statement.
        "MATCH (n RETURN n",
        "RETURN 'never closed",
        "MATCH (n {a: 'one, b: 'two'}) RETURN n",
        "RETURN `never closed",
        # The server ends these comments early.
        "// x\\u000A CREATE ()\n",
        "/* \\u002A/ CREATE () /* */",
        ":nonsense",
    ],
)
def test_where_a_statement_ends(first):
    assert texts(f"{first};\nRETURN 'next';") == [first.rstrip(), "RETURN 'next'"]


@pytest.mark.parametrize("script", ["", " \r\n", ";;", "// a;\n/* b; */", "// C:\\users caf\\u00e9", ":begin\n:commit"])
def test_no_statement(script):
    assert texts(script) == []


def test_an_unclosed_comment_is_reported_not_skipped():
    assert texts("RETURN 1; /* CREATE ();") == ["RETURN 1", "/* CREATE ();"]


@pytest.mark.parametrize(
    "command",
    [":use neo4j\n", ":USE `a;b`;", ":auto ", ":auto\r\n", ":begin\r", ":source it's.cypher\n", ":config {\na: 1\n}\n"],
)
def test_commands_are_skipped(command):
    assert texts(f"{command}RETURN 1") == ["RETURN 1"]


@pytest.mark.parametrize(
    ("commands", "values"),
    [
        (":param a => 1", {"a": 1}),
        (":param a: -1.5; :param `b c` => 'x;' // why", {"a": -1.5, "b c": "x;"}),
        (":param a 1", {"a": 1}),
        (":param {a: [1, {b: null}],\n c: true}", {"a": [1, {"b": None}], "c": True}),
        (':params {"a": 1}\n:params {"b": "x"}', {"a": 1, "b": "x"}),
        (":param a => 1\n:param a => 2", {"a": 2}),
        (":param a => 1\n:param {a: 1 + 1, b: 3}", {"b": 3}),
        (":param a => 1\n:param clear", {}),
        (":param a => 1\n:params", {"a": 1}),
        (":param a => 1\n:param [{a}] => {RETURN 500 AS a}", {}),
    ],
)
def test_parameters(commands, values):
    before, after = split_script(f"RETURN 0;\n{commands}\nRETURN 1")
    assert (before.parameters, after.parameters, after.text) == ({}, values, "RETURN 1")


def test_a_broken_param_is_reported():
    assert texts(":param a => 'x\nRETURN 1") == [":param a => 'x", "RETURN 1"]


@given(
    st.lists(st.sampled_from([*";'\"`\\\n\r{}( ", "//", "/*", "*/", "s'", ":param ", ":use", "a", "=>"])).map("".join)
)
def test_any_text_splits_into_ordered_slices_of_itself(script):
    position = 0
    for statement in split_script(script):
        assert (
            statement.text and position <= statement.start and script[statement.start : statement.end] == statement.text
        )
        position = statement.end
