import json
import re
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cypherguard.schema import GraphSchema, SchemaError
from tests.outside import SHARED, needs_shared

TEXT = """\
{
  "format_version": 1,
  "node_props": {
    "Café": [],
    "Person": [
      {"property": "age", "type": "INTEGER | STRING"},
      {"property": "name", "type": "STRING"}
    ]
  },
  "relationship_types": [
    "VISITS"
  ],
  "relationships": [
    {"start": "Person", "type": "VISITS", "end": "Café"}
  ],
  "label_sets": []
}
"""
SCHEMA = GraphSchema(
    node_properties={"Person": {"name": "STRING", "age": "STRING | INTEGER"}},
    patterns=[("Person", "VISITS", "Café")],
    label_sets=[],
)


def test_format_1_is_written_and_read():
    assert SCHEMA.to_json() == TEXT
    assert GraphSchema.from_json(TEXT) == SCHEMA


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "s.json").write_text(TEXT, encoding=encoding, newline="\r\n")
    assert GraphSchema.load(tmp_path / "s.json") == SCHEMA


def test_a_file_in_a_legacy_encoding_is_named(tmp_path):
    (tmp_path / "s.json").write_text(TEXT, encoding="cp1252")
    with pytest.raises(SchemaError, match=r"s\.json: byte \d+ is not UTF-8"):
        GraphSchema.load(tmp_path / "s.json")


@needs_shared
def test_real_schemas_load_whole():
    paths = sorted((SHARED / "corpus" / "schemas").glob("*.json"))
    assert len(paths) == 15
    for path in paths:
        schema, data = GraphSchema.load(path), json.loads(path.read_bytes())
        assert schema.patterns == {(r["start"], r["type"], r["end"]) for r in data["relationships"]}
        for label, entries in data["node_props"].items():
            assert set(schema.node_properties[label]) == {entry["property"] for entry in entries}
            assert "ANY" not in schema.node_properties[label].values()


def test_metadata_is_ignored_and_repeats_are_merged():
    entries = [{"property": "p", "type": "STRING", "values": ["a"]}, {"property": "p", "type": "INTEGER"}, "q"]
    schema = GraphSchema.from_dict({"node_props": {"A": entries}, "metadata": {"index": []}, "rel_props": None})
    assert schema.with_profile(None) == GraphSchema(node_properties={"A": {"p": "INTEGER | STRING", "q": "ANY"}})


def test_triples():
    expected = GraphSchema(patterns=[("A", "R", "B")])
    assert GraphSchema.from_dict([("A", "R", "B")]) == GraphSchema.from_json('[["A", "R", "B"]]') == expected


def test_apoc_meta_schema():
    # From APOC 5.26, for (a:A)-[:R]->(b:B:M)-[:R]->(c:C)-[:B]->(a), (d:D)-[:R]->(b), and S from a to a and c, d to a.
    path = Path(__file__).with_name("apoc_meta_schema.json")
    schema = GraphSchema.load(path)
    assert {"".join(pattern) for pattern in schema.patterns} == {
        *("ARB", "ARM", "DRB", "DRM", "BRC", "MRC"),
        *("CBA", "ASA", "ASC", "DSA"),
        *("MRA", "MRD"),  # nothing in the output rules these out
    }
    assert schema.node_properties["A"] == {
        "d": "ZONED DATETIME",
        "e": "LIST",
        "l": "LIST",
        "t": "ZONED TIME",
        "x": "INTEGER",
    }
    assert schema.relationship_properties == {"B": {}, "R": {"w": "LIST"}, "S": {}}
    (row,) = json.loads(path.read_bytes())
    assert GraphSchema.from_dict(row) == GraphSchema.from_dict(row["value"]) == schema


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"node_props": {"A B": [{"type": "STRING"}]}}', 'node_props["A B"][0].property: expected a name'),
        ('{"rel_props": {"R": [{"property": "p", "type": 3}]}}', "rel_props.R[0].type: expected the name of a type"),
        ('{"node_props": []}', "node_props: expected an object"),
        ('{"relationships": [{"start": "A", "type": "R"}]}', "relationships[0].end: expected a name"),
        ('[["A", "R"]]', "[0]: expected [start, type, end]"),
        ('{"label_sets": ["A"]}', "label_sets[0]: expected a list"),
        ('{"node_prop": {}}', "node_prop: not a section"),
        ('{"format_version": 2}', "needs a later cypherguard"),
        ('{"node_props": {"A": [], "A": []}}', "'A' appears twice"),
        ('{"A": {"type": "node", "relationships": {"R": {}}}}', "A.relationships.R.direction"),
        ('{"labels": ["A",]}', "a comma before ]" if sys.version_info < (3, 13) else "comma before end of array"),
        ("// mine\n{}", "line 1, column 1: not JSON: Expecting value, found '// mine'"),
        ("", "found the end of the text"),
        ("{}", "the schema: expected an object with node_props"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_file_names_the_place(text, message):
    with pytest.raises(SchemaError, match=re.escape(message)):
        GraphSchema.from_json(text)


names = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=4) | st.sampled_from(
    ["type", "value", "node", "a b", "`"]
)
sections = st.none() | st.dictionaries(names, st.dictionaries(names, st.sampled_from(["STRING", "LIST<DATE>"])))


@given(
    st.builds(
        GraphSchema,
        node_properties=sections,
        relationship_properties=sections,
        patterns=st.none() | st.lists(st.tuples(names, names, names)),
        label_sets=st.none() | st.lists(st.lists(names)),
        labels=st.lists(names),
        relationship_types=st.lists(names),
    )
)
def test_any_schema_round_trips(schema):
    assert GraphSchema.from_json(schema.to_json().encode()) == schema


keys = st.sampled_from(["node_props", "relationships", "label_sets", "type", "property", "properties", "value", "A"])
leaves = st.none() | st.integers() | st.sampled_from(["node", "relationship", "A", ""])


@given(st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3)))
def test_any_json_is_a_schema_or_a_schema_error(data):
    try:
        schema = GraphSchema.from_dict(data)
    except SchemaError as error:
        assert ": " in str(error)
    else:
        assert GraphSchema.from_dict(schema.to_dict()) == schema
