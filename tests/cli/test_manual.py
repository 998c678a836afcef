"""The terminal sessions in docs/cli.md are real."""

import os
import subprocess
import sys

import pytest

from cypherguard.lint.checker import check_text
from cypherguard.lint.settings import Settings
from tests.docs import fences
from tests.outside import ROOT


@pytest.mark.parametrize("session", [text for _, text in fences("docs/cli.md", "console")])
def test_sessions(session):
    command, _, expected = session.removeprefix("$ ").partition("\n")
    environment = {**os.environ, "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(command, shell=True, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (expected, "")


def test_the_suppressions_work():
    page = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    assert check_text("cli.md", page, Settings()) == []
    assert len(check_text("cli.md", page.replace("cypherguard: ignore", ""), Settings())) == 2
