"""A parallel `--fix` that is stopped leaves no worker and no temporary file."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

BEFORE = "MATCH (n) RETURN n"
# The real command on two workers, with a disk that stalls in the first write.
STALLING = """
import os, signal, sys, time
from cypherguard.cli.main import main
from cypherguard.lint import runner

def stall(_):
    os.write(1, b".")
    for _ in range(600):  # a signal that comes just before a sleep is handled only after it
        time.sleep(0.1)

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
runner._PARALLEL_BYTES, os.sched_getaffinity, os.fsync = 1, lambda _: {0, 1}, stall
sys.exit(main(["check", "--fix", "--unsafe-fixes"]))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
)
def test_nothing_is_left_behind(project, send, number):
    project.write({f"{index}.cql": BEFORE for index in range(4)})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STALLING], start_new_session=True, **pipes) as process:
        try:
            assert process.stdout.read(1) == b"."
            send(process.pid, number)
            _, err = process.communicate(timeout=20)  # the pipes stay open while any worker lives
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert {path.read_text() for path in Path().glob("*.cql")} == {BEFORE}
    if number != signal.SIGKILL:
        assert (process.returncode, err) == (130, b"cypherguard: interrupted\n")
        assert not list(Path().glob(".cypherguard*"))
