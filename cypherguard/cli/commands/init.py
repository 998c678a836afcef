"""`cypherguard init`"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from cypherguard.analysis.catalog.lifecycle import replacement
from cypherguard.cli.checking import report_failures
from cypherguard.errors import UsageError
from cypherguard.lint.files import Failure, find_files
from cypherguard.lint.formats import FORMATS, SUFFIXES, format_of
from cypherguard.lint.reporters.text import counted, coverage
from cypherguard.lint.runner import Job, Outcome, run_jobs
from cypherguard.lint.settings import PRESET_RULES, Settings
from cypherguard.lint.terminal import printable
from cypherguard.lint.verdict import function_name
from cypherguard.policy.config import Config

_BASELINE = "cypherguard-baseline.json"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="FOLDER", help="the repository's root (default: .)")


def run(args: argparse.Namespace) -> int:
    root = Path(args.folder)
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder")
    if existing := Config.inside(root):
        raise UsageError(f"{existing.path} already holds a config; edit it, or remove it to start afresh")
    failures: list[Failure] = []
    paths = list(find_files([args.folder], SUFFIXES, failures))
    results = run_jobs([Job(path, path, Settings(), is_named=False) for path in paths])
    outcomes = {Path(os.path.relpath(path, root)): outcome for path, outcome in zip(paths, results, strict=True)}
    target = root / "cypherguard.toml"
    with target.open("x", encoding="utf-8", errors="replace") as file:
        file.write(_config(outcomes))
    print(coverage(query.status for outcome in results for query in outcome.queries))
    print(printable(f"Wrote {target}."))
    if left := sum(each.diagnostic.rule not in PRESET_RULES for outcome in results for each in outcome.findings):
        print(f"`cypherguard check` shows {counted(left, 'finding')}. To fail only on new ones, run:")
        print("\n  cypherguard check --write-baseline")
    print(f"\nTo check each commit, add this to .pre-commit-config.yaml:\n\n{_hook_entry(outcomes)}")
    report_failures([outcome.failure for outcome in results if outcome.failure], results)  # the config excludes them
    return 2 if report_failures(failures, []) else 0


def _config(outcomes: dict[Path, Outcome]) -> str:
    lines = [
        "# `agent` passes only bounded reads. `Policy.load()` and the commands that run queries use this level.",
        'preset = "agent"',
        f'baseline = "{_BASELINE}"',
        "# To check labels, types and properties, run `cypherguard schema pull` and name its file:",
        '# schema = "schema.json"',
    ]
    findings = [finding for outcome in outcomes.values() for finding in outcome.findings]
    calls = [each for each in findings if each.diagnostic.code in ("unknown-function", "unknown-procedure")]
    names = {function_name(each.excerpt[1]) for each in calls} - {""}
    # A name that Neo4j removed is a fault to mend, and no other engine's.
    if unknown := {name for name in names if not (replacement("function", name) or replacement("procedure", name))}:
        lines += "", "# Neo4j lacks these functions and procedures. List those that belong to another engine:"
        lines.append(f"# foreign_functions = [{', '.join(map(_string, sorted(unknown)))}]")
    if unreadable := {path: outcome.failure.reason for path, outcome in outcomes.items() if outcome.failure}:
        lines += "", "# These files could not be read.", "exclude = ["
        lines += [f"  {_string(_pattern(path.parts))},  # {printable(why)}" for path, why in unreadable.items()]
        lines.append("]")
    writers = [
        path for path, outcome in outcomes.items() if any(f.diagnostic.rule in PRESET_RULES for f in outcome.findings)
    ]
    if writers:
        patterns = sorted({_pattern(path.parts[:1]) + "/" * (len(path.parts) > 1) for path in writers})
        lines += "", "# The queries here write, call procedures or read without a limit.", "[[overrides]]"
        lines += "paths = [", *(f"  {_string(pattern)}," for pattern in patterns), "]", 'preset = "application"'
    return "\n".join(lines) + "\n"


def _pattern(parts: Sequence[str]) -> str:
    """The `.gitignore` pattern for just this path."""
    return "".join("/" + re.sub(r"[][*?\\]| \Z", r"\\\g<0>", part) for part in parts)


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _hook_entry(outcomes: dict[Path, Outcome]) -> str:
    used = {format_of(path.name) for path, outcome in outcomes.items() if outcome.queries}
    hooks: Iterable[str] = [each.hook for each in FORMATS if each in used or each is FORMATS[0]]
    address, revision = _origin()
    lines = ["repos:", f"  - repo: {_string(address)}", f"    rev: {_string(revision)}", "    hooks:"]
    return "\n".join([*lines, *(f"      - id: {hook}" for hook in hooks)])


def _origin() -> tuple[str, str]:
    """The repository and commit that this copy was installed from, or words to replace."""
    try:
        record = json.loads(metadata.distribution("cypherguard").read_text("direct_url.json") or "")
        if "vcs_info" in record:
            return record["url"], record["vcs_info"]["commit_id"]
        clone = url2pathname(urlsplit(record["url"]).path)
        head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=clone, capture_output=True, text=True, check=True)
        return clone, head.stdout.strip()
    except (ImportError, ValueError, LookupError, OSError, subprocess.SubprocessError):
        return "REPOSITORY", "REVISION"
