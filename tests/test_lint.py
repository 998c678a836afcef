"""The linters run as tests, so that they share the tests' environment and run beside them."""

import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.outside import ROOT


@pytest.mark.lint
@pytest.mark.slow
@pytest.mark.parametrize("command", ["ruff check .", "ruff format --check .", "mypy", "lint-imports"])
def test_the_linter_finds_nothing(command):
    program, *arguments = command.split()
    path = Path(sysconfig.get_path("scripts"), program)
    done = subprocess.run([path, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
