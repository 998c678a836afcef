"""Check many files: on every core when there are enough of them, with progress on a terminal."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from typing import Literal, NamedTuple

from cypherguard.errors import UsageError
from cypherguard.lint.checker import Query, check_file, fix_text
from cypherguard.lint.files import STDIN, Content, Failure, read_file, write_file
from cypherguard.lint.finding import Finding
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import NEEDS_LANGUAGES, MissingParser, UnreadableSource
from cypherguard.lint.verdict import Planner
from cypherguard.lint.workers import in_parallel, termination_as_interrupt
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
    is_named: bool = True  # on the command line, and not found in a folder


class Outcome(NamedTuple):
    """`change` is the text before and after the fixes, if there are any to make. Findings are those that they leave."""

    findings: Sequence[Finding] = ()
    failure: Failure | None = None
    fixed: int = 0
    change: tuple[Content, Content] | None = None
    queries: Sequence[Query] = ()


def run_job(job: Job, planner: Planner | None = None) -> Outcome:
    """Check one file. Nothing is written, so a worker can be stopped at any moment."""
    try:
        before = after = read_file(job.path)
    except (OSError, ValueError) as error:
        return Outcome(failure=Failure.of(job.name, error))
    fixed = 0
    try:
        if job.fix != "no":
            text, fixed = fix_text(job.name, before.text, job.settings, job.unsafe)
            after = Content(text, before.bom)
        diagnostics, queries = check_file(job.name, after.text, job.settings, planner)
    except UnreadableSource as error:
        if isinstance(error, MissingParser) and not job.is_named:
            return Outcome(queries=[Query(1, 1, "skipped", NEEDS_LANGUAGES, "")])
        return Outcome(failure=Failure.of(job.name, error), change=(before, before) if job.fix == "preview" else None)
    source = Source(after.text)
    findings = [Finding.of(job.name, source, diagnostic) for diagnostic in diagnostics]
    return Outcome(findings, None, fixed, (before, after) if fixed or job.fix == "preview" else None, queries)


def _written(job: Job, outcome: Outcome, planner: Planner | None) -> Outcome:
    """Write a job's fixes. If that fails, the findings are those of the file as it stands."""
    if job.fix != "write" or not outcome.change:
        return outcome
    before, after = outcome.change
    try:
        if read_file(job.path) != before:
            raise UsageError("it changed while it was being checked, so it was not fixed")
        write_file(job.path, after)
    except (OSError, ValueError) as error:
        return run_job(job._replace(fix="no"), planner)._replace(failure=Failure.of(job.name, error))
    return outcome._replace(change=None)


def run_jobs(jobs: Sequence[Job], planner: Planner | None = None) -> list[Outcome]:
    """The outcome of each job, in order. A planner holds a connection, so it stays in this process."""
    count = _workers(jobs) if planner is None else 1
    pending = in_parallel(run_job, jobs, count) if count > 1 else (run_job(job, planner) for job in jobs)
    outcomes: list[Outcome] = []
    due, shown = time.monotonic() + _PROGRESS_DELAY, ""
    try:
        with termination_as_interrupt(), closing(pending):
            for job, outcome in zip(jobs, pending, strict=True):
                outcomes.append(_written(job, outcome, planner))
                if time.monotonic() > due and sys.stderr.isatty():
                    due, shown = time.monotonic() + _PROGRESS_INTERVAL, f"Checked {len(outcomes)} of {len(jobs)} files"
                    print(f"\r{shown}", end="", file=sys.stderr, flush=True)
    finally:
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)
    return outcomes


def _workers(jobs: Sequence[Job]) -> int:
    if any(job.settings.rules for job in jobs):
        return 1  # a worker may be unable to import or unpickle a user's rule
    size = sum(os.path.getsize(job.path) for job in jobs if os.path.isfile(job.path))
    if size < _PARALLEL_BYTES or not all(job.path != STDIN and not job.path.startswith("/dev/") for job in jobs):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, len(jobs), 2 * size // _PARALLEL_BYTES, 61)  # 61 is the most that Windows takes
