"""`cypherguard check`"""

from __future__ import annotations

import argparse
import os
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from cypherguard.cli.checking import find_jobs, report_failures
from cypherguard.cli.options import add_config_options, resolver
from cypherguard.errors import UsageError
from cypherguard.lint.baseline import Baseline
from cypherguard.lint.files import STDIN, Failure
from cypherguard.lint.finding import Finding
from cypherguard.lint.reporters import text
from cypherguard.lint.runner import Job, Outcome, run_jobs
from cypherguard.lint.settings import PRESET_RULES
from cypherguard.lint.terminal import printable, wants_colour

_PRESET_ADVICE = """\
The default preset, `agent`, passes only bounded reads. For migrations and application code, run
`cypherguard init`, pass `--preset application` or put `preset = "application"` in cypherguard.toml.

"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files or folders, or - for standard input (default: .)")
    add_config_options(parser)
    add("--target", type=int, choices=[5, 25], help="read every query as this version of Cypher, to see what breaks")
    add("--select", type=_words, action="extend", metavar="CODES", help="report only these rules or codes")
    add("--ignore", type=_words, action="extend", metavar="CODES", help="do not report these rules or codes")
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff, also the fixes that change a result")
    add("--diff", action="store_true", help="print the fixes as a diff, and write nothing")
    add("--statistics", action="store_true", help="print how often each code was found")
    add("--format", choices=["text", "concise", "json", "sarif", "github"], default="text", help="default: text")
    add("--explain", action="store_true", help="also check each plan, on the database that NEO4J_URI names")
    add("--baseline", type=Path, metavar="FILE", help="the file of accepted findings, in place of the config's")
    add("--no-baseline", dest="baseline", action="store_const", const=False, help="report accepted findings too")
    add("--write-baseline", action="store_true", help="accept the findings of this run, so that only new ones fail")
    add("--stdin-filename", metavar="PATH", help="the path whose language and settings standard input has")


def _words(value: str) -> list[str]:
    if not (words := value.replace(",", " ").split()):
        raise argparse.ArgumentTypeError("expected rules or codes, separated by commas")
    return words


def run(args: argparse.Namespace) -> int:
    if args.statistics and args.format in ("sarif", "github"):
        raise UsageError(f"--statistics cannot be printed as {args.format}")
    if args.diff and (args.statistics or args.format not in ("text", "concise")):
        raise UsageError("--diff prints a diff, so it goes with neither --statistics nor that --format")
    if args.write_baseline and (args.diff or args.select or args.ignore or args.statistics or args.format != "text"):
        raise UsageError("--write-baseline records every finding and prints none, so give it no flag that does either")
    failures: list[Failure] = []
    jobs = _jobs(args, failures)
    baselines = _baselines(args, jobs)
    if args.explain:
        from cypherguard.lint.planning import database_planner

        with database_planner() as planner:
            outcomes = run_jobs(jobs, planner)
    else:
        outcomes = run_jobs(jobs)
    failures += [outcome.failure for outcome in outcomes if outcome.failure]
    if args.write_baseline:
        _write_baselines(baselines, jobs, outcomes)
        return 2 if report_failures(failures, outcomes) else 0
    total = sum(len(outcome.findings) for outcome in outcomes)
    pairs = zip(jobs, outcomes, strict=True)
    outcomes = [_without_known(baselines.get(job.settings.baseline), job, outcome) for job, outcome in pairs]
    findings = [finding for outcome in outcomes for finding in outcome.findings]
    if args.diff:
        _print_diffs(jobs, outcomes)
    else:
        _print_report(args, jobs, outcomes, findings, failures)
    has_failed = report_failures(failures, outcomes)
    _print_coverage(args, outcomes, total - len(findings))
    if has_failed:
        return 2
    refused = any(finding.diagnostic.severity == "error" for finding in findings)
    return int(refused or (args.diff and any(outcome.fixed for outcome in outcomes)))


def _jobs(args: argparse.Namespace, failures: list[Failure]) -> list[Job]:
    paths = args.paths or [STDIN if args.stdin_filename else "."]
    if args.fix and STDIN in paths and len(paths) > 1:
        raise UsageError("--fix prints the fixed text of standard input, so give - by itself")
    jobs = find_jobs(paths, resolver(args), failures, args.stdin_filename)
    if args.diff or args.fix:
        return [
            job._replace(fix="preview" if args.diff or job.path == STDIN else "write", unsafe=args.unsafe_fixes)
            for job in jobs
        ]
    return jobs


def _baselines(args: argparse.Namespace, jobs: Sequence[Job]) -> dict[Path | None, Baseline]:
    paths = {job.settings.baseline for job in jobs}
    if args.write_baseline and None in paths:
        raise UsageError(
            "--write-baseline needs `baseline` in the config, which `cypherguard init` sets, or --baseline"
        )
    return {path: Baseline.load(path) for path in paths if path}


def _write_baselines(
    baselines: Mapping[Path | None, Baseline], jobs: Sequence[Job], outcomes: Sequence[Outcome]
) -> None:
    counts: Counter[Path | None] = Counter()
    for job, outcome in zip(jobs, outcomes, strict=True):
        if not outcome.failure:
            baselines[job.settings.baseline].record(job.name, outcome.findings)
            counts[job.settings.baseline] += len(outcome.findings)
    for path, baseline in baselines.items():
        baseline.save()
        print(printable(f"Recorded {text.counted(counts[path], 'finding')} in {os.path.relpath(baseline.path)}."))


def _without_known(baseline: Baseline | None, job: Job, outcome: Outcome) -> Outcome:
    return outcome._replace(findings=baseline.new_findings(job.name, outcome.findings)) if baseline else outcome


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
    remarks = out if args.format == "text" else sys.stderr
    is_for_people = args.format not in ("json", "sarif")
    if is_for_people and any(
        job.settings.policy_is_default and finding.diagnostic.rule in PRESET_RULES
        for job, outcome in zip(jobs, outcomes, strict=True)
        for finding in outcome.findings
    ):
        remarks.write(_PRESET_ADVICE)
    out.write(_formatted(args, jobs, findings, failures, wants_colour(out)))
    out.flush()
    if is_for_people:
        remarks.write(text.summary(findings, sum(outcome.fixed for outcome in outcomes), args.unsafe_fixes))


def _print_coverage(args: argparse.Namespace, outcomes: Sequence[Outcome], accepted: int) -> None:
    """On a terminal, say how much was checked. In a pipe or a hook, a clean run stays silent."""
    prints_findings = args.format == "text" and not any(outcome.change for outcome in outcomes)
    out = sys.stdout if prints_findings and sys.stdout.isatty() else sys.stderr
    if out.isatty():
        statuses = [query.status for outcome in outcomes for query in outcome.queries]
        if accepted:
            print(f"The baseline accepts {text.counted(accepted, 'finding')}.", file=out)
        print(text.coverage(statuses) + " `cypherguard queries` says why." * ("skipped" in statuses), file=out)


def _formatted(
    args: argparse.Namespace,
    jobs: Sequence[Job],
    findings: Sequence[Finding],
    failures: Sequence[Failure],
    colour: bool,
) -> str:
    if args.format in ("text", "concise"):
        show = text.full if args.format == "text" else text.concise
        return text.statistics(findings) if args.statistics else "".join(show(found, colour) for found in findings)
    from cypherguard.lint.reporters import structured

    if args.statistics:
        return structured.dump([{"code": code, "rule": rule, "count": n} for n, rule, code in text.tally(findings)])
    if args.format == "sarif":
        return structured.as_sarif(findings, failures, [rule for job in jobs for rule in job.settings.rules])
    return structured.as_json(findings) if args.format == "json" else structured.as_github(findings)
