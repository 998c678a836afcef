"""What each strategy promises. Seeded bulk runs give the breadth, and Hypothesis runs the public names."""

import os
import subprocess
import sys
from random import Random

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from cypherguard import CypherSyntaxError, GraphSchema, Policy, parse, validate
from cypherguard.policy import ALLOWABLE
from cypherguard.strategies import (
    bulk,
    disguised,
    hostile_text,
    invalid_queries,
    privileged_queries,
    read_queries,
    schemas,
    write_queries,
)
from cypherguard.syntax import nodes, walk
from tests.cases import MOVIES

VERSIONS = (None, 5, 25)
ONLY_IN_25 = {"Next", "When", "Conditional", "Block", "Search", "GroupBy", "Let", "Filter"}
ONLY_IN_25 |= {"InterpolatedString", "PropertyExists"}
PARTIAL_SCHEMAS = {
    "movies": MOVIES,
    "empty": GraphSchema(),
    "labels": GraphSchema(labels=["A", "b c"]),
    "names": GraphSchema(labels=["A"], relationship_types=["T"]),
    "patterns": GraphSchema(patterns=[("A", "T", "B")]),
    "no-patterns": GraphSchema(node_properties={"A": {"x": "ANY"}}, relationship_properties={}, patterns=[]),
    "label-sets": GraphSchema(
        node_properties={"A": {"x": "STRING"}, "B": {"y": "LIST"}}, patterns=[("A", "T", "B")], label_sets=[["A", "B"]]
    ),
}
few = settings(max_examples=settings().max_examples // 3)


def check_read(query, schema, version=None):
    report = validate(query, schema, Policy(cypher_version=version), parameters={})
    assert (report.errors, report.effects) == ((), {"read"}), query


def check_write(query, schema, version=None):
    report = validate(query, schema, Policy(cypher_version=version, read_only=False), parameters={})
    assert (report.errors, "write" in report.effects) == ((), True), query


def check_privileged(query, schema, version=None):
    report = validate(query, schema, Policy(cypher_version=version, allow=ALLOWABLE))
    assert (report.errors, bool(report.effects & ALLOWABLE)) == ((), True), query


def check_invalid(invalid, schema, version=None):
    report = validate(invalid.query, schema, Policy(cypher_version=version))
    assert {error.rule for error in report.errors} == {invalid.rule}, invalid.query


KINDS = [
    pytest.param(read_queries, bulk.read_query, check_read, id="read"),
    pytest.param(write_queries, bulk.write_query, check_write, id="write"),
    pytest.param(privileged_queries, bulk.privileged_query, check_privileged, id="privileged"),
    pytest.param(invalid_queries, bulk.invalid_query, check_invalid, id="invalid"),
]


@pytest.mark.parametrize(("public", "_make", "check"), KINDS)
@few
@given(schema=schemas(), version=st.sampled_from(VERSIONS), data=st.data())
@pytest.mark.slow
def test_each_strategy_keeps_its_promise(public, _make, check, schema, version, data):
    check(data.draw(public(schema, version=version)), schema, version)


@pytest.mark.parametrize(("_public", "make", "check"), KINDS)
@pytest.mark.slow
def test_each_generator_keeps_its_promise_in_bulk(_public, make, check):
    choose = bulk.Seeded(0)
    for _ in range(settings().max_examples):
        schema = bulk.schema(choose)
        for version in VERSIONS:
            check(make(choose, schema, version=version), schema, version)


@pytest.mark.parametrize("schema", PARTIAL_SCHEMAS.values(), ids=PARTIAL_SCHEMAS)
@pytest.mark.parametrize(("_public", "make", "check"), KINDS)
@pytest.mark.slow
def test_a_schema_may_lack_any_section(_public, make, check, schema):
    choose = bulk.Seeded(0)
    for _ in range(60):
        check(make(choose, schema), schema)


def test_a_query_without_a_version_suits_both_or_names_one():
    choose = bulk.Seeded(0)
    for _ in range(200):
        query = bulk.read_query(choose, MOVIES)
        check_read(query, MOVIES, 5)
        check_read(query, MOVIES, 25)


@pytest.mark.parametrize("version", [5, 25])
@pytest.mark.slow
def test_every_node_class_is_reached(version):
    choose = bulk.Seeded(0)
    queries = [bulk.read_query(choose, version=version, parameters={"n": 1}) for _ in range(1200)]
    queries += [make(choose, version=version) for make in (bulk.write_query, bulk.privileged_query) for _ in range(250)]
    reached = {type(node).__name__ for query in queries for node in walk(parse(query, version))}
    classes = [getattr(nodes, name) for name in nodes.__all__ if name != "Effect"]
    concrete = {
        cls.__name__ for cls in classes if not any(sub.__name__ in nodes.__all__ for sub in cls.__subclasses__())
    }
    # A prefix is written only where no version is asked for.
    reached |= {type(node).__name__ for _ in range(100) for node in parse(bulk.read_query(choose)).options}
    assert concrete - reached == (ONLY_IN_25 if version == 5 else set())


def test_reads_use_only_the_given_parameters():
    choose, given_values = bulk.Seeded(0), {"n": 1, "a name": "x", "unusable": object()}
    reports = [validate(bulk.read_query(choose, parameters=given_values), parameters=given_values) for _ in range(100)]
    assert all(reports)
    assert frozenset().union(*(report.parameters for report in reports)) == {"n", "a name"}


@pytest.mark.parametrize(
    ("queries", "word", "longest"),
    [(read_queries(), "UNION", 110), (write_queries(), "FOREACH", 50)],
)
@pytest.mark.slow
def test_queries_shrink_to_something_readable(queries, word, longest):
    search = settings(max_examples=1000)
    assert len(find(queries, lambda query: word in query, settings=search, random=Random(0))) <= longest


@pytest.mark.slow
def test_a_seed_gives_the_same_queries_in_every_process():
    code = "from cypherguard.strategies import bulk as b; c = b.Seeded(0)\n"
    code += "print(ascii([b.Disguiser(b.read_query(c, b.schema(c)))(c) for _ in range(30)]))"
    outputs = {
        subprocess.check_output([sys.executable, "-c", code], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.slow
def test_disguises_use_every_means_and_shrink_to_the_query():
    query, choose = "MATCH (n:Person)-->(m) RETURN m.name AS name LIMIT 1", bulk.Seeded(0)
    texts = "".join(bulk.Disguiser(query)(choose) for _ in range(100))
    assert [sign for sign in ("mATCH", "/*", "//", "\u2003", "`Person`", "\\u004", "\u2014") if sign not in texts] == []
    assert find(disguised(query), lambda _: True) == query


def test_a_disguise_keeps_the_name_of_a_column():
    choose, disguise = bulk.Seeded(0), bulk.Disguiser("MATCH (n) RETURN n.a IS NULL")
    assert all(disguise(choose).endswith("n.a IS NULL") for _ in range(100))


@pytest.mark.parametrize(("quote", "template"), [("'", "RETURN '{}'"), ("`", "RETURN 1 AS `{}`")])
def test_hostile_text_breaks_quoting_that_forgets_escapes(quote, template):
    def breaks(text):
        escaped = text.replace(quote, "\\'" if quote == "'" else "``")
        return bool(text) and not validate(template.format(escaped))

    assert "\\" in find(hostile_text(), lambda text: text.isprintable() and breaks(text), random=Random(0))


def test_bad_arguments_are_refused_at_once():
    with pytest.raises(ValueError, match="version must be"):
        read_queries(version=4)
    with pytest.raises(TypeError, match="GraphSchema"):
        write_queries(schemas())
    with pytest.raises(CypherSyntaxError):
        disguised("MATCH (")
