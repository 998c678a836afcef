"""Decide what to report of one statement, which may be a template, a fragment or no Cypher at all."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from cypherguard.diagnostics import Diagnostic
from cypherguard.gate import Report, validate
from cypherguard.lint.outline import FINAL, clause_words, code_start, first_word, is_bare_pattern, masked
from cypherguard.lint.script import Statement
from cypherguard.lint.settings import Settings
from cypherguard.lint.snippet import Certainty, Snippet
from cypherguard.lint.templates import Check, check_template

Status = Literal["checked", "template", "skipped"]
# Gives the findings of the plan rule for a statement that is known in full.
Planner = Callable[[Statement, Settings], Sequence[Diagnostic]]

_PLACEHOLDER = re.compile(r"\{\w*\}|%(?:\(\w+\))?[sd]")
_DOUBLED_BRACE = re.compile(r"(\{\{|\}\})|\{\w*\}")
_FUNCTION_NAME = re.compile(r"[\w.]*")
_EMPTY_LINE = re.compile(r"\n[ \t]*\r?\n|\r[ \t]*\r")
_STARTS_A_QUERY = frozenset({"MATCH", "CREATE", "MERGE", "UNWIND", "CALL", "LOAD", "SHOW", "DROP"})
_GOES_ON = frozenset({"UNION", "NEXT", "ORDER", "SKIP", "OFFSET", "LIMIT", "WHEN", "ELSE"})
# A query that binds its own variables opens with a label, a type, a parameter or a call.
_OPENS_A_QUERY = re.compile(
    r"MATCH\s*(?:\w+\s*=\s*\w*\s*)?\(\s*\w*\s*(?:[:{]|\)\s*(?:RETURN|WHERE|DETACH|DELETE|SET|WITH)\b)"
    r"|UNWIND\s+(?:[$\[]|range)|LOAD\b|CALL\s+\w",
    re.IGNORECASE,
)
_FRAGMENT = "It is a fragment of a query."


class Verdict(NamedTuple):
    """`text` is what the gate saw. The findings have their spans in the statement."""

    status: Status
    reason: str
    text: str
    diagnostics: Sequence[Diagnostic] = ()


def static_report(text: str, settings: Settings, parameters: Mapping[str, Any] | None) -> Report:
    """The one place where a file's queries meet the gate."""
    return validate(text, settings.schema, settings.policy, parameters, rules=settings.rules)


def judge(snippet: Snippet, statement: Statement, settings: Settings, planner: Planner | None = None) -> Verdict:
    text = statement.text
    if snippet.skipped or snippet.certainty == "fragment":
        return Verdict("skipped", snippet.skipped or _FRAGMENT, "" if snippet.skipped else text)
    if snippet.layout == "examples" and is_bare_pattern(text):
        return Verdict("skipped", "It is a pattern, not a query.", text)
    verdict = _checked(snippet, statement, settings)
    if snippet.certainty != "certain" and verdict.status != "skipped":
        verdict = _doubted(verdict, snippet.certainty, settings)
    found = [each for each in verdict.diagnostics if _applies(each, text, settings)]
    if snippet.is_for_neo4j_4:
        found = [each._replace(severity="warning") if each.rule in ("syntax", "semantic") else each for each in found]
    if planner and verdict.status == "checked":
        found += planner(statement, settings)
    return verdict._replace(diagnostics=found)


def _checked(snippet: Snippet, statement: Statement, settings: Settings) -> Verdict:
    def check(text: str) -> Sequence[Diagnostic]:
        return static_report(text, settings, statement.parameters or None).diagnostics

    text, holes = statement.text, snippet.holes_in(statement.start, statement.end)
    verdict = _filled(text, holes, check)
    if snippet.certainty == "certain" or not (placeholders := _placeholders(text, holes, verdict)):
        return verdict
    if "{{" in text and not holes:
        text = _DOUBLED_BRACE.sub(lambda found: f"{found[1][0]} " if found[1] else found[0], text)
    return _filled(text, sorted([*holes, *placeholders]), check)


def _placeholders(text: str, holes: Sequence[tuple[int, int]], verdict: Verdict) -> list[tuple[int, int]]:
    """What another file may fill in with `format()` or `replace()`, if the text makes no sense as it stands."""
    found = [
        each
        for each in _PLACEHOLDER.finditer(text)
        if not any(start < each.end() and each.start() < end for start, end in holes)
    ]
    if verdict.status != "skipped" and not _has(verdict.diagnostics, "syntax"):
        # `RETURN n {PAGE}` parses, as a map projection.
        undefined = {each.span.start for each in verdict.diagnostics if each.code == "undefined-variable"}
        found = [each for each in found if each.start() + 1 in undefined and each[0].isupper()]
    return [each.span() for each in found]


def _filled(text: str, holes: Sequence[tuple[int, int]], check: Check) -> Verdict:
    if not holes:
        return Verdict("checked", "Its whole text is known.", text, check(text))
    if sum(end - start for start, end in holes) == len(text) - code_start(text):
        return Verdict("skipped", "Its text is not in this file.", text)
    filled = check_template(text, holes, check)
    if filled.diagnostics is None:
        return Verdict("skipped", "No filling of its holes was found with which it parses.", text)
    reason = "One hole was filled." if len(holes) == 1 else f"{len(holes)} holes were filled."
    return Verdict("template", reason, filled.text, filled.diagnostics)


def _doubted(verdict: Verdict, certainty: Certainty, settings: Settings) -> Verdict:
    """The verdict on a string that may not be a whole query. Faults that more text would mend make it a fragment."""
    text, found, is_named = verdict.text, verdict.diagnostics, certainty == "named"
    if _has(found, "syntax") or _has(found, "semantic"):
        words, opening = clause_words(masked(text)), first_word(text)
        if opening.upper() == "RETURN" or certainty == "sought":
            return Verdict("skipped", _FRAGMENT, text)
        if fault := next((each for each in found if each.rule == "syntax"), None):
            if not _is_spelt_out(text, words, fault) or not (is_named or opening.isupper()):
                return Verdict("skipped", "It does not parse, and nothing shows that it is run as it stands.", text)
            if not is_named and fault.code != "removed-syntax":
                found = [fault._replace(severity="warning", fix=None)]
        elif (_has(found, "clause-order") and _is_unfinished(text, settings)) or (
            _has(found, "undefined-variable") and not _OPENS_A_QUERY.match(text, code_start(text))
        ):
            return Verdict("skipped", _FRAGMENT, text)
    # Another file may add to the string, and an added LIMIT would be in its way.
    kept = [each._replace(fix=None) if each.fix and not each.fix.safe else each for each in found]
    return verdict._replace(diagnostics=kept)


def _is_spelt_out(text: str, words: Sequence[str], fault: Diagnostic) -> bool:
    """Whether a text that does not parse has the first and last clause of a query, and did not just stop early."""
    if fault.code == "removed-syntax":
        return True
    if fault.code == "unclosed-bracket":
        return text[fault.span.start] != "{" and words[-1:] == ["RETURN"]
    return not fault.code.startswith(("unclosed", "unexpected-end")) and len(words) > 1 and words[-1] in FINAL


def _is_unfinished(text: str, settings: Settings) -> bool:
    """Whether a RETURN at the end would put its clauses in order."""
    return not _has(static_report(f"{text}\nRETURN 1", settings, None).diagnostics, "clause-order")


def _has(found: Sequence[Diagnostic], word: str) -> bool:
    return any(word in (each.rule, each.code) and each.severity == "error" for each in found)


def _applies(found: Diagnostic, text: str, settings: Settings) -> bool:
    if found.code in ("unknown-function", "unknown-procedure", "function-not-allowed") and settings.foreign_functions:
        return function_name(text[found.span.start : found.span.end]).lower() not in settings.foreign_functions
    # A file shows only some of the values; whoever runs the query supplies the rest.
    return found.code != "missing-parameter"


def function_name(call: str) -> str:
    found = _FUNCTION_NAME.match(call)
    return found[0] if found else ""


def examples_in(statement: Statement, settings: Settings) -> Iterator[Statement]:
    """A statement of a manual, cut at the empty lines that part one example from the next."""
    text = statement.text
    breaks = list(_EMPTY_LINE.finditer(text))
    if breaks:
        found = static_report(text, settings, statement.parameters or None).diagnostics
        breaks = breaks if _has(found, "syntax") or _has(found, "semantic") else []
    outline = masked(text) if breaks else ""
    start = 0
    for gap, next_gap in zip(breaks, [*breaks[1:], None], strict=False):
        before, after = outline[start : gap.start()], outline[gap.end() : next_gap.start() if next_gap else None]
        if outline[gap.start()] != "'" and before.strip() and after.strip() and _starts_afresh(before, after):
            yield Statement(text[start : gap.start()].rstrip(), statement.start + start, statement.parameters)
            start = gap.end()
    yield Statement(text[start:], statement.start + start, statement.parameters)


def _starts_afresh(before: str, after: str) -> bool:
    if is_bare_pattern(before):
        return True
    if before.count("{") > before.count("}") or before.rstrip().endswith(","):
        return False
    last, opening = "".join(clause_words(before)[-1:]), first_word(after).upper()
    if last == "RETURN" and not before.rstrip().endswith("}"):
        return opening not in _GOES_ON
    is_lone_call = clause_words(before) == ["CALL"] and "YIELD" not in before.upper()
    return (last in FINAL or is_lone_call) and (opening in _STARTS_A_QUERY or is_bare_pattern(after))
