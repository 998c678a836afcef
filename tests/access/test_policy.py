import pickle
from dataclasses import replace

import pytest

from cypherguard import GraphSchema, Policy
from cypherguard.cli.main import main
from cypherguard.policy import Scope
from tests.access.world import HIDDEN, SCHEMA, SCOPE

CONFIG = """
[policy]
hidden-labels = ["Case"]
hidden_relationship_types = ["REPORTED"]
hidden_properties = { Person = ["salary", "bio"], KNOWS = ["trust"] }
scope = { property = "tenant", shared-labels = ["Country"] }
"""


def test_a_policy_stays_a_value():
    keys = {"salary"}
    policy = Policy(hidden_properties={"Person": keys, "Company": []}, scope=Scope("t", ["A"]))
    keys.clear()
    same = Policy(hidden_properties={"Person": ["salary"]}, scope=Scope(property="t", shared_labels={"A"}))
    assert len({policy, same, replace(policy), pickle.loads(pickle.dumps(policy))}) == 1
    assert policy.hidden_properties == {"Person": {"salary"}}


@pytest.mark.parametrize(
    "fields",
    [
        {"hidden_labels": "Case"},
        {"hidden_labels": None},
        {"hidden_relationship_types": [1]},
        {"hidden_properties": {"salary"}},
        {"hidden_properties": {"Person": "salary"}},
        {"scope": "tenant"},
    ],
)
def test_a_setting_of_the_wrong_shape_is_an_error(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        Policy(**fields)


@pytest.mark.parametrize("arguments", [("",), (None,), ("tenant", "Country")])
def test_a_bad_scope_is_an_error(arguments):
    with pytest.raises(ValueError, match="must be a"):
        Scope(*arguments)


def test_the_visible_schema_lacks_what_is_hidden():
    visible = Policy(**HIDDEN).visible(SCHEMA)
    assert not any(name in visible.to_json() for name in ("Case", "REPORTED"))
    assert [label for label, keys in visible.node_properties.items() if "salary" in keys] == ["Company"]
    assert set(visible.relationship_properties["KNOWS"]) == {"since"}


def test_a_hidden_property_vanishes_from_the_labels_that_share_its_nodes():
    keys = {"name": "STRING", "salary": "INTEGER"}
    schema = GraphSchema(node_properties={"Person": keys, "Actor": keys}, label_sets=[["Person", "Actor"]])
    assert "salary" not in Policy(**HIDDEN).visible(schema).to_prompt()


def test_the_config_holds_every_access_setting(tmp_path, capsys):
    (config := tmp_path / "cypherguard.toml").write_text(CONFIG)
    assert Policy.load(config) == Policy(**HIDDEN, scope=SCOPE)
    (schema := tmp_path / "schema.json").write_text(SCHEMA.to_json())
    assert main(["schema", "show", str(schema), "--config", str(config)]) == 0
    assert capsys.readouterr().out.strip() == Policy(**HIDDEN).visible(SCHEMA).to_prompt().strip()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('scope = "tenant"', "policy.scope: expected a table"),
        ("scope = {}", "policy.scope.property: this key is required"),
        ('scope = { property = "t", shared_label = [] }', "Did you mean shared_labels"),
        ('hidden_properties = { Person = "salary" }', "policy.hidden_properties.Person"),
    ],
)
def test_a_bad_config_names_its_key(tmp_path, line, message):
    (config := tmp_path / "cypherguard.toml").write_text(f"[policy]\n{line}\n")
    with pytest.raises(ValueError, match=message):
        Policy.load(config)
