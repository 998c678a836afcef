"""No name that the gate or the server makes up may be one that a query can write, and no option may change a result."""

import pytest

from cypherguard import Policy, QueryRejected, Scope, scoped, validate
from cypherguard.gate import misspelt_names
from tests.access.world import HIDDEN, SCHEMA, roomy

ANN = "MATCH (p:Person {name: 'Ann'}) "


@pytest.mark.parametrize(
    "query",
    [
        ANN + "WITH p, null AS `[p]` UNWIND range(0, 9) AS g RETURN g, [p] ORDER BY `[p]`[0]['sal' + 'ary'] LIMIT 1",
        ANN + "WITH p, null AS `[ p ]` RETURN [ p ] ORDER BY `[ p ]`[0].salary",
        ANN + "WITH p, null AS `([p])` RETURN ([p]) ORDER BY `([p])`[0].salary",
    ],
)
def test_a_column_without_an_alias_is_named_by_its_text(connect, query):
    with pytest.raises(QueryRejected, match="not available"):
        connect(**HIDDEN).execute(query)


@pytest.mark.parametrize("start", range(50, 62))
def test_no_variable_is_mistaken_for_a_column_without_an_alias(start):
    report = validate(ANN + f"WITH p AS ` {start}` RETURN *, 1+1", SCHEMA, roomy(**HIDDEN))
    assert [found.code for found in report.errors] == ["whole-element"]


@pytest.mark.parametrize(
    "query",
    [
        "UNWIND range(1, 500) AS x RETURN x LIMIT $`  AUTOINT1`",
        "UNWIND range(1, 500) AS x RETURN x LIMIT $`\\u0020\\u0020AUTOINT1`",
        "RETURN $`  AUTOSTRING0`, 'a'",
        "MATCH (`  UNNAMED0`), (:Person) RETURN `  UNNAMED0`.name LIMIT 1",
        "MATCH (`  p@0`) MATCH (p:Person) RETURN `  p@0`.name LIMIT 1",
        "RETURN [`  x@1` IN [1] | 1] AS xs",
        "CALL my.procedure() YIELD `  UNNAMED0` RETURN 1 LIMIT 1",
    ],
)
def test_the_servers_own_names_are_refused_under_every_policy(query):
    assert "reserved-name" in {found.code for found in validate(query, parameters={"  AUTOINT1": 1}).errors}
    with pytest.raises(QueryRejected, match="two spaces"):
        scoped(query, Policy(hidden_labels={"Case"}))


def test_other_odd_names_pass():
    assert validate("WITH 1 AS ` a`, 2 AS `b  c` RETURN ` a`, {`  key`: $` p`}.`  key` AS `d@1`").ok


def test_a_parameter_that_the_text_does_not_name_cannot_replace_a_literal(connect):
    odd = {"  AUTOSTRING0": "mine", "  AUTOINT1": 9}
    assert connect().execute("RETURN 'text' AS a, 7 AS b", odd) == [{"a": "text", "b": 7}]


@pytest.mark.parametrize(
    "options",
    ["debug=tostring debug=logicalplan", "runtime=slotted DEBUG=ast", "interpretedPipesFallback=all", "future=on"],
)
def test_only_harmless_query_options_pass(options):
    assert {found.code for found in validate(f"CYPHER {options} RETURN 1").errors} == {"query-option"}


def test_the_harmless_options_are_the_servers(connect):
    query = "CYPHER 5 Runtime=SLOTTED planner=idp replan=force updateStrategy=eager inferSchemaParts=off RETURN 1 AS x"
    assert connect().execute(query) == [{"x": 1}]


def test_a_misspelt_name_in_the_policy_is_reported_with_its_near_miss():
    policy = Policy(
        hidden_labels={"case", "Case"},
        hidden_relationship_types={"REPORTS"},
        hidden_properties={"Person": {"salry", "salary"}, "Persn": {"name"}},
        scope=Scope("tenant", {"Zzz"}),
    )
    assert misspelt_names(policy, SCHEMA) == [
        "The policy's hidden_labels names `case`, which is no label in the schema. Did you mean `Case`?",
        "The policy's hidden_relationship_types names `REPORTS`, which is no relationship type in the schema. "
        "Did you mean `REPORTED`?",
        "The policy's hidden_properties names `Persn`, which is no label or relationship type in the schema. "
        "Did you mean `Person`?",
        "The policy's shared_labels names `Zzz`, which is no label in the schema.",
        "The policy's hidden_properties names `salry`, which is no property of `Person` in the schema. "
        "Did you mean `salary`?",
    ]
    assert misspelt_names(Policy(**HIDDEN), SCHEMA) == []
