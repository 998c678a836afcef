"""Roughly how many steps Java's matcher takes to find that a regular expression does not match.

It tries every way to divide the text among repetitions that can take the same characters.
"""

from __future__ import annotations

import re
import warnings
from functools import lru_cache
from typing import NamedTuple

from cypherguard.database.plan.magnitudes import CEILING, power

_TOKEN = re.compile(
    r"""(?P<open>\((?:\?(?:[a-zA-Z-]*:|<?[=!]|>|<\w+>)|(?!\?)))
      | (?P<nothing>\(\?[a-zA-Z-]*\)|[$^]|\\[bBAZzG])
      | (?P<times>(?:[*+?]|\{(?P<least>\d{1,9})(?P<comma>,)?(?P<most>\d{1,9})?\})(?P<mode>[?+])?)
      | (?P<close>\)) | (?P<bar>\|)
      | \\Q.*?(?:\\E|$) | \\[pP]\{\w*\} | \\. | \[\^?\]?(?:\\.|[^\]\\])*\] | .""",
    re.VERBOSE | re.DOTALL,
)
_ALPHABET = frozenset(map(chr, range(32, 127)))
_LONGEST = 2000  # characters of a pattern that are looked at
_WORD = 8  # the length of a run of letters or digits
_LETTER = 1 / 12  # the chance that a place in a text has a given character


class _Part(NamedTuple):
    """One character of a set, or a group of `options`, repeated between `least` and `most` times."""

    characters: frozenset[str]
    options: tuple[tuple[_Part, ...], ...] = ()
    least: int = 1
    most: float = 1
    mode: str = ""


class _State(NamedTuple):
    """The `ways` to get to a place in the pattern, past `choices` repetitions that could have ended elsewhere."""

    ways: float = 1
    choices: int = 0
    steps: float = 0
    open: frozenset[str] = frozenset()  # what the last repetition takes, if nothing has had to follow it yet
    before: float = 1  # the ways before that repetition


@lru_cache(maxsize=256)
def steps(pattern: str, length: float) -> float:
    """For a text of `length` characters."""
    try:
        options = _parsed(pattern[:_LONGEST])
        return min(sum(_sequence(_without_end(each), _State(), max(length, 1), 0).steps for each in options), CEILING)
    except RecursionError:
        return CEILING


def _parsed(pattern: str) -> tuple[tuple[_Part, ...], ...]:
    groups: list[list[list[_Part]]] = [[[]]]
    for token in _TOKEN.finditer(pattern):
        parts = groups[-1][-1]
        if token["open"]:
            groups.append([[]])
        elif token["bar"]:
            groups[-1].append([])
        elif token["close"] and len(groups) > 1:
            options = tuple(map(tuple, groups.pop()))
            inside = frozenset().union(*(part.characters for option in options for part in option))
            groups[-1][-1].append(_Part(inside, options))
        elif token["times"] and parts:
            least, most = {"*": (0, CEILING), "+": (1, CEILING), "?": (0, 1)}.get(token[0][0]) or _bounds(token)
            parts[-1] = parts[-1]._replace(least=least, most=most, mode=token["mode"] or "")
        elif not token["nothing"]:
            parts.append(_Part(_characters(token[0])))
    return tuple(map(tuple, groups[0]))


def _bounds(token: re.Match[str]) -> tuple[int, float]:
    least = int(token["least"])
    return least, int(token["most"]) if token["most"] else CEILING if token["comma"] else least


@lru_cache(maxsize=512)
def _characters(atom: str) -> frozenset[str]:
    if len(atom) == 1 and atom != ".":
        return frozenset(atom)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about classes that Java reads in another way
            return frozenset(filter(re.compile(atom).fullmatch, _ALPHABET))
    except re.error:
        return frozenset("x") if atom.startswith(r"\Q") else _ALPHABET


def _without_end(parts: tuple[_Part, ...]) -> tuple[_Part, ...]:
    """A last `.*` matches at the first try."""
    while parts and parts[-1].characters == _ALPHABET and parts[-1].most == CEILING and not parts[-1].options:
        parts = parts[:-1]
    return parts


def _sequence(parts: tuple[_Part, ...], state: _State, length: float, depth: int) -> _State:
    for part in parts:
        state = _group(part, state, length, depth) if part.options else _atom(part, state, length)
    return state


def _atom(part: _Part, state: _State, length: float) -> _State:
    ways, choices, taken = state.ways, state.choices, state.steps + state.ways
    if state.open and part.least:
        if state.open.isdisjoint(part.characters):  # the repetition can end in one place only
            ways, choices = state.before, choices - 1
        elif len(part.characters) < 20:
            ways = max(ways * _LETTER, 1)
    elif part.least and len(part.characters) < 20:
        ways = max(ways * _LETTER, 1)
    if part.most <= max(part.least, 1):
        return _State(ways, choices, taken) if part.least else state._replace(steps=taken)
    is_broad = " " in part.characters and len(part.characters) > 20
    run = min(part.most - part.least + 1, length if is_broad else min(length, _WORD))
    if part.mode == "+":  # it gives nothing back
        return _State(ways, choices, taken + ways * run)
    more = min(ways * max(run / (choices + 1), 1), CEILING)
    return _State(more, choices + 1, taken + more, part.characters, ways)


def _group(part: _Part, state: _State, length: float, depth: int) -> _State:
    def once(start: _State, inner: int) -> _State:
        ends = [_sequence(option, start._replace(steps=0), length, inner) for option in part.options]
        return max(ends, key=lambda end: end.ways)._replace(steps=start.steps + sum(end.steps for end in ends))

    if part.most <= 1:
        return once(state, depth)
    if part.most <= 100 and not depth:
        for _ in range(int(part.most)):
            state = once(state, 1)
        return state
    # The group is ambiguous if its end can also be taken for its start.
    end = once(_State(), depth + 1)
    first = frozenset().union(*(each.characters for option in part.options for each in option[:1]))
    is_ambiguous = end.ways > 1 and (not end.open.isdisjoint(first) or end.choices > 1) and part.mode != "+"
    if not is_ambiguous:
        return _atom(part._replace(options=()), state._replace(steps=state.steps + state.ways * end.steps), length)
    # Java remembers where an outermost greedy loop has failed, which makes that one quadratic and not exponential.
    factor = power(2, min(length, 60)) if depth or part.mode == "?" or part.most < CEILING else length * end.steps
    return _State(min(state.ways * length, CEILING), state.choices + 1, state.steps + state.ways * factor)
