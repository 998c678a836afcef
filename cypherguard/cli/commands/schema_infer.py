"""`cypherguard schema infer`"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from cypherguard.analysis.budget import OverBudget
from cypherguard.errors import UsageError
from cypherguard.lint import files
from cypherguard.lint.checker import snippets_in, statements_in
from cypherguard.lint.inference import Inference
from cypherguard.lint.terminal import printable
from cypherguard.syntax import CypherSyntaxError, Source


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="SCRIPT", help="scripts or folders, or - for standard input")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="where to write it (default: print it)")


def run(args: argparse.Namespace) -> int:
    inference = Inference()
    failures: list[files.Failure] = []
    skipped = []
    for path in files.find_files(args.paths, files.SCRIPT_SUFFIXES, failures):
        try:
            skipped += _read(path, inference)
        except (OSError, ValueError) as error:
            failures.append(files.Failure.of(path, error))
    if failures:
        _report([f"cypherguard: {path}: {reason}" for path, reason in failures])
        return 2
    schema = inference.schema()
    _report([*skipped, *dict.fromkeys(inference.warnings)])
    if not schema.labels and not schema.relationship_types:
        raise UsageError("these scripts create no label and no relationship type")
    if args.output:
        args.output.write_bytes(schema.to_json().encode())
    else:
        sys.stdout.buffer.write(schema.to_json().encode())
    return 1 if skipped else 0


def _read(path: str, inference: Inference) -> list[str]:
    """Take in a file's statements, and return a line about each that had to be left out."""
    source = Source(files.read_file(path).text)
    skipped = []
    for snippet in snippets_in(path, source.text):
        for statement in statements_in(snippet):
            place = f"{path}:{source.span(*snippet.locate(statement.start, statement.end)).line}"
            try:
                inference.add(statement.text, statement.parameters, place)
            except (CypherSyntaxError, RecursionError, OverBudget) as error:
                skipped.append(f"{place}: this statement was left out: {error}")
    return skipped


def _report(lines: list[str]) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)
