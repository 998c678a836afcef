"""However a command fails, it ends in one line."""

import signal
import subprocess
import sys
from importlib import import_module

import pytest

from cypherguard.cli.main import COMMANDS
from tests.outside import ROOT
from tests.servers.neo4j import free_port

COMMAND = [sys.executable, "-m", "cypherguard"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(project, command):
    assert import_module(f"cypherguard.cli.commands.{command.replace(' ', '_')}").run
    status, out, _ = project.run(*command.split(), "--help")
    assert status == 0 and out.startswith(f"usage: cypherguard {command}")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("chek", "invalid choice"),
        ("schema", "required"),
        ("check --fromat json", "--fromat"),
        ("check --select missing-limt", "Did you mean missing-limit?"),
        ("check --select=", "expected rules or codes"),
        ("check --schema gone.json", "gone.json: No such file"),
        ("check --schema a.cql", "a.cql: line 1"),
        ("check --config gone.toml", "gone.toml: No such file"),
        ("check --config typo.toml", "typo.toml: 'limt' is not a rule or a code. Did you mean limit?"),
        ("check --diff --format json", "--diff"),
        ("check --statistics --format sarif", "--statistics"),
        ("check --fix - a.cql", "by itself"),
        ("check --explain", "NEO4J_URI"),
        ("rule unknown-lable", "Did you mean unknown-label?"),
        ("schema infer a.cql", "create no label"),
    ],
)
def test_errors(project, words, message):
    project.write({"a.cql": "RETURN 1", "typo.toml": "ignore = ['limt']"})
    status, out, err = project.run(*words.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


def test_a_database_that_is_down(project, monkeypatch):
    project.write({"a.cql": "RETURN 1"})
    for name, value in {"URI": f"bolt://127.0.0.1:{free_port()}", "USERNAME": "neo4j", "PASSWORD": "x"}.items():
        monkeypatch.setenv(f"NEO4J_{name}", value)
    status, _, err = project.run("check", "--explain")
    assert status == 2 and err.count("\n") == 1 and "127.0.0.1" in err


def test_a_closed_pipe(project):
    project.write({"a.cql": "CREATE ()"})
    with subprocess.Popen([*COMMAND, "check"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 2)


def test_ctrl_c(project):
    def default_handler():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background inherits "ignore"

    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "check", "-"], preexec_fn=default_handler, **pipes) as process:
        process.stdin.write(b" " * 2_000_000)  # more than a pipe holds, so this returns once it is reading
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"cypherguard: interrupted\n", 130)


def test_checking_a_script_imports_nothing_heavy(project):
    project.write({"a.cql": "MATCH (m:Movie) RETURN count(m)"})
    code = "import sys; from cypherguard.cli.main import main; main(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, "check", "a.cql", "--schema=schema.json"], capture_output=True)
    loaded = set(done.stdout.decode().split())
    assert "cypherguard.gate" in loaded
    assert not loaded & {"neo4j", "pydantic", "hypothesis", "markdown_it", "pathspec", "multiprocessing"}


def test_rule_explains_a_code(project):
    assert "missing-limit" in project.run("rule").out and "missing-limit" in project.run("rule", "limit").out
    out = project.run("rule", "missing-limit").out
    assert out.startswith("missing-limit: ") and "`limit`" in out


def test_the_rules_page_is_current(project):
    page = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
    assert page == project.run("rule", "--markdown").out, "cypherguard rule --markdown > docs/rules.md"
