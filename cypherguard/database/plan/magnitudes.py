"""How large a value may be, without knowing the value."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

CEILING = 1e30

# What the planner assumes of a list that it knows nothing about.
_USUAL_LENGTH = 10
_USUAL_NUMBER = 100


class Magnitude(NamedTuple):
    """`bytes` is roughly the size as JSON. A `number` that is not `exact` only gives the order of size."""

    bytes: float = 8
    number: float = _USUAL_NUMBER
    exact: bool = False
    length: float | None = None
    item: Magnitude | None = None
    entries: tuple[tuple[str, Magnitude], ...] = ()
    is_text: bool = False

    @property
    def size(self) -> float:
        """The number of items, if this is a list."""
        return _USUAL_LENGTH if self.length is None else self.length

    @property
    def element(self) -> Magnitude:
        return self.item or UNKNOWN


UNKNOWN = Magnitude()
ENTITY = Magnitude(bytes=120)  # a node or a relationship: the id and the keys alone take most of this


def number(value: float, exact: bool = True) -> Magnitude:
    return UNKNOWN if value != value else Magnitude(number=max(-CEILING, min(value, CEILING)), exact=exact)


def text(value: str) -> Magnitude:
    """A string, which `toInteger` may turn into its number."""
    try:
        return number(float(value))._replace(bytes=len(value), is_text=True)
    except ValueError:
        return Magnitude(bytes=len(value), is_text=True)


def list_of(length: float, item: Magnitude) -> Magnitude:
    length = max(0, min(length, CEILING))
    return Magnitude(bytes=min(length * max(item.bytes, 1), CEILING), length=length, item=item)


def map_of(entries: Mapping[str, Magnitude]) -> Magnitude:
    return Magnitude(bytes=sum(len(key) + each.bytes for key, each in entries.items()), entries=tuple(entries.items()))


def largest(options: Iterable[Magnitude]) -> Magnitude:
    """One magnitude that covers all of `options`."""
    distinct = list(dict.fromkeys(options))
    if len(distinct) < 2:
        return distinct[0] if distinct else UNKNOWN
    lists = [each for each in distinct if each.length is not None]
    entries: dict[str, list[Magnitude]] = {}
    for key, value in (entry for each in distinct for entry in each.entries):
        entries.setdefault(key, []).append(value)
    return Magnitude(
        bytes=max(each.bytes for each in distinct),
        number=max((each.number for each in distinct), key=abs),
        length=max(each.size for each in lists) if lists else None,
        item=largest(each.element for each in lists) if lists else None,
        entries=tuple((key, largest(values)) for key, values in entries.items()),
        is_text=any(each.is_text for each in distinct),
    )


def of_parameter(value: object, numbers: bool) -> Magnitude:
    """Without `numbers`, values of one shape have one magnitude, so they share a cached verdict."""
    if isinstance(value, str):
        return text(value if numbers else "")._replace(bytes=max(1 << len(value).bit_length(), 32) // 2)
    if isinstance(value, int | float):
        return number(value) if numbers else UNKNOWN
    if isinstance(value, Mapping):
        return map_of({str(key): of_parameter(item, numbers) for key, item in value.items()})
    if isinstance(value, list | tuple):
        if not numbers and set(map(type, value)) <= {int, float}:  # an embedding
            return list_of(len(value), UNKNOWN)
        return list_of(len(value), largest(of_parameter(item, numbers) for item in value))
    if isinstance(value, bytes | bytearray):
        return Magnitude(bytes=len(value))
    if hasattr(value, "tolist"):  # the driver takes NumPy's and pandas' arrays and numbers
        return of_parameter(value.tolist(), numbers)
    return UNKNOWN


def range_of(start: Magnitude, end: Magnitude, step: Magnitude) -> Magnitude:
    if start.exact and end.exact and step.exact:
        length = (end.number - start.number) // step.number + 1 if step.number else 0
    else:
        length = max(abs(end.number - start.number) / (abs(step.number) if step.exact and step.number else 1), 10)
    return list_of(length, number(max(start.number, end.number, key=abs), exact=False))


def sliced(whole: Magnitude, lower: Magnitude | None, upper: Magnitude | None) -> Magnitude:
    def place(bound: Magnitude | None, otherwise: float) -> float:
        if bound is None or not bound.exact:
            return otherwise
        return max(whole.size + bound.number, 0) if bound.number < 0 else min(bound.number, whole.size)

    return list_of(place(upper, whole.size) - place(lower, 0), whole.element)


def combined(left: Magnitude, operator: str, right: Magnitude) -> Magnitude:
    """The result of an arithmetic operator, which also joins lists and strings."""
    if operator in ("+", "||") and (left.length is not None or right.length is not None):
        parts = [each if each.length is not None else list_of(1, each) for each in (left, right)]
        return list_of(sum(part.size for part in parts), largest(part.element for part in parts))
    a, b, exact = left.number, right.number, left.exact and right.exact
    match operator:
        case "+" | "||":
            if left.is_text or right.is_text or operator == "||":
                return number(a + b, exact)._replace(bytes=min(left.bytes + right.bytes, CEILING), is_text=True)
            return number(a + b, exact)
        case "-":
            return number(a - b, exact)
        case "*":
            return number(a * b, exact)
        case "/":
            return number(a / b, exact and a % b == 0) if b and right.exact else number(a, exact=False)
        case "%":
            return number(math.fmod(a, b)) if b and exact else number(min(abs(a), abs(b)), exact=False)
    return number(power(abs(a), b), exact and a >= 0)


def power(base: float, exponent: float) -> float:
    try:
        return min(math.pow(base, exponent), CEILING)
    except (OverflowError, ValueError):
        return CEILING
