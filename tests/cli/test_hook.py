"""The hooks, installed by the real pre-commit from a git repository of this project."""

import os
import shutil
import subprocess
import sys

from tests.outside import ROOT, unavailable

CONFIG = """
repos:
  - repo: {repo}
    rev: {rev}
    hooks: [{{id: cypherguard}}, {{id: cypherguard-python}}, {{id: cypherguard-markdown}}]
"""
HOSTS = {"q.cypher": "{};\n", "q.py": 'session.run("{}")\n', "q.md": "```cypher\n{}\n```\n"}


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

    team.mkdir()
    shutil.copy(ROOT / "corpus/example/schema.json", team)
    (team / "cypherguard.toml").write_text('schema = "schema.json"')
    (team / ".pre-commit-config.yaml").write_text(CONFIG.format(repo=hooks.as_posix(), rev=revision))
    run(team, "git", "init")
    run(team, sys.executable, "-m", "pre_commit", "install", "--install-hooks")

    for name, host in HOSTS.items():
        (team / name).write_text(host.format("MATCH (m:Movies) RETURN count(m)"))
    stopped = commit(team, check=False)
    assert stopped.returncode == 1
    for place in ("q.cypher:1:10", "q.py:1:23", "q.md:2:10"):
        assert f"{place}: error[unknown-label]" in stopped.stderr

    for name, host in HOSTS.items():
        (team / name).write_text(host.format("MATCH (m:Movie) RETURN count(m)"))
    assert commit(team).stderr.count("Passed") == 3
    assert run(team, "git", "rev-list", "--count", "HEAD").stdout == "1\n"
