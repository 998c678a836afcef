"""Text to tree, in each version in which the text can be read."""

from __future__ import annotations

import re
from typing import NamedTuple

from cypherguard.errors import UsageError
from cypherguard.syntax.builder import build
from cypherguard.syntax.diagnosis import diagnose
from cypherguard.syntax.errors import CypherSyntaxError, Fault, Malformed, Mismatch
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.limits import MAX_LENGTH, TOO_LONG, too_deep, with_headroom
from cypherguard.syntax.nodes import FunctionCall, Statement
from cypherguard.syntax.parser import trace_statement
from cypherguard.syntax.source import Source
from cypherguard.syntax.tokenizer import BareToken, Token, bare_tokens, named
from cypherguard.syntax.versions import OTHER_VERSION, wrong_version
from cypherguard.syntax.walker import walk

_PREFIX_WORDS = (T.CYPHER, T.EXPLAIN, T.PROFILE)
# Without one of these, both versions find the same tokens.
_MAY_LEX_APART = re.compile(r"[^\t-\r -~]|[\w$]\$|\\u")
_RISKY_WORDS = frozenset(
    {T.CREATE, T.INSERT, T.MERGE, T.SET, T.REMOVE, T.DELETE, T.FOREACH, T.CALL, T.LOAD, T.USE, T.SHOW, T.TERMINATE}
)
# Cypher 25 has its own syntax for the arguments of these. Cypher 5 parses any call of them, and then rejects it.
_NEW_CALLS = frozenset({"vector", "vector_distance", "vector_norm", "allreduce", "property_exists"})


class Reading(NamedTuple):
    version: int
    tree: Statement


# A tree, and whether it uses syntax that the other version lacks.
_Parsed = tuple[Statement, bool]


def parse(query: str, version: int | None = None) -> Statement:
    """The tree of one statement. `version` is 5, 25 or None for either; a `CYPHER 5` or `CYPHER 25` prefix wins."""
    if version not in (None, 5, 25):
        raise UsageError(f"version must be 5, 25 or None, not {version!r}")
    try:
        return readings(query, version)[0].tree
    except Malformed as error:
        fault = error.fault
    raise CypherSyntaxError(fault.message, Source(query).span(fault.start, fault.end), fault.code, fault.hint)


def readings(text: str, version: int | None) -> list[Reading]:
    """Each distinct way in which a server could read `text`, Cypher 25 first. Raises `Malformed` if there is none."""
    try:
        return with_headroom(text, bare_readings, text, version)
    except RecursionError:
        raise Malformed(too_deep()) from None


def bare_readings(text: str, version: int | None) -> list[Reading]:
    """As `readings`, for a caller that is inside `with_headroom` already."""
    if len(text) > MAX_LENGTH:
        raise Malformed(TOO_LONG)
    tokens = bare_tokens(text, version or 25)
    stated = _stated_version([*map(named, tokens)]) if tokens[0][0] in _PREFIX_WORDS else None
    if stated and stated != (version or 25):
        tokens = bare_tokens(text, stated)
    if only := stated or version:
        return [Reading(only, _parse_in_one(text, tokens, only))]

    newer = _attempt(text, tokens, 25)
    found = [] if isinstance(newer, Fault) else [Reading(25, newer[0])]
    is_common = not isinstance(newer, Fault) and not newer[1]
    if is_common and not (("$" in text or "\\u" in text or not text.isascii()) and _MAY_LEX_APART.search(text)):
        return found
    older_tokens = bare_tokens(text, 5)
    if is_common and older_tokens == tokens:
        return found
    older = _attempt(text, older_tokens, 5)
    if isinstance(older, Fault):
        if isinstance(newer, Fault):
            raise Malformed(newer)
        return found
    if isinstance(newer, Fault):
        if _has_new_call(older[0]):
            raise Malformed(newer)
        _refuse_hidden_clause(tokens, older_tokens)
    return [*found, Reading(5, older[0])]


def _stated_version(tokens: list[Token]) -> int | None:
    """The version in the prefix. Options come after it, so only the mode and an earlier CYPHER can come before."""
    at = 0
    while tokens[at].type in _PREFIX_WORDS or (at + 3 < len(tokens) and tokens[at + 1].type == T.EQ):
        if tokens[at].type == T.CYPHER and tokens[at + 1].text in ("5", "25"):
            return int(tokens[at + 1].text)
        at += 3 if tokens[at + 1].type == T.EQ else 1
    return None


def _parse_in_one(text: str, tokens: list[BareToken], version: int) -> Statement:
    outcome = _attempt(text, tokens, version)
    if not isinstance(outcome, Fault):
        return outcome[0]
    other = OTHER_VERSION[version]
    if outcome.code != "wrong-version":
        elsewhere = _attempt(text, bare_tokens(text, other), other)
        if not isinstance(elsewhere, Fault) and not (other == 5 and _has_new_call(elsewhere[0])):
            outcome = wrong_version(outcome.start, outcome.end, version)
    raise Malformed(outcome)


def _has_new_call(tree: Statement) -> bool:
    return any(type(node) is FunctionCall and ".".join(node.name).lower() in _NEW_CALLS for node in walk(tree))


def _attempt(text: str, tokens: list[BareToken], version: int) -> _Parsed | Fault:
    try:
        tree, own_syntax = build(trace_statement(tokens, version), version)
    except Mismatch as mismatch:
        return diagnose(text, [*map(named, tokens)], mismatch)
    except Malformed as error:
        return error.fault
    start = tree.query.start
    if text[start] == "\\":
        message = "Neo4j 5.26 misreads a statement that starts with a Unicode escape."
        return Fault("bad-escape", message, start, start + 6, "Write the first character plainly.")
    return tree, own_syntax


def _refuse_hidden_clause(newer: list[BareToken], older: list[BareToken]) -> None:
    """Cypher 25 cuts some Cypher 5 names into words. A failed parse of those must not be all that stops a write."""
    known = set(older)
    for token in map(named, newer):
        if token.type in _RISKY_WORDS and token not in known:
            message = f"Cypher 5 reads this {token.text.upper()} as part of a name, and Cypher 25 as a keyword."
            raise Malformed(Fault("ambiguous-text", message, token.start, token.end, "Part words with plain spaces."))
