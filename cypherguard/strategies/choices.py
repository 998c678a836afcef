"""The one source of chance behind every generator. Zero is always the simplest answer, which makes queries shrink."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from random import Random
from typing import TypeVar

from hypothesis import strategies as st

T = TypeVar("T")


class Chooser(ABC):
    @abstractmethod
    def below(self, count: int) -> int:
        """A number from 0 up to, but not including, `count`."""

    def part(self, make: Callable[[], T]) -> T:
        """Marks choices that belong together, so that shrinking can drop them, or put a part in place of the whole."""
        return make()

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def one_in(self, odds: int) -> bool:
        return self.below(odds) == odds - 1

    def maybe(self, text: str, odds: int = 2) -> str:
        return text if self.one_in(odds) else ""

    def several(self, make: Callable[[], T], least: int = 1, most: int = 3, odds: int = 3) -> list[T]:
        """`least` results, and each further one with a chance of one in `odds`."""
        made = [self.part(make) for _ in range(least)]
        while len(made) < most and (more := self.part(lambda: [make()] if self.one_in(odds) else [])):
            made += more
        return made


class Seeded(Chooser):
    """For bulk runs: many times cheaper than Hypothesis, and without shrinking."""

    def __init__(self, seed: int | str) -> None:
        self._random = Random(seed).random

    def below(self, count: int) -> int:
        return int(self._random() * count)


class _Drawn(Chooser):
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def below(self, count: int) -> int:
        return self._draw(_indexes(count)) if count > 1 else 0

    def part(self, make: Callable[[], T]) -> T:
        return self._draw(_part(self, make))


@st.composite
def _part(draw: st.DrawFn, chooser: _Drawn, make: Callable[[], T]) -> T:
    chooser._draw = draw
    return make()


@cache
def _indexes(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


def strategy(make: Callable[[Chooser], T]) -> st.SearchStrategy[T]:
    """A generator as a Hypothesis strategy."""

    @st.composite
    def generated(draw: st.DrawFn) -> T:
        return make(_Drawn(draw))

    return generated()
