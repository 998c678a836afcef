"""String tests that cannot match as they are written."""

from __future__ import annotations

from cypherguard.analysis.constants import NOT_CONSTANT
from cypherguard.analysis.predicates import TEXT_OPERATORS, Test
from cypherguard.rules.base import Context
from cypherguard.rules.logic.shared import function_name, options_of, replacing, said, value_if
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_string

_PLAIN_OPERATORS = {(True, True): "CONTAINS", (False, True): "STARTS WITH", (True, False): "ENDS WITH"}


def _has_capital(value: object) -> bool:
    return isinstance(value, str) and value != value.lower()


def _has_small_letter(value: object) -> bool:
    return isinstance(value, str) and value != value.upper()


_CASES = {
    **dict.fromkeys(["tolower", "lower"], (_has_capital, str.lower, "capital")),
    **dict.fromkeys(["toupper", "upper"], (_has_small_letter, str.upper, "small")),
}


def _has_percent(value: object) -> bool:
    """`50%` and `%20` are real text."""
    return isinstance(value, str) and (
        (value[:1] == "%" and value[1:2].isalpha()) or (value[-1:] == "%" and value[-2:-1].isalpha())
    )


def _has_wildcard(value: object) -> bool:
    if not isinstance(value, str):
        return False
    is_glob = len(value) > 2 and value[0] == value[-1] == "*" and value[1].isalnum()
    return _has_percent(value) or is_glob or value.startswith(("(?i)", ".*")) or value.endswith(".*")


def _is_half_anchored(value: object) -> bool:
    """As in `^The`, which means "starts with" in languages that search."""
    word = value.removeprefix("(?i)") if isinstance(value, str) else ""
    return word.startswith("^") != word.endswith("$") and word.strip("^$").replace(" ", "").isalnum()


def never_matches(test: Test, context: Context) -> bool:
    if test.operator not in ("=", "<>", "IN", *TEXT_OPERATORS):
        return False
    options = [
        each
        for each in options_of(test.value, test.operator)
        if isinstance(each, (n.StringLiteral, n.Parameter, n.Variable))
    ]
    return sum(_in_other_case(test, option, context) or _as_pattern(test, option, context) for option in options) > 0


def _in_other_case(test: Test, option: n.Expression, context: Context) -> bool:
    changed = context.stored.source(test.subject)
    if isinstance(changed, n.FunctionCall) and function_name(changed) == "trim" and changed.arguments:
        changed = changed.arguments[0]
    if not (case := _CASES.get(function_name(changed))) or test.operator == "=~":
        return False
    if (text := value_if(option, case[0], context)) is NOT_CONSTANT:
        return False
    fix = replacing(option, quote_string(case[1](text))) if type(option) is n.StringLiteral else None
    message = f"{said(changed, context)} has no {case[2]} letters, and {said(option, context)} does."
    context.report(
        option, "always-true" if test.operator == "<>" else "never-true", message, "Give both sides the same case.", fix
    )
    return True


def _as_pattern(test: Test, option: n.Expression, context: Context) -> bool:
    is_regex = test.operator == "=~"
    if is_regex and value_if(option, _is_half_anchored, context) is not NOT_CONSTANT:
        message = "=~ must match the whole string, so this matches only the word by itself."
        context.report(option, "string-pattern", message, "Write STARTS WITH or ENDS WITH, or add .* at the open end.")
        return True
    if (text := value_if(option, _has_percent if is_regex else _has_wildcard, context)) is NOT_CONSTANT:
        return False
    if not _has_percent(text):
        message = (
            f"{test.operator} compares plain text, "
            f"so the wildcards or flags in {said(option, context)} match only themselves."
        )
        context.report(option, "string-pattern", message, "Leave them out, or write a regular expression with =~.")
        return True
    word, wanted = text.strip("%"), _PLAIN_OPERATORS[text[0] == "%", text[-1] == "%"]
    is_mendable = type(option) is n.StringLiteral and "%" not in word and test.operator in (wanted, "CONTAINS")
    fix = replacing(option, quote_string(word)) if is_mendable else None
    context.report(
        option,
        "string-pattern",
        "% is no wildcard in Cypher: it matches only a per cent sign.",
        f"Write {wanted}, without the %.",
        fix,
    )
    return True
