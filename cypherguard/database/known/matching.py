"""Whether a query is one of the reviewed ones, with values filled in."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cypherguard.analysis import catalog
from cypherguard.database.cache import cached_by_text
from cypherguard.database.known.shapes import LITERALS, trees_of
from cypherguard.errors import UsageError
from cypherguard.syntax import CypherSyntaxError, Source, parse, walk
from cypherguard.syntax import nodes as n
from cypherguard.syntax.errors import Malformed
from cypherguard.syntax.tokenizer import EOF, tokenize

KnownChoice = str | os.PathLike[str] | Iterable[str] | None

_VALUES = (*LITERALS, n.Parameter, n.ListLiteral, n.MapLiteral, n.MapEntry)
_READING = frozenset({"read", "show", "use", "load-csv", "harmless", "sensitive"})


class KnownQuery(NamedTuple):
    """`effects` are those of its clauses, and the risks of its procedures."""

    text: str
    trees: tuple[n.Statement, ...]
    effects: frozenset[str]

    @property
    def may_write(self) -> bool:
        return not self.effects <= _READING


class Match(NamedTuple):
    """`values` has what the query puts at each parameter of the known one.

    `required` has the strings of the known one for which the query has a parameter, by that parameter's name.
    """

    known: KnownQuery
    values: dict[str, n.Node]
    required: list[tuple[str, str]]


class KnownQueries:
    """A query matches a known one if their trees are equal, but for a literal or a parameter at each parameter."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.queries = tuple(map(_known, texts))
        self.may_write = any(each.may_write for each in self.queries)
        self._matches = cached_by_text(self._compared)

    @classmethod
    def of(cls, choice: KnownChoice) -> KnownQueries | None:
        """From the path of a script, or from texts."""
        if isinstance(choice, str | os.PathLike):
            return cls(_statements(Path(choice)))
        if not (choice is None or isinstance(choice, Iterable)):
            raise UsageError("known_queries must be the path of a script, or a list of queries")
        return None if choice is None else cls(choice)

    def match(self, text: str, parameters: Mapping[str, Any] | None) -> Match | None:
        for match in self._matches(text):
            given = (((parameters or {}).get(name), value) for name, value in match.required)
            if all(type(theirs) is str and theirs == ours for theirs, ours in given):
                return match
        return None

    def could_match(self, text: str) -> bool:
        """Whether the text matches with some values of its parameters."""
        return bool(self._matches(text))

    def _compared(self, text: str) -> list[Match]:
        """Where Cypher 5 and Cypher 25 read a text differently, both readings must match."""
        matches = []
        for known in self.queries if (trees := trees_of(text)) else ():
            found = [next(filter(None, (_aligned(known, ours, tree) for ours in known.trees)), None) for tree in trees]
            if found[0] and all(found):
                matches.append(found[0]._replace(required=[pair for each in found if each for pair in each.required]))
        return matches


def _known(text: str) -> KnownQuery:
    if not isinstance(text, str):
        raise UsageError(f"a reviewed query must be a str, not {type(text).__name__}")
    trees = trees_of(text) or (parse(text),)  # which raises the syntax error
    every = [node for tree in trees for node in walk(tree)]
    effects: set[str] = {node.effect for node in every if isinstance(node, n.Clause | n.InTransactions)}
    risks = {catalog.risk_of(".".join(node.name)) for node in every if isinstance(node, n.ProcedureCall)}
    return KnownQuery(text, trees, frozenset(effects | risks))


def _aligned(known: KnownQuery, shape: n.Statement, query: n.Statement) -> Match | None:
    match = Match(known, {}, [])
    pending: list[tuple[Any, Any]] = [(shape, query)]
    while pending:
        ours, theirs = pending.pop()
        if isinstance(ours, n.Parameter):
            is_value = isinstance(theirs, n.Expression) and all(isinstance(part, _VALUES) for part in walk(theirs))
            if not is_value or match.values.setdefault(ours.name, theirs) != theirs:
                return None
        elif isinstance(ours, n.StringLiteral) and isinstance(theirs, n.Parameter):
            match.required.append((theirs.name, ours.value))
        elif type(ours) is not type(theirs):
            return None
        elif isinstance(ours, n.Node):
            pending += zip(ours.fields().values(), theirs.fields().values(), strict=True)
        elif isinstance(ours, tuple) and len(ours) == len(theirs):
            pending += zip(ours, theirs, strict=True)
        elif ours != theirs:
            return None
    return match


def _statements(path: Path) -> Iterator[str]:
    """The script is cut by the parser's own tokenizer, so what is a comment here is one to the server too."""
    try:
        script = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    start = end = None
    try:
        for token in tokenize(script, 25):
            if token.type != EOF and token.text != ";":
                start, end = token.start if start is None else start, token.end
            elif start is not None:
                parse(script[start:end])
                yield script[start:end]
                start = None
    except Malformed as error:
        raise UsageError(
            f"{path}:{Source(script).span(error.fault.start, error.fault.end).line}: {error.fault.message}"
        ) from None
    except CypherSyntaxError as error:
        line = Source(script).span(start or 0, start or 0).line + error.span.line - 1
        raise UsageError(f"{path}:{line}: {error.message}") from None
