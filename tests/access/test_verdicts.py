"""Cases that only a mutant of the access analysis gets wrong."""

import json

import pytest

from tests.access.verdicts import outcome
from tests.outside import ROOT

CASES = [json.loads(line) for line in (ROOT / "corpus/access.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["query"][:80])
def test_verdict_or_rewrite(case):
    assert outcome(case["query"], case["policy"], case["schema"], case["way"]) == case["outcome"]
