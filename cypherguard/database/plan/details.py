"""Read the `Details` text of an operator. It is the server's output and not Cypher; what is not understood is None."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from cypherguard.policy import Scope

Direction = Literal["out", "in", "both"]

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
_SEEK = re.compile(rf"({_NAME}):({_NAME})\(.*?\) WHERE (.*)", re.DOTALL)
_SCAN = re.compile(rf"({_NAME}):({_NAME})(?:&!{_NAME})*")
_LABEL_TEST = re.compile(rf"(?:NOT )?{_NAME}(?::{_NAME})+|isRepeat\w+\({_NAME}\)")
_UNIQUENESS = re.compile(rf"NOT ({_NAME}) (?:=|IN) ({_NAME})")
_CONDITION = re.compile(
    rf"(?:cache\w*\[)?(?:(?P<owner>{_NAME})\.)?(?P<key>{_NAME})\]? (?P<operator>=|IN|[<>]=?|STARTS WITH) (?P<given>\$)?"
)
_BARE = re.compile(rf"({_NAME})(?: AS {_NAME})?")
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


class Anchor(NamedTuple):
    """Nodes that are picked by label and by comparing one property. `per_row` if each row brings its own value."""

    variable: str
    label: str
    key: str
    operators: tuple[str, ...] = ("=",)
    per_row: bool = False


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


def sought(details: str) -> Anchor | None:
    """What an index seek looks up."""
    seek = _SEEK.search(details)
    return _anchor(seek[1], seek[2], seek[3], owner=None) if seek else None


def filtered(scan_details: str, filter_details: str) -> Anchor | None:
    """What a Filter picks from a label scan."""
    scan = _SCAN.fullmatch(scan_details)
    anchor = _anchor(scan[1], scan[2], filter_details, owner=scan[1]) if scan else None
    return anchor if anchor and not anchor.per_row else None


def _anchor(variable: str, label: str, tests: str, owner: str | None) -> Anchor | None:
    found = [each for each in map(_CONDITION.match, tests.split(" AND ")) if each and each["owner"] == owner]
    found = [each for each in found if _TENANT not in each.string] or found  # any other test picks fewer nodes
    if not found:
        return None
    first = min(found, key=lambda each: each["operator"] not in ("=", "IN"))
    operators = sorted({each["operator"].replace("IN", "=") for each in found if each["key"] == first["key"]})
    if not first["given"] and operators != ["="]:
        return None
    return Anchor(_unquoted(variable), _unquoted(label), _unquoted(first["key"]), tuple(operators), not first["given"])


def grouping_variables(details: str) -> list[str]:
    """The variables that an aggregation groups by as they are."""
    return [_unquoted(found[1]) for item in details.split(", ") if (found := _BARE.fullmatch(item))]


def without_quoted_names(details: str) -> str:
    """A column without an alias is named by its expression's text, which must not pass for the expression."""
    return re.sub(_QUOTED, lambda name: name[0][1:-1] if name[0][1:-1].isidentifier() else "``", details)


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith("`") else name
