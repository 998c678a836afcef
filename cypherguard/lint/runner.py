"""Check many files: on every core when there are enough of them, with progress on a terminal."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from cypherguard.lint.checker import Gate, check_text, fix_text, static_gate
from cypherguard.lint.files import STDIN, Content, Failure, read_file, write_file
from cypherguard.lint.finding import Finding
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import UnreadableSource
from cypherguard.syntax import Source

# Below this, starting workers and warming a parser in each costs more than it saves.
_PARALLEL_BYTES = 200_000
_PROGRESS_DELAY, _PROGRESS_INTERVAL = 0.5, 0.1


class Job(NamedTuple):
    """`name` is the path to report, which differs from `path` for standard input."""

    path: str
    name: str
    settings: Settings
    fix: Literal["no", "write", "preview"] = "no"
    unsafe: bool = False


class Outcome(NamedTuple):
    """With a preview, `change` is the text before and after the fixes. Findings are those that the fixes leave."""

    findings: Sequence[Finding] = ()
    failure: Failure | None = None
    fixed: int = 0
    change: tuple[Content, Content] | None = None


def run_job(job: Job, gate: Gate = static_gate) -> Outcome:
    try:
        before = after = read_file(job.path)
    except (OSError, ValueError) as error:
        return Outcome(failure=Failure.of(job.name, error))
    fixed, failure = 0, None
    try:
        if job.fix != "no":
            text, fixed = fix_text(job.name, before.text, job.settings, job.unsafe)
            after = Content(text, before.bom)
        if job.fix == "write" and fixed:
            failure = _write(job, before, after)
            after, fixed = (before, 0) if failure else (after, fixed)
        diagnostics = check_text(job.name, after.text, job.settings, gate)
    except UnreadableSource as error:
        return Outcome(failure=Failure.of(job.name, error), change=(before, before) if job.fix == "preview" else None)
    source = Source(after.text)
    findings = [Finding.of(job.name, source, diagnostic) for diagnostic in diagnostics]
    return Outcome(findings, failure, fixed, (before, after) if job.fix == "preview" else None)


def _write(job: Job, before: Content, after: Content) -> Failure | None:
    try:
        if read_file(job.path) != before:
            return Failure(job.name, "it changed while it was being checked, so it was not fixed")
        write_file(job.path, after)
    except (OSError, ValueError) as error:
        return Failure.of(job.name, error)
    return None


def run_jobs(jobs: Sequence[Job], gate: Gate = static_gate) -> list[Outcome]:
    """The outcome of each job, in order. A gate that holds a connection stays in this process."""
    workers = _workers(jobs) if gate is static_gate else 1
    pending = _in_parallel(jobs, workers) if workers > 1 else (run_job(job, gate) for job in jobs)
    outcomes: list[Outcome] = []
    due, shown = time.monotonic() + _PROGRESS_DELAY, ""
    try:
        for outcome in pending:
            outcomes.append(outcome)
            if time.monotonic() > due and sys.stderr.isatty():
                due, shown = time.monotonic() + _PROGRESS_INTERVAL, f"Checked {len(outcomes)} of {len(jobs)} files"
                print(f"\r{shown}", end="", file=sys.stderr, flush=True)
    finally:
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)
    return outcomes


def _workers(jobs: Sequence[Job]) -> int:
    size = sum(os.path.getsize(job.path) for job in jobs if os.path.isfile(job.path))
    if size < _PARALLEL_BYTES or not all(job.path != STDIN and not job.path.startswith("/dev/") for job in jobs):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, len(jobs), 2 * size // _PARALLEL_BYTES, 61)  # 61 is the most that Windows takes


def _in_parallel(jobs: Sequence[Job], workers: int) -> Iterator[Outcome]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # Ctrl-C reaches the workers too. They should end at once and in silence.
    pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL))
    try:
        yield from pool.map(run_job, jobs, chunksize=max(1, min(32, len(jobs) // (workers * 8))))
    except BrokenExecutor:
        raise OSError("a worker process was killed, perhaps for want of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)
