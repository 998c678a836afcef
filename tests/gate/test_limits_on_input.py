"""Large and deep statements. How their cost grows is measured in tests/benchmarks/."""

import sys

import pytest

from cypherguard import parse, validate
from cypherguard.syntax.limits import MAX_DEPTH, MAX_LENGTH
from tests.cases import MOVIES

NESTINGS = [
    ("(", "1", ")"),
    ("[", "1", "]"),
    ("{a: ", "1", "}"),
    ("[x IN [1] | ", "1", "]"),
    ("coalesce(", "1", ")"),
    ("NOT (", "true", ")"),
    ("CASE WHEN true THEN ", "1", " END"),
    ("any(x IN [1] WHERE ", "true", ")"),
    ("EXISTS { MATCH (:Person) WHERE ", "true", " }"),
    ("COUNT { CALL () { RETURN ", "1", " AS x } RETURN x }"),
    ("[(:Person {name: ", "1", "})-->() | 1]"),
    ("s'{", "1", "}'"),
]


def nested(opening, core, closing, depth):
    return f"RETURN {opening * depth}{core}{closing * depth} AS v"


@pytest.mark.parametrize("form", NESTINGS, ids=str)
def test_deep_nesting_works(form):
    limit = sys.getrecursionlimit()
    report = validate(nested(*form, MAX_DEPTH // 3), schema=MOVIES)
    assert report.ok
    assert parse(report.tree.to_cypher()) == report.tree
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize("form", [*NESTINGS, ("NOT ", "true", ""), ("", "{}", ".a")], ids=str)
def test_nesting_past_the_limit_is_refused(form):
    assert [found.code for found in validate(nested(*form, MAX_DEPTH * 30)).diagnostics] == ["too-deep"]


def test_the_limit_on_brackets_is_exact():
    assert validate(nested("(", "1", ")", MAX_DEPTH)).ok
    assert not validate(nested("(", "1", ")", MAX_DEPTH + 1)).ok


def test_a_write_at_the_bottom_is_found():
    report = validate("CALL () { " * 300 + "CREATE ()" + " }" * 300)
    assert [found.code for found in report.diagnostics] == ["write"]


def test_a_megabyte_works():
    assert validate("RETURN [" + "'a title of some length', " * 40_000 + "''] AS titles").ok


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (m:Movie) WHERE " + "m.votes > 1 AND " * 3_000 + "true RETURN count(*)",
        "RETURN " + "1 + " * 3_000 + "1",
        "MATCH (p:Person) " + "MATCH (p)-[:FOLLOWS]->() WITH p " * 3_000 + "RETURN p.name LIMIT 1",
        "RETURN 1 AS x UNION " * 3_000 + "RETURN 1 AS x",
        "MATCH (p:Person) "
        + "WITH coalesce(p, null) AS p, CASE WHEN true THEN p ELSE p END AS q " * 1_500
        + "RETURN p.name LIMIT 1",
    ],
    ids=lambda query: query[:40],
)
def test_long_is_not_deep(query):
    report = validate(query, schema=MOVIES)
    assert report.ok
    assert parse(report.tree.to_cypher()) == report.tree


def test_types_that_share_parts_do_not_blow_up():
    step = "WITH {a: x, b: x} AS x, {a: y, b: y} AS y "
    assert validate("WITH 1 AS x, 2 AS y " + step * 200 + "RETURN [x, y] AS both").ok


def test_work_that_would_be_quadratic_is_refused():
    query = "RETURN " + ", ".join(f"1 AS x{i}" for i in range(2_000)) + " NEXT " + " UNION ".join(["RETURN *"] * 2_000)
    assert [found.code for found in validate(query).diagnostics] == ["too-complex"]


def test_too_long():
    assert [found.code for found in validate("RETURN 1" + " " * MAX_LENGTH).diagnostics] == ["too-long"]


def test_findings_of_one_code_are_capped_and_hide_no_other():
    report = validate("MATCH (m:Movie) " + "WITH m, m.nothing AS x " * 500 + "DELETE m", schema=MOVIES)
    assert [found.code for found in report.diagnostics] == ["unknown-property"] * 100 + ["write"]
