import subprocess
import sys

import pytest

from cypherguard import Policy, validate
from cypherguard.rules import RULES
from tests.cases import MOVIES, rows, short
from tests.outside import SHARED, needs_shared

DOCUMENTED = {code for rule in RULES for code in rule.codes}


def compiles(query, version):
    errors = validate(query, policy=Policy(cypher_version=version)).errors
    assert {error.code for error in errors} <= DOCUMENTED - {"internal-error"}
    return not any(error.rule in ("syntax", "semantic") for error in errors)


@pytest.mark.parametrize("row", rows("validity"), ids=short)
def test_valid_in_the_versions_that_the_server_compiles(row):
    assert [version for version in (5, 25) if compiles(row["query"], version)] == row["valid"]
    assert compiles(row["query"], None) == bool(row["valid"])


@pytest.mark.parametrize("row", rows("gate"), ids=short)
def test_default_policy(row):
    report = validate(row["query"], schema=MOVIES, parameters=row.get("parameters"))
    refusers = {error.rule for error in report.errors}
    if row["rule"] in ("syntax", "semantic"):
        assert refusers & {"syntax", "semantic"}
    else:
        assert row["rule"] in refusers if row["rule"] else not refusers


@pytest.mark.parametrize("row", rows("findings"), ids=short)
def test_findings_and_fixes(row):
    settings = MOVIES, Policy(**row.get("policy", {})), row.get("parameters")
    report = validate(row["query"], *settings)
    assert [found.code for found in report.diagnostics] == row["codes"]
    assert set(row["codes"]) <= DOCUMENTED
    assert report.ok == row.get("ok", not row["codes"])
    if "column" in row:
        assert report.diagnostics[0].span.column == row["column"]
    if "hint" in row:
        assert row["hint"] in report.diagnostics[0].hint
    if row.get("unfixable"):
        assert report.fixed(unsafe=True) == row["query"]
    if "fixed" in row:
        assert report.fixed(unsafe=True) == row["fixed"]
        assert report.fixed() == (row["fixed"] if row.get("safe") else row["query"])
        assert validate(row["fixed"], *settings).ok


@needs_shared
@pytest.mark.slow
def test_reference_corpora_reach_their_targets():
    suites = ["syntax", "roundtrip", "writes", "semantic", "gate", "directions"]
    done = subprocess.run(
        [sys.executable, SHARED / "bin" / "score", *suites, "--show", "5"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
