"""What each format prints."""

import json
import re
import sys

import pytest

from cypherguard.lint import runner

QUERY = "// first\nMATCH (m:Movies) RETURN count(m)"


def test_json(project):
    project.write({"a.cql": QUERY})
    [row] = json.loads(project.run("check", "--schema", "schema.json", "--format", "json").out)
    assert "Movies" in row.pop("message") and "Movie" in row.pop("hint") and row.pop("fix") in (None, "safe", "unsafe")
    place = {"path": "a.cql", "line": 2, "column": 10, "end_line": 2, "end_column": 16}
    assert row == {**place, "rule": "schema", "code": "unknown-label", "severity": "error"}
    assert project.run("check", "--format", "json").out == "[]\n"


def test_sarif(project):
    project.write({"a b#.cql": QUERY})
    log = json.loads(project.run("check", "--schema", "schema.json", "--format", "sarif", ".", "gone.cql").out)
    [run] = log["runs"]
    [result] = run["results"]
    assert log["version"] == "2.1.0" and result["level"] == "error"
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "unknown-label"
    region = {"startLine": 2, "startColumn": 10, "endLine": 2, "endColumn": 16}
    assert result["locations"] == [
        {"physicalLocation": {"artifactLocation": {"uri": "a%20b%23.cql"}, "region": region}}
    ]
    assert run["invocations"][0]["executionSuccessful"] is False


def test_sarif_doubles_literal_braces(project):
    project.write({"a.cql": "MATCH (m:`a{0}`) RETURN count(m)"})
    [run] = json.loads(project.run("check", "--schema", "schema.json", "--format", "sarif").out)["runs"]
    assert "a{{0}}" in run["results"][0]["message"]["text"]


def test_github(project):
    project.write({"a,%.cql": QUERY})
    [line] = project.run("check", "--schema", "schema.json", "--format", "github").out.splitlines()
    place = "file=a%2C%25.cql,line=2,endLine=2,col=10,endColumn=16"
    assert line.startswith(f"::error title=cypherguard (unknown-label),{place}::a,%25.cql:2:10: ")


def test_concise_is_one_line_a_finding(project):
    project.write({"a.cql": QUERY})
    [line] = project.run("check", "--schema", "schema.json", "--format", "concise").out.splitlines()
    assert line.startswith("a.cql:2:10: error[unknown-label] ")


def test_statistics(project):
    project.write({"a.cql": "MATCH (n) RETURN n;" * 10 + QUERY})
    words = "check", "--schema", "schema.json", "--statistics", "--preset=agent"
    assert project.run(*words).out.startswith("10  missing-limit (limit)\n 1  unknown-label (schema)\nFound 11 errors")
    assert json.loads(project.run(*words, "--format", "json").out)[0]["count"] == 10


@pytest.mark.parametrize("before", ["", "\t", "/* 映画 🎬 e\u0301 */ ", "/* \x1b */ ", f"/* {'x' * 5000} */ "])
def test_carets_stand_under_the_fault(project, before):
    project.write({"a.cql": f"{before}MATCH (m:Movies) RETURN count(m) // {'y' * 5000}"})
    _, source, carets, *_ = project.run("check", "--schema", "schema.json").out.splitlines()
    cells = source.replace("映画", "....").replace("🎬", "..").replace("\u0301", "")
    assert carets.endswith(" ^^^^^^") and cells[carets.index("^") : len(carets)] == "Movies" and len(source) < 200


@pytest.mark.parametrize("words", ["text", "concise", "json", "sarif", "github", "text --diff --unsafe-fixes"])
def test_control_characters_never_get_out_raw(project, words):
    project.write({"a\x1b[2J.cql": "MATCH (m:`\x1b]0;x\x07\x9b\u202e\n::stop`) RETURN m", "b\x1b.cql": b"\xff"})
    _, out, err = project.run("check", "--schema", "schema.json", "--format", *words.split())
    assert out and not re.search("[\x1b\x07\x9b\u202e]|^::stop", out + err, re.MULTILINE)


def test_colour_needs_a_terminal_and_no_objection(project, monkeypatch):
    project.write({"a.cql": "CREATE ()"})
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    plain = project.run("check").out + "Checked 1 query and skipped 0.\n"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    coloured = project.run("check").out
    assert coloured != plain == re.sub(r"\x1b\[[\d;]*m", "", coloured)
    monkeypatch.setenv("NO_COLOR", "1")
    assert project.run("check").out == plain


def test_progress_shows_on_a_terminal_and_is_wiped(project, monkeypatch):
    project.write({"a.cql": "RETURN 1", "b.cql": "RETURN 2"})
    monkeypatch.setattr(runner, "_PROGRESS_DELAY", -1)
    assert project.run("check").err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    err = project.run("check").err
    assert err.startswith("\rChecked 1 of 2 files") and err.endswith(" \rChecked 2 queries and skipped 0.\n")
