"""Pieces of Cypher in which names are quoted, values are parameters and bounds are whole numbers."""

from __future__ import annotations

import sys
from collections.abc import Collection
from itertools import product
from typing import Any

from cypherguard.schema.errors import name_at
from cypherguard.schema.models import storable
from cypherguard.syntax import quote_name
from cypherguard.tools.errors import ToolError
from cypherguard.tools.filters import COMPARISONS, Filter

_OPERATORS = {**COMPARISONS, "contains": "CONTAINS", "starts_with": "STARTS WITH"}


def quoted(name: str) -> str:
    return quote_name(name_at("name", name))


def any_name(names: str | Collection[str] | None) -> str:
    """`:A|B`, for the labels or types that an element may have. None allows any."""
    if names is None:
        return ""
    if not isinstance(names, str) and not names:
        raise ToolError("no label or relationship type is available for this")
    return ":" + "|".join(map(quoted, [names] if isinstance(names, str) else sorted(names)))


def bound(value: Any, parameters: dict[str, Any]) -> str:
    """Add `value` to `parameters`, and return the text that refers to it."""
    name = next(name for at in range(len(parameters), 2 * len(parameters) + 1) if (name := f"p{at}") not in parameters)
    parameters[name] = storable(value)
    return f"${name}"


def whole(name: str, value: int, least: int = 0) -> int:
    """A number that is written into the text: Cypher takes no parameter as a path's bound, and plans a LIMIT by it."""
    if type(value) is not int or value < least:
        raise ToolError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return value


def condition(variable: str, test: Filter, parameters: dict[str, Any]) -> str:
    return f"{variable}.{quoted(test.property)} {_OPERATORS[test.operator]} {bound(test.value, parameters)}"


def caseless_condition(variable: str, test: Filter, parameters: dict[str, Any], *, only_text: bool) -> str:
    """A test of text that ignores letter case. A number counts as its digits, and a list as any of its items."""
    subject = f"{variable}.{quoted(test.property)}"
    operator, negation = ("=", "NOT ") if test.operator == "neq" else (_OPERATORS[test.operator], "")
    # toLower() of anything but a string would fail the whole query.
    holds = f"toLower(toStringOrNull(item)) {operator} toLower({bound(test.value, parameters)})"
    exact = f"{negation}any(item IN [] + {subject} WHERE {holds})"
    if test.operator not in ("eq", "starts_with"):
        return exact
    # No index serves toLower(). One does serve the four ways to write the first two letters, all numbers and all lists.
    seeks = [f"{subject} STARTS WITH {bound(start, parameters)}" for start in _starts(test.value)]
    if not only_text:
        seeks += [f"{subject} >= {bound(-sys.float_info.max, parameters)}", f"{subject} >= {bound([], parameters)}"]
    return f"({' OR '.join(seeks)}) AND {exact}"


def _starts(text: str) -> list[str]:
    cases = [("", ""), ("", "")]
    for at, letter in enumerate(text[:2]):
        lower, upper = letter.lower(), letter.upper()
        # Some letters have more than two forms (σ, ς, Σ), or change length with their case (ß, İ).
        if len(lower + upper) != 2 or letter not in (lower, upper) or upper.lower() != lower or upper == "Σ":
            break
        cases[at] = lower, upper
    return ["".join(letters) for letters in product(*cases)]
