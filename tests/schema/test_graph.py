import copy
import os
import pickle
import subprocess
import sys

import pytest

from cypherguard.schema import GraphSchema, SchemaError

SCHEMA = GraphSchema(
    node_properties={"Person": {"name": "String", "age": "Long"}, "City": {"name": "STRING"}},
    relationship_properties={"KNOWS": {"since": "Date"}},
    patterns=[("Person", "KNOWS", "Person"), ("Person", "LIVES_IN", "City"), ("City", "IN", "Country")],
    label_sets=[["Person", "Author"], ["City"]],
)


def test_every_name_that_any_section_mentions_is_known():
    assert SCHEMA.labels == {"Person", "City", "Country", "Author"}
    assert SCHEMA.relationship_types == {"KNOWS", "LIVES_IN", "IN"}
    assert SCHEMA.label_sets == {frozenset({"Person", "Author"})}


def test_an_absent_section_is_unknown_and_an_omitted_name_has_nothing():
    assert SCHEMA.node_properties["Country"] == SCHEMA.relationship_properties["IN"] == {}
    bare = GraphSchema(patterns=[("A", "R", "B")])
    assert bare.node_properties is bare.relationship_properties is bare.label_sets is None
    assert GraphSchema(node_properties={"A": {}}).patterns is None
    assert GraphSchema(patterns=[]) != GraphSchema()


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("Long", "INTEGER"),
        ("Double", "FLOAT"),
        ("DATE_TIME", "ZONED DATETIME"),
        ("LocalDateTime", "LOCAL DATETIME"),
        ("TIME", "ZONED TIME"),
        ("LOCAL_TIME", "LOCAL TIME"),
        ("StringArray", "LIST<STRING>"),
        ("LIST OF FLOAT", "LIST<FLOAT>"),
        ("LIST<INTEGER NOT NULL> NOT NULL", "LIST<INTEGER>"),
        ("LIST<NOTHING> NOT NULL", "LIST"),
        ("LIST<INTEGER | STRING>", "LIST"),
        ("STRING NOT NULL | Long | NULL", "INTEGER | STRING"),
        ("VECTOR<FLOAT32 NOT NULL>(3) NOT NULL", "VECTOR"),
        ("STRING | Whatever", "ANY"),
        ("", "ANY"),
    ],
)
def test_types_have_cyphers_names(spelling, name):
    assert GraphSchema(node_properties={"A": {"p": spelling}}).node_properties["A"]["p"] == name
    assert GraphSchema(node_properties={"A": {"p": name}}).node_properties["A"]["p"] == name


def test_it_is_immutable():
    with pytest.raises(AttributeError):
        SCHEMA.labels = frozenset()
    with pytest.raises(TypeError):
        SCHEMA.node_properties["Person"]["salary"] = "INTEGER"
    assert copy.deepcopy(SCHEMA) == SCHEMA


def test_equality_and_hash_follow_content():
    same = GraphSchema.from_json(SCHEMA.to_json())
    assert same == SCHEMA and hash(same) == hash(SCHEMA)
    assert GraphSchema(node_properties={"A": {"p": "STRING"}}) != GraphSchema(node_properties={"A": {"p": "DATE"}})


def test_another_process_unpickles_it_without_pydantic():
    check = (
        "import pickle, sys; from cypherguard.schema import GraphSchema; s = pickle.load(sys.stdin.buffer);"
        "assert {s} == {GraphSchema.from_json(s.to_json())} and 'pydantic' not in sys.modules; print(len(s.labels))"
    )
    env = os.environ | {"PYTHONHASHSEED": "7"}
    done = subprocess.run([sys.executable, "-c", check], input=pickle.dumps(SCHEMA), capture_output=True, env=env)
    assert done.stdout.strip() == b"4", done.stderr


def test_without():
    less = SCHEMA.without(labels=["Country", "Author"], relationship_types=["KNOWS"], properties={"Person": ["age"]})
    assert less == GraphSchema(
        node_properties={"Person": {"name": "STRING"}, "City": {"name": "STRING"}},
        relationship_properties={"IN": {}},
        patterns=[("Person", "LIVES_IN", "City")],
        label_sets=[],
    )
    assert SCHEMA.without(properties={"KNOWS": ["since"]}).relationship_properties["KNOWS"] == {}
    bare = GraphSchema(patterns=[("A", "R", "B")]).without(relationship_types=["R"])
    assert (bare.labels, bare.patterns, bare.node_properties) == ({"A", "B"}, frozenset(), None)
    with pytest.raises(SchemaError, match="labels: expected a list"):
        SCHEMA.without(labels="Person")
