"""Other tools' schema files. `saved/llamaindex*` were written by llama-index-graph-stores-neo4j 0.8.0 for GRAPH."""

import json
from pathlib import Path

import pytest

from cypherguard import GraphSchema, Policy, SchemaError, validate
from cypherguard.schema import Constraint
from tests.weights import needs

SAVED = Path(__file__).with_name("saved")
GRAPH = """
CREATE (:Customer:__Entity__ {name: 'Ada, {the} first'})-[:PLACED {at: date('2020-01-31')}]->
  (:Order:__Entity__ {total: 138}), (:Bare)
"""
NODES = {"Customer": {"name": "STRING"}, "Order": {"total": "INTEGER"}}
NAMES = {"Customer": "Клиент 顧客", "PLACED": "A_PASSÉ", "total": "合計"}


def check(path, tmp_path):
    """The file gives the shop's schema however it is saved, and with other scripts in its names."""
    schema, text = GraphSchema.load(path), path.read_text(encoding="utf-8")
    assert {label: schema.node_properties[label] for label in NODES} == NODES
    assert ("Customer", "PLACED", "Order") in schema.patterns
    copy = tmp_path / f"copy{path.suffix}"
    for encoding, newline in [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]:
        copy.write_text(text, encoding=encoding, newline=newline)
        assert GraphSchema.load(copy) == schema
    expected = schema.to_json()
    for name, other in NAMES.items():
        text, expected = text.replace(name, other), expected.replace(name, other)
    copy.write_text(text, encoding="utf-8")
    assert GraphSchema.load(copy) == GraphSchema.from_json(expected)
    return schema


@pytest.mark.parametrize("path", sorted(SAVED.iterdir()), ids=lambda path: path.name)
def test_saved_files(path, tmp_path):
    check(path, tmp_path)


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_what_graphrag_saves(tmp_path, suffix):
    needs("neo4j_graphrag")
    from neo4j_graphrag.components.schema import GraphSchema as Theirs

    name, total = {"name": "name", "type": "STRING", "description": "In full."}, {"name": "total", "type": "INTEGER"}
    theirs = {
        "node_types": [
            {"label": "Customer", "description": "Who buys.", "properties": [name]},
            {"label": "Order", "properties": [total]},
        ],
        "relationship_types": ["PLACED"],
        "patterns": [("Customer", "PLACED", "Order")],
        "constraints": [{"type": "UNIQUENESS", "node_type": "Customer", "property_names": ["name"]}],
    }
    Theirs.model_validate(theirs).save(str(path := tmp_path / f"schema.{suffix}"))
    schema = check(path, tmp_path)
    assert schema.constraints == {Constraint("", "UNIQUENESS", ("Customer",), ("name",))}
    assert "(:Customer {name: STRING}) // Who buys. | name: In full." in schema.to_prompt()


@pytest.mark.parametrize("enhanced", [False, True])
def test_what_langchain_exports(neo4j_5, tmp_path, enhanced):
    needs("langchain_neo4j")
    from langchain_neo4j import Neo4jGraph

    neo4j_5.reset()
    neo4j_5.run(GRAPH)
    graph = Neo4jGraph(neo4j_5.uri, neo4j_5.user, neo4j_5.password, enhanced_schema=enhanced)
    graph.close()
    for name, text in {"schema.txt": graph.get_schema, "schema.json": json.dumps(graph.get_structured_schema)}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
        schema = check(tmp_path / name, tmp_path)
        assert schema.relationship_properties == {"PLACED": {"at": "DATE"}}
        assert schema.omits_labels and schema.labels == {"Customer", "Order"}


@pytest.mark.parametrize(
    ("match", "ok"),
    [
        ("(n:__Entity__) WHERE n.name = 'Ada'", True),
        ("(n:__Entity__)-[:PLACED]->(:Order:__Entity__)", True),
        ("(n:Bare)", True),
        ("(n:Custmer)", False),
        ("(n:Invented) WHERE n.name = 'Ada'", False),
        ("(n:Invented)-[:PLACED]->()", False),
    ],
)
def test_labels_that_an_export_leaves_out_are_not_refused(match, ok):
    whole = GraphSchema(node_properties=NODES, patterns=[("Customer", "PLACED", "Order")])
    export, query = whole.replace(omits_labels=True), f"MATCH {match} RETURN count(n)"
    assert validate(query, export).ok == ok and not validate(query, whole).ok
    assert not validate(query, export, Policy(hidden_labels={"Order"})).ok


def test_the_importers_model_before_version_1():
    nodes = {
        key: {"label": label, "properties": [{"property": name, "type": kind.lower()} for name, kind in owned.items()]}
        for key, (label, owned) in zip(("n0", "n1"), NODES.items(), strict=True)
    }
    placed = {"n0": {"type": "PLACED", "sourceNodeSchema": "n0", "targetNodeSchema": "n1", "properties": []}}
    model = {"dataModel": {"graphModel": {"nodeSchemas": nodes, "relationshipSchemas": placed}}}
    assert GraphSchema.from_dict(model) == GraphSchema.load(SAVED / "importer-model.json")


def damaged(value):
    """Copies of `value` with one part of another shape."""
    yield from (None, 3, "x", [], [[]], {"x": {}})
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for part in damaged(value[key]):
            copy = value.copy()
            copy[key] = part
            yield copy


@pytest.mark.parametrize("name", ["arrows.json", "importer-model.json"])
def test_a_damaged_file_is_a_schema_or_a_schema_error(name):
    errors = 0
    for data in damaged(json.loads((SAVED / name).read_bytes())):
        try:
            GraphSchema.from_dict(data)
        except SchemaError:
            errors += 1
    assert errors > 50


@pytest.mark.parametrize(
    ("name", "text"),
    [("s.json", '{"tables": []}'), ("s.txt", "My schema"), ("s.yaml", "tables: []"), ("s.json", "[1]")],
)
def test_an_unknown_form_lists_the_known_ones(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(SchemaError, match=r"The known forms are: .*arrows\.app"):
        GraphSchema.load(tmp_path / name)


def test_a_bad_line_of_prompt_text_is_named():
    with pytest.raises(SchemaError, match="line 3: expected Name"):
        GraphSchema.from_text("Node properties:\nA {x: STRING}\nB has a name")
