"""Findings for programs: JSON, SARIF 2.1.0 and GitHub's workflow commands. All of it is safe on a terminal."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cypherguard import __version__
from cypherguard.diagnostics import Diagnostic
from cypherguard.diagnostics.codes import BUILT_IN
from cypherguard.lint.files import Failure
from cypherguard.lint.finding import Finding
from cypherguard.lint.manual import Page, find_page, text_of
from cypherguard.lint.terminal import printable


def as_json(findings: Sequence[Finding]) -> str:
    return dump([_object(finding) for finding in findings])


def dump(data: object) -> str:
    return json.dumps(data, indent=2) + "\n"


def _object(finding: Finding) -> dict[str, Any]:
    diagnostic = finding.diagnostic
    return {
        "path": finding.path,
        "line": diagnostic.span.line,
        "column": diagnostic.span.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "rule": diagnostic.rule,
        "code": diagnostic.code,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "hint": diagnostic.hint,
        "fix": diagnostic.fix and ("safe" if diagnostic.fix.safe else "unsafe"),
    }


def as_sarif(findings: Sequence[Finding], failures: Sequence[Failure], own_rules: Collection[Page] = ()) -> str:
    owners = {finding.diagnostic.code: finding.diagnostic.rule for finding in findings}
    codes = sorted(owners)
    rules = [_rule(code, owners[code], own_rules) for code in codes]
    notifications = [
        {"level": "error", "message": _message(reason), "locations": [_location(path)]} for path, reason in failures
    ]
    run = {
        "tool": {"driver": {"name": "cypherguard", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": [_result(finding, codes.index(finding.diagnostic.code)) for finding in findings],
    }
    return dump({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _rule(code: str, rule: str, own_rules: Collection[Page]) -> dict[str, Any]:
    try:
        page = find_page(code if code in BUILT_IN else rule, own_rules)
    except ValueError:
        return {"id": code}
    return {
        "id": code,
        "shortDescription": {"text": _literal(page.codes.get(code, code))},
        "help": dict.fromkeys(("text", "markdown"), _literal(text_of(page) or code)),
        "properties": {"tags": [page.name]},
    }


def _result(finding: Finding, rule_index: int) -> dict[str, Any]:
    diagnostic = finding.diagnostic
    region = {
        "startLine": diagnostic.span.line,
        "startColumn": diagnostic.span.column,
        "endLine": finding.end_line,
        "endColumn": finding.end_column,
    }
    return {
        "ruleId": diagnostic.code,
        "ruleIndex": rule_index,
        "level": diagnostic.severity,
        "message": _message(_sentence(diagnostic)),
        "locations": [_location(finding.path, region=region)],
    }


def _message(text: str) -> dict[str, str]:
    # In a SARIF message, `[text](target)` is a link.
    return {"text": _literal(text).replace("](", "] (")}


def _literal(text: str) -> str:
    """SARIF reads `{0}` as a placeholder in every message string, and a doubled brace as a brace."""
    return text.replace("{", "{{").replace("}", "}}")


def _location(name: str, **more: object) -> dict[str, Any]:
    path = Path(name)
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **more}}


def as_github(findings: Sequence[Finding]) -> str:
    return "".join(_annotation(finding) for finding in findings)


def _annotation(finding: Finding) -> str:
    diagnostic, span = finding.diagnostic, finding.diagnostic.span
    place = f"file={_property(finding.path)},line={span.line},endLine={finding.end_line}"
    if finding.end_line == span.line:  # GitHub takes columns only within one line
        place += f",col={span.column},endColumn={finding.end_column}"
    message = _data(f"{finding.path}:{span.line}:{span.column}: {_sentence(diagnostic)}")
    return f"::{diagnostic.severity} title=cypherguard ({diagnostic.code}),{place}::{message}\n"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def _sentence(diagnostic: Diagnostic) -> str:
    return f"{diagnostic.message} {diagnostic.hint}" if diagnostic.hint else diagnostic.message
