"""Strings that the profile shows are not stored, and what is stored in their place."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cypherguard.analysis.predicates import Test
from cypherguard.analysis.spelling import near_values, words_of
from cypherguard.analysis.stored import Column, StoredData
from cypherguard.diagnostics import Findings
from cypherguard.rules.base import Context
from cypherguard.rules.logic.shared import function_name, options_of, replacing, value_if
from cypherguard.schema.profile import PropertyProfile
from cypherguard.schema.rendering import shown_value
from cypherguard.syntax import nodes as n
from cypherguard.syntax import quote_string, shown

_MATCHES: dict[str, Callable[[str, str], bool]] = {
    **dict.fromkeys(["=", "<>", "IN"], str.__eq__),
    "CONTAINS": str.__contains__,
    "STARTS WITH": str.startswith,
    "ENDS WITH": str.endswith,
    "=~": str.__eq__,
}
_PHRASES = {
    "CONTAINS": "that contains",
    "STARTS WITH": "that starts with",
    "ENDS WITH": "that ends with",
    "=~": "that matches",
}
_STEPS_PER_VALUE = 200
_MOST_LISTED = 12


class Search(NamedTuple):
    """A string that a query looks for. `syntax` is its literal, or the parameter or variable that holds it."""

    syntax: n.Node
    column: Column
    operator: str
    text: str
    ignores_case: bool = False

    def finds(self, value: object) -> bool:
        if not isinstance(value, str):
            return False
        matches = _MATCHES[self.operator]
        return matches(value.lower(), self.text.lower()) if self.ignores_case else matches(value, self.text)

    def absence(self) -> str:
        key, phrase = shown(self.column.key), _PHRASES.get(self.operator)
        wanted = f"a {key} {phrase}" if phrase else f"the {key}"
        return f"No {shown(self.column.owner)} has {wanted} {shown_value(self.text)}."


class _Lacks(NamedTuple):
    """Whether a value, or an item of it, is a string that a profile lacks."""

    profile: PropertyProfile

    def __call__(self, value: object) -> bool:
        items = value[:_MOST_LISTED] if isinstance(value, list | tuple) else (value,)
        return any(isinstance(item, str) and item not in self.profile.values for item in items)


def _without_case(node: n.Node) -> n.Node:
    is_folded = isinstance(node, n.FunctionCall) and function_name(node) in ("tolower", "toupper", "lower", "upper")
    return node.arguments[0] if is_folded else node  # type: ignore[attr-defined]


def searches(test: Test, stored: StoredData, read: Callable[[n.Node], object]) -> Iterator[Search]:
    """`read` gives the value of a constant. A regular expression counts only if it is a plain word."""
    subject = _without_case(test.subject)
    if test.operator not in _MATCHES or (column := stored.column(subject)) is None:
        return
    for option in options_of(test.value, test.operator)[:_MOST_LISTED]:
        value = read(syntax := _without_case(option))
        for text in value[:_MOST_LISTED] if isinstance(value, list | tuple) and test.operator == "IN" else (value,):
            if isinstance(text, str) and text:
                word = text.removeprefix("(?i)") if test.operator == "=~" else text
                if test.operator != "=~" or word.replace(" ", "").isalnum():
                    yield Search(syntax, column, test.operator, word, word != text or subject is not test.subject)


def absent(test: Test, context: Context) -> bool:
    stored = context.stored
    profile = stored.profile and stored.values(_without_case(test.subject))
    if not (profile and profile.has_all_values):
        return False
    before = len(context.found)
    for search in searches(test, stored, lambda option: value_if(option, _Lacks(profile), context)):
        if any(map(search.finds, profile.values)) or not context.budget.affords(_STEPS_PER_VALUE * len(profile.values)):
            continue
        texts = [value for value in profile.values if isinstance(value, str)]
        if report_near_miss(search, texts, context) or _is_elsewhere(search, stored.beside(search.column), context):
            continue
        if profile.is_category and search.operator in ("=", "<>", "IN") and texts:
            context.report(search.syntax, "unknown-value", search.absence(), f"There {listed(texts)}.")
    return len(context.found) > before


def listed(values: Sequence[object]) -> str:
    """What follows "There"."""
    *others, last = map(shown_value, values[:_MOST_LISTED])
    if len(values) > _MOST_LISTED:
        return f"are {', '.join(others)}, {last} and more"
    return f"are {', '.join(others)} and {last}" if others else f"is {last}"


def report_near_miss(search: Search, values: Sequence[str], findings: Findings) -> bool:
    """`search` is known to find nothing. Reports the stored values that it may have meant, if there are any."""
    word, hint, right = search.text, "", None
    if search.operator in ("=", "<>", "IN"):
        near = near_values(word, values)
        right = near[0] if len(near) == 1 and not search.ignores_case else None
    elif search.operator == "=~":
        near = [value for value in values if word.lower() in value.lower()][:3]
        hint = " =~ must match the whole string: put .* at both ends, and (?i) first to ignore case."
        right = f"(?i).*{word}.*"
    else:
        near = [value for value in values if _MATCHES[search.operator](value.lower(), word.lower())][:3]
        hint = " Case matters: apply toLower() to both sides." if near else ""
        near = near or (near_values(word, values) if words_of(word) else [])
    if near:
        is_literal = type(search.syntax) is n.StringLiteral
        fix = replacing(search.syntax, quote_string(right)) if right and is_literal else None
        findings.report(search.syntax, "near-miss", search.absence(), f"There {listed(near)}.{hint}", fix)
    return bool(near)


def _is_elsewhere(search: Search, profiles: Mapping[str, PropertyProfile], context: Context) -> bool:
    keys = (
        [key for key, profile in profiles.items() if search.text in profile.values]
        if search.operator in ("=", "IN")
        else []
    )
    if keys:
        context.report(search.syntax, "near-miss", search.absence(), f"It is a value of {shown(keys[0])}.")
    return bool(keys)


def respelt(target: n.Node, value: n.Expression, context: Context) -> None:
    """A write may bring in a new value, but seldom means a second spelling of an old one."""
    profile, column = context.stored.values(target), context.stored.column(target)
    if (
        profile
        and column
        and profile.is_category
        and isinstance(text := value_if(value, _Lacks(profile), context), str)
    ):
        same = [
            each
            for each in profile.values
            if isinstance(each, str) and "".join(words_of(each)) == "".join(words_of(text))
        ]
        report_near_miss(Search(value, column, "=", text), same, context)
