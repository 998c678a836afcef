"""What `check`, `queries` and `init` share: which files to read, and how to report those that cannot be read."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from cypherguard.lint.files import STDIN, Failure, find_files
from cypherguard.lint.formats import SUFFIXES
from cypherguard.lint.reporters.text import counted
from cypherguard.lint.runner import Job, Outcome
from cypherguard.lint.settings import Resolver
from cypherguard.lint.snippet import NEEDS_LANGUAGES
from cypherguard.lint.terminal import printable


def find_jobs(
    paths: Sequence[str], configs: Resolver, failures: list[Failure], stdin_name: str | None = None
) -> list[Job]:
    found, named = list(find_files(paths, SUFFIXES, failures)), set(paths)
    jobs = []
    for path in found:
        place = stdin_name if path == STDIN else path
        if path == STDIN or not configs.excludes(path):
            jobs.append(Job(path, place or "<stdin>", configs.settings(place), is_named=path in named))
    if not jobs and not failures:
        configs.settings()  # a broken config or schema is still an error
        reason = "the config excludes every file" if found else "no files to check"
        print(f"cypherguard: warning: {reason}", file=sys.stderr)
    configs.check_flags()
    return jobs


def report_failures(failures: Sequence[Failure], outcomes: Sequence[Outcome]) -> bool:
    """Name what could not be checked. True if that fails the run."""
    sys.stdout.flush()
    if unread := sum(query.reason == NEEDS_LANGUAGES for outcome in outcomes for query in outcome.queries):
        print(f"cypherguard: warning: skipped {counted(unread, 'file')}. {NEEDS_LANGUAGES}", file=sys.stderr)
    for path, reason in failures:
        print(printable(f"cypherguard: {path}: {reason}"), file=sys.stderr)
    return bool(failures)
