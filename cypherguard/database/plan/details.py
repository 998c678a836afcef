"""Read the `Details` text of an operator. It is the server's output and not Cypher; what is not understood is None."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from cypherguard.analysis import catalog
from cypherguard.policy import Scope

Direction = Literal["out", "in", "both"]

OPPOSITE: dict[Direction, Direction] = {"out": "in", "in": "out", "both": "both"}

_TENANT = f"${Scope.parameter}"
_QUOTED = r"`(?:[^`]|``)*`"
_NAME = rf"(?:{_QUOTED}|\w+)"
_HOP = re.compile(
    rf"\((?P<start>{_NAME})?\)(?P<left><)?-"
    rf"(?:\[(?P<variable>{_NAME})?(?::(?P<types>{_NAME}(?:\|{_NAME})*))?(?:\([^()]*\))?"
    r"(?P<star>\*(?P<lower>\d+)?(?P<dots>\.\.)?(?P<upper>\d+)?)?\])?"
    rf"-(?P<right>>)?\((?P<end>{_NAME})?\)"
)
_BOUNDS = re.compile(r"\(\.\.\.\)\{(\d+), *(\d*)\*?\}")
_SEEK = re.compile(rf"({_NAME}):({_NAME})\(({_NAME}(?:, {_NAME})*)\).*? WHERE (.*)", re.DOTALL)
_NEXT_SEEK = re.compile(rf", (?=(?:UNIQUE|\w+ INDEX) {_NAME}:)")
_SCAN = re.compile(rf"({_NAME})(?::({_NAME})(?:&!?{_NAME})*)?")
_INDEX_SCAN = re.compile(rf"INDEX ({_NAME}):({_NAME})\(")
_READ = re.compile(rf"(?<![\w$.`])({_NAME})\.({_NAME})(?![\w(])")
_NESTING = re.compile(rf"{_QUOTED}|[(\[{{]|[)\]}}]|\bCASE\b|\bEND\b| AND |, ")
_LABEL_TEST = re.compile(rf"(?:NOT )?{_NAME}(?::{_NAME})+|isRepeat\w+\({_NAME}\)")
_UNIQUENESS = re.compile(rf"NOT ({_NAME}) (?:=|IN) ({_NAME})")
_KEY = re.compile(rf"(?:cache\[)?({_NAME})(\.{_NAME})?\]?(?: AS {_NAME})?")
_ALIAS = re.compile(rf" AS ({_NAME})")
_COUNT = re.compile(rf"(\d+)|\$({_NAME})")


class Hop(NamedTuple):
    """A relationship pattern. No `types` means any; `upper` is None where the length has no bound."""

    start: str
    end: str
    variable: str
    types: tuple[str, ...]
    direction: Direction
    lower: int = 1
    upper: int | None = 1


class Seek(NamedTuple):
    """A look-up in an index of `name`, a label or a type. It `is_exact` if it compares all `keys` for equality."""

    variable: str
    name: str
    keys: frozenset[str]
    is_exact: bool
    reads: frozenset[str]  # the other variables whose properties give the values


class Key(NamedTuple):
    """A grouping key: a `variable` as a whole or one of its properties, or else None."""

    variable: str | None
    is_whole: bool = False


class Test(NamedTuple):
    """One of the conditions of a Filter, and the properties that it reads, by variable."""

    text: str
    reads: Mapping[str, frozenset[str]]


@lru_cache(maxsize=4096)
def hop(details: str) -> Hop | None:
    if not (found := _HOP.search(details)):
        return None
    lower = int(found["lower"] or 1)
    upper = found["upper"] if found["dots"] else found["lower"] if found["star"] else "1"
    return Hop(
        start=_unquoted(found["start"] or ""),
        end=_unquoted(found["end"] or ""),
        variable=_unquoted(found["variable"] or ""),
        types=tuple(sorted(map(_unquoted, re.findall(_NAME, found["types"] or "")))),
        direction="in" if found["left"] else "out" if found["right"] else "both",
        lower=lower,
        upper=int(upper) if upper and int(upper) < 2**31 - 1 else None,
    )


def repeat_bounds(details: str) -> tuple[int, int | None] | None:
    found = _BOUNDS.search(details)
    return (int(found[1]), int(found[2]) if found[2] else None) if found else None


def row_count(details: str, numbers: Mapping[str, float]) -> float | None:
    """The number of rows in a Limit, a Skip or a Top: a sum of literals and parameters."""
    total = 0.0
    for term in details.rpartition(" LIMIT ")[2].split(" + "):
        found = _COUNT.fullmatch(term)
        if not found or (found[2] and _unquoted(found[2]) not in numbers):
            return None
        total += numbers[_unquoted(found[2])] if found[2] else int(found[1])
    return total


def is_structural(details: str, elements: Collection[str]) -> bool:
    """Whether a Filter only tests labels, and that `elements` differ. The planner has counts for those."""
    for test in details.split(" AND "):
        pair = _UNIQUENESS.fullmatch(test)
        if not (_LABEL_TEST.fullmatch(test) or (pair and all(_unquoted(name) in elements for name in pair.groups()))):
            return False
    return True


def scope_tests(details: str) -> tuple[int, bool]:
    """How many of a Filter's tests keep a node in scope, and whether the others only test labels and identity."""
    tests = details.split(" AND ")
    others = [test for test in tests if _TENANT not in test]
    return len(tests) - len(others), all(_LABEL_TEST.fullmatch(test) or _UNIQUENESS.fullmatch(test) for test in others)


def sought(details: str) -> Seek | None:
    if not (found := _SEEK.search(details)):
        return None
    parts = tests(found[4].partition(", cache")[0])
    tested = [each.text for each in parts if not each.text.endswith(" IS NOT NULL")]
    keys = [key for key in re.findall(_NAME, found[3]) if any(text.startswith(f"{key} ") for text in tested)]
    is_exact = all(text.startswith(tuple(f"{key} {sign} " for key in keys for sign in ("=", "IN"))) for text in tested)
    reads = frozenset(name for each in parts for name in each.reads)
    return Seek(_unquoted(found[1]), _unquoted(found[2]), frozenset(map(_unquoted, keys)), is_exact, reads)


def seeks(details: str) -> list[str]:
    """The details of each look-up in an operator that does several."""
    return _NEXT_SEEK.split(details)


def scanned(details: str) -> tuple[str, str] | None:
    """The variable of a scan of nodes, and one label that they all have or else an empty name."""
    found = _SCAN.fullmatch(details) or _INDEX_SCAN.search(details)
    return (_unquoted(found[1]), _unquoted(found[2] or "")) if found else None


@lru_cache(maxsize=1024)
def tests(details: str) -> tuple[Test, ...]:
    return tuple(Test(text, _reads(text)) for text in _split(details, " AND "))


def _split(details: str, separator: str) -> list[str]:
    texts, start, depth = [], 0, 0
    for mark in _NESTING.finditer(details):
        depth += (mark[0] in ("(", "[", "{", "CASE")) - (mark[0] in (")", "]", "}", "END"))
        if mark[0] == separator and not depth:
            texts.append(details[start : mark.start()])
            start = mark.end()
    return [*texts, details[start:]]


def is_anonymous(name: str) -> bool:
    return name.startswith("anon_") and name[5:].isdigit()


def _reads(text: str) -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for variable, key in _READ.findall(text):
        found[_unquoted(variable)] = found.get(_unquoted(variable), frozenset()) | {_unquoted(key)}
    return found


def grouping_keys(details: str) -> list[Key]:
    """What an aggregation or a Distinct groups by."""
    keys = []
    for item in _split(details, ", "):
        function = catalog.function(item.partition("(")[0], 25) if "(" in item else None
        if found := _KEY.fullmatch(item):
            keys.append(Key(_unquoted(found[1]), is_whole=not found[2]))
        elif not (function and function.aggregating):
            keys.append(Key(None))
    return keys


def aliases(details: str) -> list[str]:
    """The names that an operator gives to values."""
    return [_unquoted(name) for name in _ALIAS.findall(details)]


def without_quoted_names(details: str) -> str:
    """A column without an alias is named by its expression's text, which must not pass for the expression."""
    return re.sub(_QUOTED, lambda name: name[0][1:-1] if name[0][1:-1].isidentifier() else "``", details)


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith("`") else name
