import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cypherguard.database import Plan
from cypherguard.database.plan import details

FROM_DRIVER = {
    "operatorType": "CartesianProduct@neo4j",
    "identifiers": ["a", "b"],
    "args": {"EstimatedRows": 6000.0},
    "children": [
        {"operatorType": "NodeByLabelScan@neo4j", "args": {"EstimatedRows": 2.0, "Details": "a:City"}},
        {"operatorType": "AllNodesScan@neo4j", "args": {"EstimatedRows": 3000.0, "Details": "b"}},
    ],
}


def test_a_plan_prints_as_a_tree():
    assert str(Plan.from_dict(FROM_DRIVER)).splitlines() == [
        "CartesianProduct    6,000",
        "├─ NodeByLabelScan      2  a:City",
        "└─ AllNodesScan     3,000  b",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_plan_loads(tmp_path, encoding):
    plan = Plan.from_dict(FROM_DRIVER, "r")
    (tmp_path / "plan.json").write_text(plan.to_json(), encoding=encoding)
    assert Plan.load(tmp_path / "plan.json") == plan
    assert plan.cost == (9002, {"CartesianProduct", "NodeByLabelScan", "AllNodesScan"})


@pytest.mark.parametrize(
    "data",
    [[], {}, {"operatorType": "A", "args": 1}, {"operatorType": "A", "children": 1}, FROM_DRIVER | {"version": 2}],
)
def test_what_is_not_a_plan_is_refused(data):
    with pytest.raises(ValueError, match="plan"):
        Plan.from_json(json.dumps(data))


@pytest.mark.parametrize(
    ("text", "hop"),
    [
        ("(a)-->(b)", ("a", "b", "", (), "out", 1, 1)),
        ("(`a b`)<-[r:`X``]`|Y]-()", ("a b", "", "r", ("X`]", "Y"), "in", 1, 1)),
        ("p = (a)-[:R*..3]-(b) WHERE true", ("a", "b", "", ("R",), "both", 1, 3)),
        ("(a)-[*2]->(b)", ("a", "b", "", (), "out", 2, 2)),
        ("(a)-[:R*..2147483647]->(b) ", ("a", "b", "", ("R",), "out", 1, None)),
    ],
)
def test_hops_are_read_from_details(text, hop):
    assert details.hop(text) == hop


@given(st.text("()[]<>-*.:|`ab12 $+="))
def test_unknown_details_are_never_taken_for_a_label_test(text):
    details.hop(text), details.row_count(text, {}), details.sought(text)
    assert not details.is_structural(f"a.x = 1 AND {text}", ())
