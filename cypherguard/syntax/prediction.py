"""Which alternative the generated parser takes: SLL prediction over its ATN, with bounded lookahead.

ANTLR's own simulator cannot be told to stop looking, or to leave out another version's rules. This one stops a little
way into the first bracket and takes the first alternative that is still possible. Full prediction also takes the
first of several that fit, so either both agree or this parse fails: a text can be refused, but not misread.

Tables fill as tokens are seen. Every entry is a pure function of its key, so threads need no lock.
"""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from antlr4.atn.ATNState import RuleStopState
from antlr4.atn.Transition import NotSetTransition, RuleTransition

from cypherguard.syntax.generated.CypherParser import CypherParser
from cypherguard.syntax.lookahead import GUARDS, OPENERS, Test
from cypherguard.syntax.versions import RULE_VERSIONS

NO_ALTERNATIVE = 0

_ATN: Any = CypherParser.atn
_EVERY_TOKEN = frozenset(range(1, _ATN.maxTokenType + 1))
_TOKENS_AHEAD = 8
_TOKENS_INTO_BRACKET = 2
_MAX_STATES = 5_000

# An ATN state, and the states to which the rules entered since the decision will return, innermost last.
Place = tuple[int, tuple[int, ...]]
# The token types that lead to an ATN state, that state, and the return states of the rules entered on the way.
Move = tuple[frozenset[int], int, tuple[int, ...]]
Ways = frozenset[tuple[int, Place]]  # each with the alternative that led there


class Fork(NamedTuple):
    """Go on from `passed` or from `failed`, as the test says of the decision's first token."""

    test: Test
    passed: Step
    failed: Step


class State(dict[int, "Step"]):
    """What follows from each next token."""

    __slots__ = ("budget", "first", "predictor", "ways")

    def __init__(self, predictor: Predictor, ways: Ways, budget: int, first: bool = False) -> None:
        self.predictor, self.ways, self.budget, self.first = predictor, ways, budget, first

    def __missing__(self, token: int) -> Step:
        step = self[token] = self._step(token, GUARDS.get(token, ()) if self.first else (), self.predictor.foreign)
        return step

    def _step(self, token: int, guards: tuple[tuple[int, Test], ...], barred: frozenset[int]) -> Step:
        if guards:
            (rule, test), others = guards[0], guards[1:]
            passed, failed = self._step(token, others, barred), self._step(token, others, barred | {rule})
            return (
                passed if passed is failed or (type(passed) is int and passed == failed) else Fork(test, passed, failed)
            )
        ways = frozenset((alt, after) for alt, place in self.ways for after in _advance(place, token, barred))
        # The parts of a dotted name are free: only its end tells a function from a property.
        budget = (
            self.budget + 1 if token == CypherParser.DOT and self.budget > _TOKENS_INTO_BRACKET else self.budget - 1
        )
        if token in OPENERS:
            budget = min(budget, _TOKENS_INTO_BRACKET)
        return self.predictor.decide(ways, 0 if token == CypherParser.EOF else budget)


Step = int | State | Fork


class Predictor(dict[int, State]):
    """The first state of each decision, for one version."""

    def __init__(self, version: int) -> None:
        self.foreign = frozenset(rule for rule, only in RULE_VERSIONS.items() if only != version)
        self.states: dict[tuple[Ways, int], State] = {}

    def __missing__(self, decision: int) -> State:
        start = _ATN.decisionToState[decision]
        ways = frozenset((alt, (way.target.stateNumber, ())) for alt, way in enumerate(start.transitions, 1))
        state = self[decision] = State(self, ways, _TOKENS_AHEAD, first=True)
        return state

    def decide(self, ways: Ways, budget: int) -> Step:
        if not ways:
            return NO_ALTERNATIVE
        first = min(alt for alt, _ in ways)
        if not budget or all((first, place) in ways for _, place in ways):
            return first
        if len(self.states) > _MAX_STATES:
            self.states.clear()
            self.clear()
        return self.states.setdefault((ways, budget), State(self, ways, budget))


def _advance(place: Place, token: int, barred: frozenset[int]) -> list[Place]:
    """Where the grammar can stand after `token`."""
    state, stack = place
    found: list[Place] = []
    while True:
        moves, ends = _moves(state, barred, False)
        found += [(target, stack + entered) for tokens, target, entered in moves if token in tokens]
        if not ends:
            return found
        if not stack:  # SLL: whatever can follow this rule anywhere
            moves, _ = _moves(_ATN.ruleToStopState[_ATN.states[state].ruleIndex].stateNumber, barred, True)
            return found + [(target, entered) for tokens, target, entered in moves if token in tokens]
        state, stack = stack[-1], stack[:-1]


@cache
def _moves(start: int, barred: frozenset[int], leave: bool) -> tuple[tuple[Move, ...], bool]:
    """Every move from a state, and whether its rule can end first. `leave` goes on past that end."""
    found: set[Move] = set()
    ends = False
    pending, seen = [_ATN.states[start]], {start}
    while pending:
        state = pending.pop()
        if type(state) is RuleStopState and not leave:
            ends = True
            continue
        for way in state.transitions:
            target = way.target
            if type(way) is RuleTransition:
                if way.ruleIndex in barred:
                    continue
                inner, empty = _moves(target.stateNumber, barred, False)
                target = way.followState
                found.update([(tokens, place, (target.stateNumber, *entered)) for tokens, place, entered in inner])
                if not empty:
                    continue
            elif not way.isEpsilon:
                found.add((_tokens(way), target.stateNumber, ()))
                continue
            if target.stateNumber not in seen and target.ruleIndex not in barred:
                seen.add(target.stateNumber)
                pending.append(target)
    return tuple(found), ends


@cache
def _tokens(way: Any) -> frozenset[int]:
    """The token types that a transition takes."""
    return _EVERY_TOKEN.difference(way.label) if type(way) is NotSetTransition else frozenset(way.label)
