"""Which files `check` reads, which findings it keeps, and how it ends."""

import json
import os
from pathlib import Path

import pytest

from cypherguard.lint import runner
from tests.outside import ROOT

CLEAN, UNBOUNDED, WRITE = "MATCH (n) RETURN n LIMIT 1", "MATCH (n) RETURN n", "CREATE (:Movie)"
FILES = ROOT / "corpus/files"


def paths(project, *words):
    return [Path(path).as_posix() for (path,) in project.findings(*words, keys=["path"])]


@pytest.mark.parametrize(("name", "expected"), json.loads((FILES / "expected.json").read_text()).items())
def test_scripts_as_people_save_them(project, name, expected):
    found = project.findings("--schema", "schema.json", str(FILES / name), keys=("line", "rule", "severity"))
    assert {row[:2] for row in found if row[2] == "error"} == {(row["line"], row["rule"]) for row in expected}


def test_clean_is_silent(project):
    project.write({"a.cypher": CLEAN})
    assert project.run("check") == (0, "", "")


def test_warnings_alone_pass(project):
    project.write({"a.py": 'session.run(f"MATCH (n:{label}) RETURN n LIMIT 5")'})
    status, out, _ = project.run("check")
    assert status == 0 and "warning[built-query]" in out


def test_walking_honours_every_gitignore(project):
    names = ["a.cypher", "b.CQL", "c.cyp", "d.txt", "out/e.cql", "x.gen.cql", "keep.gen.cql", "local.cql"]
    names += ["sub/f.cql", "sub/g.cql", "sub/y.gen.cql", "sub/z.gen.cql", "node_modules/h.cql", "env/i.cql"]
    project.write(dict.fromkeys(names, UNBOUNDED))
    project.write({".gitignore": "\ufeffout/\r\n*.gen.cql\r\n!keep.gen.cql\r\nbad\\\r\n", "env/pyvenv.cfg": ""})
    project.write({"sub/.gitignore": "/g.cql\n!z.gen.cql", ".git/info/exclude": "local.cql"})
    assert paths(project) == ["a.cypher", "b.CQL", "c.cyp", "keep.gen.cql", "sub/f.cql", "sub/z.gen.cql"]
    assert paths(project, "sub", "sub/f.cql") == ["sub/f.cql", "sub/z.gen.cql"]
    assert paths(project, "a.cypher", "--ignore", "schema", "c.cyp") == ["a.cypher", "c.cyp"]
    assert paths(project, "out", "d.txt", "x.gen.cql") == ["out/e.cql", "d.txt", "x.gen.cql"]


def test_unreadable_files_are_named_and_the_rest_checked(project):
    project.write({"a.cql": b"RETURN 1;\nRETURN '\xe9'", "b.cql": UNBOUNDED, "c.py": "def f(:\n tx.run('')"})
    status, out, err = project.run("check", ".", "gone.cql")
    assert status == 2 and "b.cql:1:" in out
    assert [line.split(": ")[1] for line in err.splitlines()] == ["a.cql", "c.py", "gone.cql"]
    assert "line 2 is not UTF-8" in err


def test_parameters_that_the_file_does_not_show_are_not_missing(project):
    query = "MATCH (n {a: $a}) RETURN n LIMIT $k"
    project.write({"a.cql": f":param k => 5\n{query}", "a.py": f"tx.run({query!r}, a=a, k=5)"})
    assert project.run("check") == (0, "", "")


def test_a_forgotten_semicolon_is_suggested(project):
    project.write({"a.cql": f"{CLEAN}\r\n\r\n// next\r\n{CLEAN}"})
    assert "end the one before with a semicolon" in project.run("check").out


def test_nothing_to_check_is_said(project):
    assert project.run("check") == (0, "", "cypherguard: warning: no files to check\n")


def test_standard_input(project):
    assert project.run("check", "-", "--preset=agent", stdin=UNBOUNDED).out.startswith("<stdin>:1:")
    page = f"# Title\n```cypher\n{UNBOUNDED}\n```"
    assert project.run("check", "--stdin-filename", "a.md", "--preset=agent", stdin=page).out.startswith("a.md:3:")


@pytest.mark.parametrize(
    ("words", "rules"),
    [
        ("", "read-only limit syntax"),
        ("--ignore limit", "read-only syntax"),
        ("--ignore missing-limit,read-only --ignore syntax", ""),
        ("--select limit", "limit syntax"),
        ("--select missing-limit --ignore limit", "limit syntax"),
        ("--select limit --ignore missing-limit", "syntax"),
        ("--preset application", "syntax"),
    ],
)
def test_selection(project, words, rules):
    project.write({"a.cql": f"{WRITE};\n{UNBOUNDED};\nRETURN )"})
    assert [rule for (rule,) in project.findings(*words.split(), keys=["rule"])] == rules.split()


def test_first_run_on_migrations_says_how_to_choose_the_preset(project):
    migration = "CREATE INDEX FOR (m:Movie) ON (m.title); MATCH (m:Movie) SET m.title = ''; CALL my.job();"
    project.write({"migrations/1.cypher": migration + "MATCH (m) RETURN m LIMIT 5000"})
    assert 'preset = "application"' in project.run("check").out
    project.write({"cypherguard.toml": 'preset = "agent"'})
    assert "preset" not in project.run("check").out
    project.write({"cypherguard.toml": 'preset = "application"'})
    assert project.run("check") == (0, "", "")


def test_application_still_checks_syntax_semantics_and_schema(project):
    project.write({"a.cql": "RETURN ); RETURN x; MATCH (m:Movei) SET m.title = 'x'"})
    found = project.findings("--preset", "application", "--schema", "schema.json", keys=["rule"])
    assert found == [("syntax",), ("semantic",), ("schema",)]


def test_each_file_has_its_nearest_config_and_its_overrides(project):
    config = """
        schema = "schema.json"
        exclude = ["vendor/"]
        [[overrides]]
        paths = ["seed/"]
        preset = "application"
        schema = false
    """
    project.write({"cypherguard.toml": config, "other/pyproject.toml": "[tool.cypherguard]\nignore = ['read-only']"})
    project.write({f"{folder}/a.cql": "CREATE (:Film)" for folder in ("app", "other", "seed", "vendor")})
    assert set(paths(project)) == {"app/a.cql"}
    assert project.run("check", "vendor/a.cql").status == 0
    assert set(paths(project, "--config", "cypherguard.toml")) == {"app/a.cql", "other/a.cql"}


def test_workers_give_the_same_answer(project, monkeypatch):
    project.write({f"{index}.cql": "\n" * index + "MATCH (m:Film) RETURN m" for index in range(12)})
    alone = project.run("check", "--schema", "schema.json")
    monkeypatch.setattr(runner, "_PARALLEL_BYTES", 1)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr(runner, "check_file", _in_a_worker(runner.check_file, os.getpid()))
    assert project.run("check", "--schema", "schema.json") == alone


def _in_a_worker(function, parent):
    def guarded(*arguments):
        assert os.getpid() != parent
        return function(*arguments)

    return guarded


def test_explain_adds_the_plan_rule(project, monkeypatch, neo4j_latest):
    neo4j_latest.reset()
    for name, value in neo4j_latest.environment.items():
        monkeypatch.setenv(name, value)
    script = ":param k => 1\nMATCH (a:Movie), (b:Person {name: $unset}) RETURN a, b LIMIT $k;\nRETURN 1"
    project.write({"a.cql": script, "b.cql": WRITE})
    project.write({"cypherguard.toml": "policy.strict_plan = true\nignore = ['disconnected-pattern']"})
    assert project.findings("a.cql") == []
    assert set(project.findings("--explain", "a.cql", keys=("line", "rule", "severity"))) >= {(2, "plan", "error")}
    assert project.run("check", "--explain", "--preset", "application", "b.cql").status == 0
    assert neo4j_latest.run("MATCH (n) RETURN count(n) AS nodes") == [{"nodes": 0}]
