"""Run a server that refuses to be root, also when the tests are."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

_NOBODY = 65534
_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
AS_USER = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if _IS_ROOT else {}


@contextlib.contextmanager
def home(prefix):
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as folder:
        hand_over(Path(folder))
        yield Path(folder)


def hand_over(folder):
    for path in (folder, *folder.rglob("*")) if _IS_ROOT else ():
        shutil.chown(path, _NOBODY, _NOBODY)


@contextlib.contextmanager
def serving(command, folder, is_ready, stop_signal, env=None):
    """Run `command` for the length of the block, which starts once `is_ready()`."""
    log = folder / "console.log"
    with log.open("wb") as sink:
        process = subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, **AS_USER
        )
    try:
        deadline = time.monotonic() + 300
        while not is_ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-3000:]}")
            time.sleep(0.2)
        yield
    finally:
        process.send_signal(stop_signal)
        process.wait()
