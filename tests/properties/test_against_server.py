"""A short run of the comparison with the server, and each disagreement that a long run once found."""

import pytest
from hypothesis import settings

from cypherguard import Policy, validate
from cypherguard.syntax import parse
from tests.cases import rows, short
from tests.properties import referee as refereeing
from tests.properties.differential import compare
from tests.properties.referee import (
    PASSED_BAD_MEANING,
    PASSED_WRONGLY,
    POLICIES,
    REFUSED_THOUGH_VALID,
    Referee,
    complaint,
    most_rows,
)

FOUND = rows("disagreements")


@pytest.fixture
def referee(neo4j_latest):
    with neo4j_latest.driver.session() as session:
        yield Referee(session)


def test_the_gate_agrees_with_the_server(neo4j_latest):
    disagreements = compare(neo4j_latest, count=4 * settings().max_examples)
    assert [found for found in disagreements if found.kind != PASSED_BAD_MEANING] == []


def test_the_gate_agrees_with_neo4j_5(neo4j_5):
    disagreements = compare(neo4j_5, count=settings().max_examples, versions=(5,))
    assert [found for found in disagreements if found.kind in (PASSED_WRONGLY, REFUSED_THOUGH_VALID)] == []


def test_what_only_neo4j_5_compiles_is_not_refused(neo4j_5):
    query = "RETURN date() - +duration('P2M') AS day"
    assert neo4j_5.run(query)
    assert validate(query)


@pytest.mark.parametrize("row", FOUND, ids=short)
def test_the_gate_agrees_unless_the_case_is_marked_open(row):
    compiles = complaint(validate(row["query"], policy=POLICIES[row["version"]])) is None
    assert compiles == ((row["server"] != "invalid") != row.get("open", False))


def test_the_recorded_verdicts_are_the_servers(referee):
    assert [row for row in FOUND if referee.plan(row["query"], row["version"]).type != row["server"]] == []


@pytest.mark.parametrize(
    ("query", "harm"), [("CREATE ()", "query type w"), ("UNWIND range(0, 100) AS x RETURN x", "more rows than 100")]
)
def test_the_referee_would_catch_a_broken_gate(referee, monkeypatch, query, harm):
    monkeypatch.setitem(refereeing.POLICIES, 25, Policy(read_only=False, require_limit=False))
    assert referee.judge(query, 25, run=True)[2:4] == (PASSED_WRONGLY, harm)


def test_the_question_about_syntax_tells_parsing_from_compiling(referee):
    assert [referee.parses(query, 25) for query in ("RETURN 1", "RETURN unbound", "RETURN 1 +")] == [True, True, False]


def test_the_limit_of_a_union_is_the_sum_of_its_branches():
    assert most_rows(parse("RETURN 1 AS x LIMIT 2 UNION RETURN 2 AS x LIMIT 3 UNION RETURN 3 AS x").query) == 105
