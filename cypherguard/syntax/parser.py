"""Runs the generated parser on a lean runtime.

The stock runtime spends most of its time on a parse tree, listeners and error recovery. None is needed here: the
parser stops at the first error, and writes a flat trace of rules and tokens from which the AST is built.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import pairwise
from typing import Any, NoReturn

from cypherguard.syntax.errors import Malformed, Mismatch
from cypherguard.syntax.generated.CypherParser import CypherParser
from cypherguard.syntax.limits import MAX_DEPTH, too_deep
from cypherguard.syntax.lookahead import CLOSERS, OPENERS, Lookahead
from cypherguard.syntax.prediction import Predictor, State
from cypherguard.syntax.shortcuts import Shortcuts, Trace
from cypherguard.syntax.tokenizer import EOF, BareToken, named

_PREDICTORS = {version: Predictor(version) for version in (5, 25)}
_PADDING = [EOF] * 6
_MOST_RETRIES = 16
_MOST_RETRIED_TOKENS = 50_000

# Each generated rule first makes a context from three arguments. Nothing reads it, and `slice` is the cheapest
# callable that takes three.
for _rule in CypherParser.ruleNames:
    setattr(CypherParser, f"{_rule[0].upper()}{_rule[1:]}Context", slice)


class _LeanParser(Shortcuts):
    """Is its own token stream, predictor and error handler. Relies on the internals of runtime 4.13.2."""

    __slots__ = ("index", "lookahead", "predictor", "state", "tokens", "trace", "types")  # `state` was a property

    def __init__(self, tokens: list[BareToken], version: int) -> None:
        self.tokens = tokens
        self.types = [token[0] for token in tokens] + _PADDING
        self.index = 0
        self.trace = []
        self.predictor = _PREDICTORS[version]
        self.lookahead: Lookahead | None = None
        self.state: Any = None
        self._ctx = None

    def run(self) -> Trace:
        this: Any = self
        this._input = this._interp = this._errHandler = self
        try:
            this.statement()
        finally:
            this._input = this._interp = this._errHandler = None  # no cycle for the collector
        return self.trace

    def LA(self, _one: int) -> int:
        return self.types[self.index]

    def enterRule(self, _context: object, _state: int, rule: int) -> None:
        self.trace.append(rule)

    def exitRule(self) -> None:
        self.trace.append(None)

    def enterOuterAlt(self, _context: object, _alternative: int) -> None:
        pass

    def sync(self, _parser: object) -> None:
        pass

    reportMatch = sync

    def match(self, expected: int) -> None:  # type: ignore[override]
        index = self.index
        if self.types[index] != expected:
            raise Mismatch(index, expected)
        self.trace.append(named(self.tokens[index]))
        self.index = index + 1

    def consume(self) -> None:
        self.trace.append(named(self.tokens[self.index]))
        self.index += 1

    def adaptivePredict(self, _input: object, decision: int, _context: object) -> int:
        index = self.index
        step: Any = self.predictor[decision][self.types[index]]
        while type(step) is not int:
            if type(step) is State:
                index += 1
                step = step[self.types[index]]
            else:
                self.lookahead = self.lookahead or Lookahead(self.types)
                step = step.passed if step.test(self.lookahead, index) else step.failed
        if not step:
            raise Mismatch(min(index, len(self.tokens) - 1))
        return step

    def getCurrentToken(self, _parser: object = None) -> NoReturn:
        """Generated code calls this, or `recoverInline`, only to report that nothing fits."""
        raise Mismatch(self.index)

    recoverInline = getCurrentToken


def trace_statement(tokens: list[BareToken], version: int) -> Trace:
    """Raises `Mismatch` if the tokens are not one statement, and `Malformed` if they nest too deep."""
    if len(tokens) > MAX_DEPTH:
        _check_depth(tokens)
    parser = _LeanParser(tokens, version)
    try:
        return parser.run()
    except Mismatch:
        if (trace := _retry_case_as_name(parser, version)) is None:
            raise
        return trace


def _retry_case_as_name(failed: _LeanParser, version: int) -> Trace | None:
    """A variable called `case` can look like the start of a CASE that ends much later.

    Like the server, take CASE for the keyword wherever some parse allows it: give up the last choice first.
    """
    tokens, types = failed.tokens, failed.types
    if types.count(CypherParser.CASE) <= types.count(CypherParser.END):
        return None
    names: list[int] = []
    for _ in range(min(_MOST_RETRIES, _MOST_RETRIED_TOKENS // len(tokens))):
        keywords = [token for rule, token in pairwise(failed.trace) if rule == CypherParser.RULE_caseExpression]
        if not keywords:
            break
        last = tokens.index(keywords[-1])  # type: ignore[arg-type]
        names = [at for at in names if at < last] + [last]
        failed = _LeanParser(tokens, version)
        failed.lookahead = Lookahead(types, names)
        with suppress(Mismatch):
            return failed.run()
    return None


def _check_depth(tokens: list[BareToken]) -> None:
    """Brackets only. What nests without them (CASE, NOT) is stopped by the recursion limit."""
    depth = 0
    for kind, _, start, end in tokens:
        if kind in OPENERS:
            depth += 1
            if depth > MAX_DEPTH:
                raise Malformed(too_deep(start, end))
        elif kind in CLOSERS:
            depth -= 1
