"""The schema rule on the names of full-text and vector indexes."""

import pytest

from cypherguard import GraphSchema, Policy, validate
from cypherguard.schema import Index

SCHEMA = GraphSchema(
    node_properties={"Movie": {"plot": "STRING", "secret": "STRING", "embedding": "LIST<FLOAT>"}},
    indexes=[
        Index("plots", "FULLTEXT", ("Movie",), ("plot",)),
        Index("secrets", "FULLTEXT", ("Movie",), ("secret",)),
        Index("meanings", "VECTOR", ("Movie",), ("embedding",)),
    ],
)
FULLTEXT = "CALL db.index.fulltext.queryNodes({}, 'heist') YIELD node RETURN node.plot LIMIT 5"


def hints(query, schema=SCHEMA, policy=None):
    found = validate(query, schema, policy, {"name": "plot", "vector": [1.0]}).errors
    return [each.hint for each in found if each.code == "unknown-index"]


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        (FULLTEXT.format("'plot'"), "It has plots, secrets."),
        (FULLTEXT.format("$name"), "It has plots, secrets."),
        (FULLTEXT.format("'meanings'"), "It has plots, secrets."),
        ("CALL db.index.vector.queryNodes('plots', 3, $vector) YIELD node RETURN node.plot", "It has meanings."),
        ("MATCH (m:Movie) SEARCH m IN (VECTOR INDEX plots FOR $vector LIMIT 3) RETURN m.plot", "It has meanings."),
        (
            "CALL db.index.fulltext.queryRelationships('plots', 'heist') YIELD score RETURN score LIMIT 5",
            "It has none. Use MATCH, and filter in WHERE.",
        ),
    ],
)
def test_a_wrong_name_is_refused_with_the_right_ones(query, hint):
    assert hints(query) == [hint]


def test_a_right_name_passes_and_so_does_any_where_the_indexes_are_unknown():
    assert validate(FULLTEXT.format("'plots'"), SCHEMA)
    assert validate(FULLTEXT.format("'other'"), SCHEMA.replace(indexes=None))


def test_a_hint_names_no_index_of_hidden_data():
    assert hints(FULLTEXT.format("'plot'"), policy=Policy(hidden_properties={"Movie": {"secret"}})) == ["It has plots."]
