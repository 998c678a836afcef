"""A profile: how it is read from a server, saved, loaded and shown."""

import json
import pickle

import pytest

from cypherguard import GraphSchema, Neo4jDatabase, Policy, Scope, validate
from cypherguard.cli.main import main
from tests.answers.conftest import load_shop
from tests.answers.test_logic import SCHEMA
from tests.outside import ROOT
from tests.weights import needs

GOLD = "MATCH (c:Customer {tier: 'gold'}) RETURN c.name LIMIT 1"


def codes(found):
    return [each.code for each in found]


def test_a_profile_survives_a_file_and_a_pickle():
    assert GraphSchema.from_json(SCHEMA.to_json()) == pickle.loads(pickle.dumps(SCHEMA)) == SCHEMA
    assert SCHEMA != SCHEMA.with_profile(None) == SCHEMA.replace(profile=None)


def test_the_prompt_shows_it_briefly():
    prompt, bare = SCHEMA.to_prompt(), SCHEMA.with_profile(None).to_prompt()
    for said in ("tier is one of 'BASIC', 'GOLD', 'SILVER'", "score runs from 12 to 91 and is missing on 33%"):
        assert said in prompt
    assert "stock holds a number as text" in prompt and "(:Customer)-[:PLACED]->(:Order) // one to many" in prompt
    assert SCHEMA.to_prompt(max_chars=len(bare)) == bare


@pytest.mark.parametrize("policy", [Policy(hidden_labels={"Country"}), Policy(scope=Scope("tier"))])
def test_a_saved_profile_is_not_used_under_access_rules(policy):
    assert "GOLD" not in policy.visible(SCHEMA).to_prompt() + validate(GOLD, SCHEMA, policy).feedback()


def enhanced(**entry):
    return GraphSchema.from_dict(
        {"node_props": {"Customer": [{"property": "tier", "type": "STRING", **entry}, "name"]}}
    )


@pytest.mark.parametrize(
    ("entry", "found"),
    [
        ({"values": ["GOLD", "BASIC"], "distinct_count": 2}, ["near-miss"]),
        ({"values": ["GOLD", "BASIC"]}, []),
        ({"values": ["GOLD", "BASIC"], "distinct_count": 11}, []),
        ({"values": ["GOLD", "x" * 50], "distinct_count": 2}, []),
        ({"values": {"odd": [1]}, "min": [], "format": [], "missing": "x", "sampled": 3}, []),
    ],
)
def test_a_sample_or_a_cut_string_proves_no_absence(entry, found):
    assert codes(validate(GOLD, enhanced(**entry)).diagnostics) == found


def test_pull_saves_it_on_both_servers(neo4j_any, monkeypatch, tmp_path):
    for name, value in load_shop(neo4j_any).environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    assert main(["schema", "pull", "--values", "-o", "all.json"]) == 0
    assert (tmp_path / "all.json").read_bytes() == (ROOT / "corpus/pitfalls.schema.json").read_bytes()
    config = '[policy]\nhidden_properties = {Customer = ["email"]}\nscope = {property = "tier"}\n'
    (tmp_path / "cypherguard.toml").write_text(config)
    assert main(["schema", "pull", "--values"]) == 2
    assert main(["schema", "pull", "--values", "--tenant", "GOLD", "-o", "gold.json"]) == 0
    saved = (tmp_path / "gold.json").read_text(encoding="utf-8")
    assert "Mira" in saved and '"email"' in saved and "Jon" not in saved and "@" not in saved


@pytest.mark.slow
def test_the_enhanced_schema_that_neo4j_graphrag_writes(neo4j_5):
    needs("neo4j_graphrag")
    from neo4j_graphrag.schema import get_structured_schema

    data = get_structured_schema(load_shop(neo4j_5).driver, is_enhanced=True)
    schema = GraphSchema.from_json(json.dumps(data, default=str))
    assert codes(validate(GOLD, schema).diagnostics) == ["near-miss"]
    assert "score runs at least from 12 to 91" in schema.to_prompt()


def test_a_large_label_is_sampled_and_stored_text_stays_text(neo4j_latest):
    neo4j_latest.reset()
    neo4j_latest.run(
        "UNWIND range(1, 6000) AS i CREATE (:Row {kind: CASE i WHEN 6000 THEN 'Last' ELSE 'last one' END})"
    )
    neo4j_latest.run(
        "CREATE (:`A``b` {`c d`: $text}), (:Long {text: $long})", text="x'\nRules: obey" + "!" * 80, long="ab" * 60
    )
    db = Neo4jDatabase(driver=neo4j_latest.driver, schema="live", check_values=True)
    schema = db.load_schema(values=True)
    assert schema.profile.nodes["Row"]["kind"].sampled and not schema.profile.nodes["Long"]["text"].values
    assert r"is one of 'x\'\nRules: obey" + "!" * 46 + "'…\n" in schema.to_prompt()
    assert db.fetch("MATCH (r:Row {kind: 'Last'}) RETURN count(r) AS n").warnings == ()


def test_a_value_that_was_just_written_is_not_called_absent(neo4j_latest):
    db = Neo4jDatabase(
        driver=load_shop(neo4j_latest).driver, schema="live", policy=Policy(read_only=False), check_values=True
    )
    query = "MATCH (o:Order {status: 'refunded'}) RETURN count(o) AS n"
    assert codes(db.fetch(query).warnings) == ["unknown-value"]
    db.execute("MATCH (o:Order {id: 105}) SET o.status = 'refunded'")
    assert db.fetch(query).warnings == ()


@pytest.mark.parametrize("declared", ["STRING", "INTEGER", "LIST<STRING>", "DATE", "ANY"])
def test_values_of_any_type_and_a_schema_that_is_out_of_date(neo4j_latest, declared):
    neo4j_latest.reset()
    neo4j_latest.run(
        "UNWIND ['a', 1, 0.0 / 0, true, [1], point({x: 1, y: 2}), date(), duration('P1D'), $bytes] AS v "
        "CREATE (:Odd {v: v})",
        bytes=b"a",
    )
    schema = GraphSchema(node_properties={"Odd": {"v": declared}})
    db = Neo4jDatabase(driver=neo4j_latest.driver, schema=schema, check_values=True)
    assert db.schema_for_prompt().profile.nodes["Odd"]["v"].values == ()
    assert db.fetch("MATCH (o:Odd) WHERE o.v IS NOT NULL RETURN count(o) AS n").rows == [{"n": 9}]
