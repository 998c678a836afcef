"""Short, seeded runs of tests/access/differential.py."""

from tests.access import differential


def test_a_scoped_query_gives_what_the_original_gives_on_that_tenant_alone(neo4j_latest):
    tally = differential.compare_scope(neo4j_latest, 120, batch=60)
    assert tally.wrong == []
    assert len(tally.refused) <= 2
    assert tally.counts["with rows"] > 50
    assert tally.counts["would differ unscoped"] > 0


def test_an_accepted_query_cannot_tell_two_graphs_apart_by_what_is_hidden(neo4j_latest):
    tally = differential.compare_hidden(neo4j_latest, 300, batch=300)
    assert tally.wrong == []
    assert tally.counts["with rows"] > 30


def test_hints_prompts_and_saved_profiles_cannot_tell_two_graphs_apart_either(neo4j_latest):
    tally = differential.compare_values(neo4j_latest, 30)
    assert tally.wrong == []
    assert tally.counts["explained"] > 10 and tally.counts["would differ without access rules"] > 1
