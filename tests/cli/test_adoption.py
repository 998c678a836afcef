"""`init`, the baseline, and saying what was checked."""

import json
import sys
from pathlib import Path

import pytest

from cypherguard import Policy
from cypherguard.lint.code import trees

FAULTY = "MATCH (n) RETURN count(x);\n"
SOURCE = """import neo4j
tx.run('MATCH (n) RETURN count(n)')
tx.run(f'MATCH (n:{LABEL}) RETURN count(n)')
tx.run(query)
"""


def test_queries_lists_each_with_its_status(project):
    project.write({"a.py": SOURCE})
    rows = json.loads(project.run("queries", "a.py", "--format", "json").out)
    assert [(row["path"], row["line"], row["status"]) for row in rows] == [
        ("a.py", 2, "checked"),
        ("a.py", 3, "template"),
        ("a.py", 4, "skipped"),
    ]
    assert rows[2]["reason"] == "Its text is not in this file."


def test_a_run_on_a_terminal_ends_with_the_counts(project, monkeypatch):
    project.write({"a.py": SOURCE})
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert project.run("check").out.startswith("Checked 2 queries, 1 of them as templates, and skipped 1.")


def test_the_default_preset_is_named_before_the_findings(project):
    project.write({"a.cql": "CREATE ()"})
    assert project.run("check").out.startswith("The default preset, `agent`,")


def test_without_the_extra_a_folder_says_what_it_skipped_and_a_named_file_fails(project, monkeypatch):
    project.write({"a.ts": "tx.run('MATCH (n) RETURN x')"})
    monkeypatch.setitem(sys.modules, "tree_sitter", None)
    monkeypatch.setattr(trees, "_parser", trees._parser.__wrapped__)
    for words, status in ([], 0), (["a.ts"], 2):
        result = project.run("check", *words)
        assert result.status == status and "the extra `languages`" in result.err


def test_init_loosens_only_the_folders_that_write(project):
    project.write({"db [1]/a.cql": "CREATE ()", "reads/b.cql": "RETURN 1", "broken.py": "tx.run('MATCH (n) RETURN n'"})
    status, out, err = project.run("init")
    assert status == 0 and "- id: cypherguard\n" in out and "broken.py" in err
    assert project.run("check") == (0, "", "")
    assert Policy.load().read_only and Policy.load(file="reads/b.cql").read_only
    written = Path("cypherguard.toml").read_text()
    assert project.run("init").status == 2 and Path("cypherguard.toml").read_text() == written


def test_init_offers_unknown_names_as_foreign_but_not_removed_ones(project):
    project.write({"a.cql": "RETURN vecf32([1]); CALL db.indexes()"})
    project.run("init")
    assert '# foreign_functions = ["vecf32"]\n' in Path("cypherguard.toml").read_text()


def test_a_baseline_survives_moved_lines_and_lets_only_new_findings_fail(project):
    project.write({"a.cql": FAULTY, "b.cql": FAULTY})
    project.run("init")
    assert project.run("check").status == 1
    assert project.run("check", "--write-baseline").out == "Recorded 2 findings in cypherguard-baseline.json.\n"
    project.write({"a.cql": f"RETURN 1;\r\n\r\n   {FAULTY}"})
    assert project.run("check") == (0, "", "")
    assert len(project.findings("--no-baseline")) == 2
    project.write({"a.cql": FAULTY * 2, "c.cql": FAULTY})
    assert project.findings() == [("a.cql", 2, "undefined-variable"), ("c.cql", 1, "undefined-variable")]
    project.run("check", "--write-baseline", "a.cql")
    assert project.findings(keys=["path"]) == [("c.cql",)]


@pytest.mark.parametrize("content", ["", "[]", '{"format_version": 2}', "<<<<<<< HEAD"])
def test_a_file_that_is_no_baseline_is_named_and_kept(project, content):
    project.write({"a.cql": FAULTY, "known.json": content})
    status, _, err = project.run("check", "--baseline", "known.json", "--write-baseline")
    assert status == 2 and "known.json" in err and Path("known.json").read_text() == content


def test_target_shows_what_breaks_in_the_other_version(project):
    project.write({"a.cql": "MATCH (a), (b) SET a = b;\nCYPHER 5 MATCH (a), (b) SET a = b;\nLET a = 1 RETURN a"})
    for words, lines in ([], []), (["--target", "25"], [1]), (["--target", "5"], [3]):
        rows = project.findings("--preset", "application", *words, keys=["line", "severity"])
        assert [line for line, severity in rows if severity == "error"] == lines
