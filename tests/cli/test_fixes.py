"""`--fix` changes the fault and nothing else."""

import os
import subprocess
from pathlib import Path

import pytest

FIX = ("check", "--fix", "--unsafe-fixes")


@pytest.mark.parametrize(
    ("name", "before"),
    [
        ("a.cql", "\ufeff// é\r\nMATCH (n)\r\nRETURN n LIMIT 500;\r\nRETURN 1;\nMATCH (n) RETURN n LIMIT 500"),
        ("a.md", "Text\r\n\r\n> ```cypher\r\n> MATCH (n)\r\n> RETURN n LIMIT 500\r\n> ```\r\n"),
        ("a.py", "é = 1; tx.run('MATCH (n {a: \\'é\\'})\\n' r'RETURN n LIMIT 500')\r\n"),
    ],
)
def test_line_ends_bom_and_host_text_stay(project, name, before):
    project.write({name: before})
    status, out, _ = project.run(*FIX)
    assert Path(name).read_bytes() == before.replace("500", "100").encode()
    assert status == 0 and out.startswith(f"Fixed {before.count('500')} finding")


@pytest.mark.parametrize(
    "before",
    ["MATCH (n) RETURN n; // all\n", 'tx.run("MATCH (n) "\n       "RETURN n")', "```cypher\nMATCH (n) RETURN n\n```"],
)
def test_an_insertion_lands_inside_the_query(project, before):
    name = {"M": "a.cql", "t": "a.py", "`": "a.md"}[before[0]]
    project.write({name: before})
    assert project.run(*FIX).status == 0
    assert Path(name).read_text() == before.replace("RETURN n", "RETURN n LIMIT 100")


def test_unsafe_ignored_and_suppressed_fixes_are_left(project):
    project.write({"a.cql": "MATCH (n) RETURN n", "b.cql": "MATCH (n) RETURN n // cypherguard: ignore[limit]"})
    assert "--fix --unsafe-fixes" in project.run("check", "--fix").out
    project.run(*FIX, "--ignore", "missing-limit")
    project.run(*FIX, "b.cql")
    assert "LIMIT" not in Path("a.cql").read_text() + Path("b.cql").read_text()


def test_links_and_permissions_stay(project):
    project.write({"real.txt": "MATCH (n) RETURN n"})
    os.chmod("real.txt", 0o750)
    os.symlink("real.txt", "a.cql")
    project.run(*FIX)
    assert os.path.islink("a.cql") and Path("real.txt").read_text().endswith("LIMIT 100")
    assert os.stat("real.txt").st_mode & 0o777 == 0o750


def test_the_owner_stays(project):
    project.write({"a.cql": "MATCH (n) RETURN n"})
    try:
        os.chown("a.cql", 1234, 5678)
    except PermissionError:
        pytest.skip("only root can give a file away")
    assert project.run(*FIX).status == 0
    assert (os.stat("a.cql").st_uid, os.stat("a.cql").st_gid) == (1234, 5678)


def test_a_failed_write_loses_nothing(project, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    project.write({"a.cql": "MATCH (n) RETURN n"})
    monkeypatch.setattr(os, "fsync", full)
    status, out, err = project.run(*FIX)
    assert (status, err) == (2, "cypherguard: a.cql: No space left on device\n") and "missing-limit" in out
    assert Path("a.cql").read_text() == "MATCH (n) RETURN n" and sorted(os.listdir()) == ["a.cql", "schema.json"]


def test_diff_writes_nothing_and_applies_as_a_patch(project):
    before = "\ufeffMATCH (n) RETURN n LIMIT 500;\r\n// é\r\nMATCH (n) RETURN n LIMIT 500"
    project.write({"a.cql": before})
    status, out, _ = project.run("check", "--diff", "--unsafe-fixes")
    assert status == 1 and Path("a.cql").read_bytes() == before.encode()
    subprocess.run(["git", "apply", "-p0"], input=out.encode(), check=True, capture_output=True)
    assert Path("a.cql").read_bytes() == before.replace("500", "100").encode()


def test_fixing_standard_input_is_a_filter(project):
    status, out, err = project.run(*FIX, "-", stdin="MATCH (n) RETURN n;\r\nCREATE ()")
    assert (status, out) == (1, "MATCH (n) RETURN n LIMIT 100;\r\nCREATE ()") and "<stdin>:2:1:" in err
