"""`cypherguard check`"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from cypherguard.cli.options import add_config_options, resolver
from cypherguard.lint import files
from cypherguard.lint.files import STDIN, Failure
from cypherguard.lint.finding import Finding
from cypherguard.lint.reporters import text
from cypherguard.lint.runner import Job, Outcome, run_jobs
from cypherguard.lint.terminal import printable, wants_colour

_SUFFIXES = files.SCRIPT_SUFFIXES + files.MARKDOWN_SUFFIXES + files.PYTHON_SUFFIXES
_PRESET_ADVICE = """\
The default preset, `agent`, passes only bounded reads. For migrations and application code, pass
`--preset application` or put `preset = "application"` in cypherguard.toml.
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files or folders, or - for standard input (default: .)")
    add_config_options(parser)
    add("--select", type=_words, action="extend", metavar="CODES", help="report only these rules or codes")
    add("--ignore", type=_words, action="extend", metavar="CODES", help="do not report these rules or codes")
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff, also the fixes that change a result")
    add("--diff", action="store_true", help="print the fixes as a diff, and write nothing")
    add("--statistics", action="store_true", help="print how often each code was found")
    add("--format", choices=["text", "concise", "json", "sarif", "github"], default="text", help="default: text")
    add("--explain", action="store_true", help="also check each plan, on the database that NEO4J_URI names")
    add("--stdin-filename", metavar="PATH", help="the path whose language and settings standard input has")


def _words(value: str) -> list[str]:
    if not (words := value.replace(",", " ").split()):
        raise argparse.ArgumentTypeError("expected rules or codes, separated by commas")
    return words


def run(args: argparse.Namespace) -> int:
    if args.statistics and args.format in ("sarif", "github"):
        raise ValueError(f"--statistics cannot be printed as {args.format}")
    if args.diff and (args.statistics or args.format not in ("text", "concise")):
        raise ValueError("--diff prints a diff, so it goes with neither --statistics nor that --format")
    failures: list[Failure] = []
    jobs = _jobs(args, failures)
    if args.explain:
        from cypherguard.lint.planning import plan_gate

        with plan_gate() as gate:
            outcomes = run_jobs(jobs, gate)
    else:
        outcomes = run_jobs(jobs)
    failures += [outcome.failure for outcome in outcomes if outcome.failure]
    findings = [finding for outcome in outcomes for finding in outcome.findings]
    if args.diff:
        _print_diffs(jobs, outcomes)
    else:
        _print_report(args, jobs, outcomes, findings, failures)
    sys.stdout.flush()
    for path, reason in failures:
        print(printable(f"cypherguard: {path}: {reason}"), file=sys.stderr)
    if failures:
        return 2
    refused = any(finding.diagnostic.severity == "error" for finding in findings)
    return int(refused or (args.diff and any(outcome.fixed for outcome in outcomes)))


def _jobs(args: argparse.Namespace, failures: list[Failure]) -> list[Job]:
    paths = args.paths or [STDIN if args.stdin_filename else "."]
    if args.fix and STDIN in paths and len(paths) > 1:
        raise ValueError("--fix prints the fixed text of standard input, so give - by itself")
    configs = resolver(args)
    found = list(files.find_files(paths, _SUFFIXES, failures))
    jobs = []
    for path in found:
        place = args.stdin_filename if path == STDIN else path
        if path == STDIN or not configs.excludes(path):
            job = Job(path, place or "<stdin>", configs.settings(place), unsafe=args.unsafe_fixes)
            if args.diff or args.fix:
                job = job._replace(fix="preview" if args.diff or path == STDIN else "write")
            jobs.append(job)
    if not jobs and not failures:
        configs.settings()  # a broken config or schema is still an error
        reason = "the config excludes every file" if found else "no files to check"
        print(f"cypherguard: warning: {reason}", file=sys.stderr)
    return jobs


def _print_diffs(jobs: Sequence[Job], outcomes: Sequence[Outcome]) -> None:
    from cypherguard.lint.reporters.diff import diff

    for job, outcome in zip(jobs, outcomes, strict=True):
        if outcome.change:
            _write_exactly(diff(job.name, *outcome.change, wants_colour(sys.stdout)))
    fixed, left = sum(outcome.fixed for outcome in outcomes), sum(len(outcome.findings) for outcome in outcomes)
    if fixed or left:
        print(f"Would fix {text.counted(fixed, 'finding')} and leave {left}.", file=sys.stderr)


def _write_exactly(output: str) -> None:
    """Write a file's own bytes, whatever the console's encoding and line ends."""
    sys.stdout.flush()
    sys.stdout.buffer.write(output.encode(errors="backslashreplace"))


def _print_report(
    args: argparse.Namespace,
    jobs: Sequence[Job],
    outcomes: Sequence[Outcome],
    findings: Sequence[Finding],
    failures: Sequence[Failure],
) -> None:
    out = sys.stdout
    if outcomes and outcomes[0].change:  # --fix on standard input is a filter
        from cypherguard.lint.reporters.diff import without_controls

        fixed = outcomes[0].change[1]
        _write_exactly(without_controls(fixed.text) if out.isatty() else fixed.bom + fixed.text)
        out = sys.stderr
    out.write(_formatted(args, findings, failures, wants_colour(out)))
    if args.format in ("json", "sarif"):
        return
    closing = text.summary(findings, sum(outcome.fixed for outcome in outcomes), args.unsafe_fixes)
    if any(
        job.settings.policy_is_default and finding.diagnostic.rule in ("read-only", "procedure", "limit")
        for job, outcome in zip(jobs, outcomes, strict=True)
        for finding in outcome.findings
    ):
        closing += _PRESET_ADVICE
    out.flush()
    (out if args.format == "text" else sys.stderr).write(closing)


def _formatted(args: argparse.Namespace, findings: Sequence[Finding], failures: Sequence[Failure], colour: bool) -> str:
    if args.format in ("text", "concise"):
        show = text.full if args.format == "text" else text.concise
        return text.statistics(findings) if args.statistics else "".join(show(found, colour) for found in findings)
    from cypherguard.lint.reporters import structured

    if args.statistics:
        return structured.dump([{"code": code, "rule": rule, "count": n} for n, rule, code in text.tally(findings)])
    if args.format == "sarif":
        return structured.as_sarif(findings, failures)
    return structured.as_json(findings) if args.format == "json" else structured.as_github(findings)
