import io
import json
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from cypherguard.cli.main import main
from tests.outside import ROOT


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Project:
    """An empty working directory with the example schema, and the command run in it."""

    def __init__(self, capture, monkeypatch):
        self._capture, self._monkeypatch = capture, monkeypatch

    def write(self, files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    def run(self, *words, stdin=""):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = main(words)
        except SystemExit as leaving:
            status = leaving.code
        out, err = self._capture.readouterr()
        return Result(status, out.decode(), err.decode())

    def findings(self, *words, keys=("path", "line", "code")):
        rows = json.loads(self.run("check", "--format", "json", *words).out)
        return [tuple(row[key] for key in keys) for row in rows]


@pytest.fixture
def project(tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "corpus/example/schema.json", tmp_path)
    return Project(capsysbinary, monkeypatch)
