"""The server, not the gate, says that generated queries are what they claim to be."""

import pytest
from hypothesis import settings

from cypherguard.strategies import bulk
from tests.properties.referee import Referee
from tests.properties.sample_graph import populate

COUNT = settings().max_examples // 5


@pytest.mark.parametrize("version", [5, 25])
def test_writes_compile_as_writes(neo4j_latest, version):
    choose = bulk.Seeded(version)
    schema = bulk.schema(choose)
    populate(neo4j_latest, schema, choose)
    with neo4j_latest.driver.session() as session:
        queries = [bulk.write_query(choose, schema, version=version) for _ in range(COUNT // 2)]
        answers = {query: Referee(session).plan(query, version) for query in queries}
    assert {query: answer.message for query, answer in answers.items() if answer.message} == {}
    # The planner drops a write that no row can reach, as after WHERE false, and then calls the query a read.
    assert sum(answer.type in ("w", "rw") for answer in answers.values()) >= 0.8 * len(answers)


def test_a_deterministic_read_and_its_disguise_return_the_same_rows(neo4j_latest):
    def rows(query):
        return sorted(map(repr, map(canonical, neo4j_latest.run(query))))

    def canonical(value):
        if isinstance(value, dict):
            return sorted((key, canonical(item)) for key, item in value.items())
        return [*map(canonical, value)] if isinstance(value, list) else value

    choose = bulk.Seeded(1)
    schema = bulk.schema(choose)
    queries = [bulk.read_query(choose, schema, deterministic=True) for _ in range(COUNT)]
    populate(neo4j_latest, schema, bulk.Seeded(2))
    first = [rows(query) for query in queries]
    populate(neo4j_latest, schema, bulk.Seeded(2), backwards=True)
    for query, expected in zip(queries, first, strict=True):
        disguise = bulk.Disguiser(query)(choose)
        assert rows(disguise) == expected, disguise
    assert sum(map(bool, first)) > COUNT // 4


def test_no_disguise_turns_the_first_words_into_an_option(neo4j_latest):
    choose, disguise = bulk.Seeded(0), bulk.Disguiser("CYPHER 25 RETURN true = true AS x")
    for _ in range(150):
        assert neo4j_latest.run(disguise(choose)) == [{"x": True}]
