"""The rule `logic`, offline, with a saved profile."""

import json

import pytest
from hypothesis import given, settings

from cypherguard import GraphSchema, Policy, validate
from cypherguard.diagnostics.codes import CODES
from cypherguard.strategies import read_queries, write_queries
from tests.outside import ROOT

SCHEMA = GraphSchema.load(ROOT / "corpus/pitfalls.schema.json")
POLICY = Policy(
    read_only=False, require_limit=False, severity={"deprecated-syntax": "off", "deprecated-function": "off"}
)


def cases(name):
    return [json.loads(line) for line in (ROOT / "corpus" / name).read_text(encoding="utf-8").splitlines()]


def codes(query, schema=SCHEMA, parameters=None):
    return [found.code for found in validate(query, schema, POLICY, parameters).diagnostics]


@pytest.mark.parametrize("case", cases("logic.jsonl"), ids=lambda case: case["query"])
def test_findings_and_fixes(case):
    assert sorted(codes(case["query"], parameters=case.get("parameters"))) == sorted(case["codes"])
    if "fixed" in case:
        report = validate(case["query"], SCHEMA, POLICY)
        assert (report.fixed(unsafe=True), report.fixed(unsafe=True, codes=CODES["logic"])) == (
            case["query"],
            case["fixed"],
        )
        assert codes(case["fixed"]) == []


@pytest.mark.parametrize("case", cases("pitfalls.jsonl"), ids=lambda case: case["id"])
def test_a_pitfall_is_flagged_and_its_correction_is_not(case):
    report = validate(case["query"], SCHEMA, POLICY, case.get("params"))
    assert (report.ok, bool(report.warnings)) == (True, case["expect"] == "flag")
    if case["expect"] == "flag":
        assert codes(case["right"], parameters=case.get("params")) == []
    if case.get("needs") in ("text", "schema"):
        assert codes(
            case["query"], SCHEMA.with_profile(None) if case["needs"] == "schema" else None, case.get("params")
        )


def test_every_code_has_a_case():
    seen = {code for case in cases("logic.jsonl") for code in case["codes"]}
    seen.update(
        code for case in cases("pitfalls.jsonl") for code in codes(case["query"], parameters=case.get("params"))
    )
    assert set(CODES["logic"]) - seen == {"empty-result"}


def test_a_cached_verdict_follows_the_parameter():
    query = "MATCH (o:Order {status: $status}) RETURN o.id"
    values = ["shipped", "Shipped", "pending", 1, None, "lost", "shipped"]
    expected = [[], ["near-miss"], [], ["mismatched-types"], ["null-comparison"], ["unknown-value"], []]
    assert [codes(query, parameters={"status": value}) for value in values] == expected


def test_a_policy_can_refuse_on_a_warning():
    query = "MATCH (c:Customer {tier: 'gold'}) RETURN c.name LIMIT 1"
    assert not validate(query, SCHEMA, Policy(severity={"near-miss": "error"}))


@pytest.mark.parametrize(
    "piece", ["OPTIONAL MATCH (c)-[:PLACED]->(o{0}) ", "MATCH (c)-[:KNOWS]-(f{0}) WITH c, count(f{0}) AS n{0} "]
)
def test_a_wide_query_is_not_refused_for_the_rule_s_sake(piece):
    query = "MATCH (c:Customer) " + "".join(piece.format(at) for at in range(400)) + "RETURN c.name, count(*)"
    assert validate(query, SCHEMA, POLICY).ok


@settings(max_examples=60)
@given(read_queries(SCHEMA) | write_queries(SCHEMA))
def test_the_rule_never_fails_and_its_fixes_compile(query):
    report = validate(query, SCHEMA, POLICY)
    fixed = validate(report.fixed(unsafe=True, codes=CODES["logic"]), SCHEMA, POLICY)
    assert [found for found in (*report.errors, *fixed.errors) if found.rule in ("syntax", "semantic")] == []
