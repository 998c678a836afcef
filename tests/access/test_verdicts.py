"""Cases that only a mutant of the access analysis gets wrong."""

import json
from dataclasses import replace

import pytest

from cypherguard import GraphSchema, validate
from cypherguard.policy.guarded import guarded
from tests.access import world
from tests.access.verdicts import outcome
from tests.outside import ROOT

CASES = [json.loads(line) for line in (ROOT / "corpus/access.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["query"][:80])
def test_verdict_or_rewrite(case):
    assert outcome(case["query"], case["policy"], case["schema"], case["way"]) == case["outcome"]


@pytest.mark.parametrize(
    ("query", "access", "codes"),
    [
        ("MERGE (:Company {name: 'a'})", {"hidden_properties": {"Person": {"salary"}}}, ["hidden-write"]),
        ("MERGE (:Company {name: 'a'})", {"hidden_properties": {"KNOWS": {"trust"}}}, []),
        # A hidden node or relationship is never matched, so its properties cannot show.
        (
            "MATCH (n) RETURN n.name",
            {"hidden_properties": {"Case": {"name"}}, "hidden_labels": {"Case"}},
            ["open-node"],
        ),
        (
            "MATCH (:Person)-[r]->(:Person) RETURN r.trust",
            {"hidden_properties": {"KNOWS": {"trust"}}, "hidden_relationship_types": {"KNOWS"}},
            ["open-hop", "unknown-property"],
        ),
    ],
)
def test_labels_and_types_hide_only_their_own_properties(query, access, codes):
    policy = guarded(replace(world.roomy(**access), read_only=False))
    assert [found.code for found in validate(query, world.SCHEMA, policy).errors] == codes


@pytest.mark.parametrize("query", ["MATCH (n) RETURN n.secret", "MATCH ()-[r]->() RETURN r.secret"])
def test_a_name_that_is_both_a_label_and_a_type_hides_the_property_of_both(query):
    properties = {"Link": {"secret": "STRING"}}
    schema = GraphSchema(
        node_properties=properties, relationship_properties=properties, patterns=[("Link", "Link", "Link")]
    )
    policy = guarded(world.roomy(hidden_properties={"Link": {"secret"}}))
    assert [found.code for found in validate(query, schema, policy).errors] == ["hidden-property"]
