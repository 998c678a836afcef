"""From the place where parsing stopped to the likely cause, in a line."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Callable

from cypherguard.syntax.errors import Fault, Mismatch, shown
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.lookahead import CLOSERS, OPENERS
from cypherguard.syntax.removed import removed_syntax
from cypherguard.syntax.tokenizer import EOF, NAME_TYPES, Token

_CLOSER_OF = {
    T.LPAREN: T.RPAREN,
    T.LBRACKET: T.RBRACKET,
    T.LBRACE: T.RBRACE,
    T.INTERPOLATION_START: T.INTERPOLATION_END,
}
_CLAUSE_WORDS = [
    "MATCH",
    "OPTIONAL",
    "WHERE",
    "WITH",
    "RETURN",
    "UNWIND",
    "CALL",
    "ORDER",
    "LIMIT",
    "UNION",
    "CREATE",
    "MERGE",
    "DELETE",
]
_SQL_HABITS = {
    "SELECT": "Write MATCH (n:Label) RETURN n.property.",
    "UPDATE": "Write MATCH (n:Label) SET n.property = value.",
    "FROM": "Say what to read with MATCH (n:Label), before RETURN.",
    "JOIN": "Join with a pattern: MATCH (a)-[:TYPE]->(b).",
    "HAVING": "Aggregate in WITH, then filter with WHERE.",
    "BETWEEN": "Write `low <= x <= high`.",
    "LIKE": "Use CONTAINS, STARTS WITH, ENDS WITH or =~.",
    "ILIKE": "Use toLower(x) CONTAINS '...'.",
    "OVER": "There are no window functions: use collect() and UNWIND.",
    "NULLS": "Sort by `x IS NULL` first.",
    "TOP": "End the query with LIMIT.",
    "EXCEPT": "Filter with WHERE NOT EXISTS { ... }.",
    "INTERSECT": "Filter with WHERE EXISTS { ... }.",
    "INTERVAL": "Write duration({days: 1}).",
}


class _Failure:
    def __init__(self, text: str, tokens: list[Token], mismatch: Mismatch) -> None:
        self.text, self.tokens, self.at, self.expected = text, tokens, mismatch.index, mismatch.expected
        self.token = tokens[self.at]

    def kind(self, offset: int) -> int:
        """The type of the token this far from the one that did not fit."""
        return self.tokens[self.at + offset].type if 0 <= self.at + offset < len(self.tokens) else EOF

    def fault(self, code: str, message: str, hint: str | None = None, token: Token | None = None) -> Fault:
        token = token or self.token
        return Fault(code, message, token.start, token.end, hint)


def diagnose(text: str, tokens: list[Token], mismatch: Mismatch) -> Fault:
    failure = _Failure(text, tokens, mismatch)
    for cause in _CAUSES:
        if fault := cause(failure):
            return fault
    return _unexpected(failure)


def _no_single_statement(failure: _Failure) -> Fault | None:
    if all(token.type in (EOF, T.SEMICOLON) for token in failure.tokens):
        return failure.fault("empty-query", "There is no statement here.")
    if failure.kind(-1) == T.SEMICOLON:
        return failure.fault("multiple-statements", "A second statement starts here.", "Send one statement at a time.")
    return None


def _wrapped(failure: _Failure) -> Fault | None:
    text, first = failure.text, failure.tokens[0]
    hint = "Send the query alone; extract_cypher() takes it out of a model's reply."
    if fence := next(
        (token for token in failure.tokens[: failure.at + 2] if text.startswith("```", token.start)), None
    ):
        return Fault("markdown-fence", "This is a Markdown fence, not Cypher.", fence.start, fence.start + 3, hint)
    if text.startswith("<think", first.start):
        return failure.fault("not-cypher", "This is a model's reasoning, not Cypher.", hint)
    return None


def _bad_token(failure: _Failure) -> Fault | None:
    token = failure.token
    if token.type == T.UNCLOSED:
        what = {"/": "comment", "`": "backticked name"}.get(token.text[0], "string")
        hint = "Write a quote inside a string as \\'." if what == "string" else None
        return Fault(
            f"unclosed-{what.split()[-1]}", f"This {what} is never closed.", token.start, token.start + 1, hint
        )
    if token.type != T.STRAY:
        return None
    char = next((char for char in token.text if not (char.isalnum() or char == "_") or char > "\uffff"), token.text[0])
    name = unicodedata.name(char, "a control character").lower()
    hint = "Put a name that holds it in backticks."
    if "quotation mark" in name:
        hint = "Use straight quotes."
    elif char == "\ufeff":
        name, hint = "byte order mark", "Read the file with the encoding utf-8-sig."
    elif char == "#":
        hint = "A comment starts with //."
    return failure.fault("bad-character", f"The character U+{ord(char):04X} ({name}) cannot stand here.", hint)


def _removed(failure: _Failure) -> Fault | None:
    return removed_syntax(failure.text, failure.tokens, failure.at)


def _sql(failure: _Failure) -> Fault | None:
    token, kind = failure.token, failure.kind
    if kind(0) == T.NOT and kind(1) in (T.IN, T.CONTAINS, T.STARTS, T.ENDS):
        return failure.fault("sql-habit", "NOT cannot stand inside a comparison.", "Write `NOT x IN list`.")
    if kind(0) == T.GROUP and kind(1) == T.BY:
        hint = "RETURN and WITH group by the items that do not aggregate."
        return failure.fault("sql-habit", "GROUP BY cannot stand here.", hint)
    if kind(0) == T.EQ and kind(-1) == T.EQ:
        return failure.fault("invalid-syntax", "`==` is not an operator.", "Write `=`.")
    before = failure.tokens[max(failure.at - 1, 0)]
    for suspect in (token, before) if before.text.upper() in ("SELECT", "TOP", "INTERVAL") else (token,):
        if advice := _SQL_HABITS.get(suspect.text.upper()):
            return failure.fault("sql-habit", f"{suspect.text.upper()} is SQL, and cannot stand here.", advice, suspect)
    start = failure.tokens[0] if failure.at < 8 else token
    if start.type == T.MINUS and failure.text.startswith("--", start.start):
        return failure.fault("sql-habit", "`--` does not start a comment.", "Write `//`.", start)
    return None


def _brackets(failure: _Failure) -> Fault | None:
    """A bracket that is open where parsing stopped, and has no partner in the rest of the text."""
    opened: list[Token] = []
    for token in failure.tokens:
        if token.type in OPENERS:
            opened.append(token)
        elif token.type in CLOSERS or token.type == EOF:
            if opened and _CLOSER_OF[opened[-1].type] == token.type:
                opened.pop()
            elif not opened and token is failure.token and token.type != EOF:
                return failure.fault("unclosed-bracket", f"This {shown(token.text)} closes nothing.")
            elif opened and opened[-1].start < failure.token.start:
                code = "unclosed-string" if opened[-1].type == T.INTERPOLATION_START else "unclosed-bracket"
                return failure.fault(code, f"This {shown(opened[-1].text)} is never closed.", None, opened[-1])
            else:
                break
        elif token.type == T.UNCLOSED:
            failure.token = token
            return _bad_token(failure)
    return None


def _misplaced(failure: _Failure) -> Fault | None:
    token, kind = failure.token, failure.kind
    if kind(0) == T.WHERE:
        hint = "Join conditions with AND. After UNWIND or RETURN, filter in a WITH."
        return failure.fault("invalid-syntax", "WHERE must follow MATCH, WITH or YIELD, once.", hint)
    if kind(-2) == T.COLON and kind(-1) in NAME_TYPES and kind(1) != EOF and kind(0) in (T.IDENTIFIER, T.MINUS, T.DOT):
        hint = "A label or type with a space, hyphen or dot needs backticks."
        return failure.fault("invalid-syntax", f"{shown(token.text)} cannot follow this name.", hint)
    if kind(0) == T.IDENTIFIER and (near := difflib.get_close_matches(token.text[:20].upper(), _CLAUSE_WORDS, 1, 0.75)):
        return failure.fault("invalid-syntax", f"{shown(token.text)} is not a keyword.", f"Did you mean {near[0]}?")
    if failure.at == 0:
        hint = "A query starts with a clause such as MATCH or RETURN. Send it without other text."
        return failure.fault("not-cypher", f"No statement starts with {shown(token.text)}.", hint)
    if (kind(-1) == T.MATCH and kind(-2) == T.LPAREN) or (kind(-2) == T.MATCH and kind(-3) == T.LPAREN):
        return failure.fault(
            "invalid-syntax", "A subquery needs braces.", "Write EXISTS { ... }, COUNT { ... } or COLLECT { ... }."
        )
    return None


def _quoted_coordinate_type(failure: _Failure) -> Fault | None:
    is_last_argument = (failure.kind(-1), failure.kind(0), failure.kind(1)) == (T.COMMA, T.STRING_LITERAL, T.RPAREN)
    if is_last_argument and failure.token.text.strip("'\"").upper().startswith(("FLOAT", "INT")):
        return failure.fault("invalid-syntax", "The type of a vector is a word, not a string.", "Leave out the quotes.")
    return None


def _unexpected(failure: _Failure) -> Fault:
    token, before = failure.token, failure.tokens[failure.at - 1]
    literal = dict(enumerate(T.literalNames)).get(failure.expected or 0, "")
    hint = f"Expected {shown(literal[1:-1].upper())}." if literal.startswith("'") else None
    if failure.expected == T.IDENTIFIER:
        hint = "Expected a name."
    if token.type == EOF:
        return failure.fault(
            "unexpected-end", f"The statement ends too early, after {shown(before.text)}.", hint, before
        )
    return failure.fault("invalid-syntax", f"{shown(token.text)} cannot follow {shown(before.text)} here.", hint)


_CAUSES: tuple[Callable[[_Failure], Fault | None], ...] = (
    _wrapped,
    _no_single_statement,
    _bad_token,
    _removed,
    _sql,
    _brackets,
    _misplaced,
    _quoted_coordinate_type,
)
