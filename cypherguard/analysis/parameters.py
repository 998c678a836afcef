"""Parameters that record what is read of them, so that a verdict is cached under exactly that."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from copy import copy
from typing import Any, TypeVar

T = TypeVar("T", bound=Hashable)
Parameters = Mapping[str, Any]
Read = tuple[str, Callable[[Any], Hashable]]  # a name, and a function of its value, which may be `MISSING`

MISSING = object()

_SCALARS = (int, float, bool, type(None))
_LONGEST = 100


class Uncacheable(Exception):
    """A value was read that is too large, or of a kind that may change, to be part of a key."""


class RecordedParameters(Mapping[str, Any]):
    def __init__(self, given: Parameters) -> None:
        self.given = given
        self.reads: dict[Read, None] = {}

    def __getitem__(self, name: str) -> Any:
        self.reads[name, whole] = None
        return self.given[name]

    def __contains__(self, name: object) -> bool:
        return self.view(str(name), _is_given)

    def __iter__(self) -> Iterator[str]:
        self.reads["", _all_names] = None
        return iter(self.given)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return bool(self.given)  # the gate keeps this in every key

    def view(self, name: str, view: Callable[[Any], T]) -> T:
        self.reads[name, view] = None
        return view(self.given.get(name, MISSING))

    def essentials(self) -> dict[str, Any]:
        """The parameters that were asked for. A value that was not read whole is left out."""
        copied = {name: copy(self.given.get(name)) for name, view in self.reads if view is whole}
        return {name: copied.get(name) for name, _ in self.reads if name in self.given}


def replayed(reads: Iterable[Read], parameters: Parameters) -> Hashable:
    """What the same reads find in these parameters."""
    return tuple([view(parameters.get(name, MISSING)) for name, view in reads])


def viewed(parameters: Parameters | None, name: str, view: Callable[[Any], T]) -> T:
    """Read only one aspect of a value, such as its type. Values that agree in it then share a cached verdict."""
    if isinstance(parameters, RecordedParameters):
        return parameters.view(name, view)
    return view(MISSING if parameters is None else parameters.get(name, MISSING))


def whole(value: Any) -> Hashable:
    if type(value) in _SCALARS or value is MISSING or (type(value) is str and len(value) <= _LONGEST):
        return type(value).__name__, value
    if (
        type(value) in (list, tuple)
        and len(value) <= _LONGEST
        and not any(type(each) in (list, tuple) for each in value)
    ):
        return tuple(map(whole, value))
    raise Uncacheable


def _is_given(value: Any) -> bool:
    return value is not MISSING


def _all_names(_value: Any) -> Hashable:
    raise Uncacheable
