"""The hooks, installed by the real pre-commit from a git repository of this project."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.outside import ROOT, needs_languages, unavailable

HOSTS = {
    "q.cypher": "{};\n",
    "q.py": 'session.run("{}")\n',
    "q.md": "```cypher\n{}\n```\n",
    "q.adoc": "[source,cypher]\n----\n{}\n----\n",
    "q.ipynb": '{{"cells": [{{"cell_type": "code", "source": "%%cypher\\n{}"}}]}}',
    "q.ts": "session.run(`{}`)\n",
    "Q.java": 'interface Q {{ @Query("{}") long count(); }}\n',
}


@needs_languages
def test_a_bad_commit_is_stopped_and_a_good_one_passes(tmp_path):
    if not shutil.which("git"):
        unavailable("git is not installed")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"PRE_COMMIT_HOME": str(tmp_path / "cache"), "GIT_CONFIG_GLOBAL": os.devnull}

    def run(folder, *words, check=True):
        done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def commit(folder, check=True):
        run(folder, "git", "add", ".")
        return run(folder, "git", "-c", "user.name=T", "-c", "user.email=t@example.org", "commit", "-mx", check=check)

    hooks, team = tmp_path / "hooks", tmp_path / "team"
    shutil.copytree(ROOT / "cypherguard", hooks / "cypherguard", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, hooks)
    run(hooks, "git", "init")
    commit(hooks)
    revision = run(hooks, "git", "rev-parse", "HEAD").stdout.strip()

    def write(folder, query):
        (team / folder).mkdir(parents=True, exist_ok=True)
        for name, host in HOSTS.items():
            (team / folder / name).write_text(host.format(query))

    # A repository with old faults adopts the hooks that `init` shows.
    write("old", "MATCH (m:Movie) SET x.seen = true")
    run(team, "git", "init")
    command = Path(sys.executable).with_name("cypherguard")
    entry = "repos:" + run(team, command, "init").stdout.partition("repos:")[2]
    entry = re.sub(r"repo: .*\n(\s*)rev: .*", rf"repo: {hooks.as_posix()}\n\1rev: '{revision}'", entry)
    (team / ".pre-commit-config.yaml").write_text(entry)
    run(team, command, "check", "--write-baseline")
    run(team, sys.executable, "-m", "pre_commit", "install", "--install-hooks")

    write("new", "MATCH (m:Movie) RETURN count(x)")
    stopped = commit(team, check=False)
    assert stopped.returncode == 1
    assert set(re.findall(r"(\S+):\d+:\d+: error", stopped.stderr)) == {f"new/{name}" for name in HOSTS}

    write("new", "MATCH (m:Movie) RETURN count(m)")
    assert commit(team).stderr.count("Passed") == len(HOSTS)
    assert run(team, "git", "rev-list", "--count", "HEAD").stdout == "1\n"
