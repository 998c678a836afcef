"""The rough shape of a text: whether it opens like a query, and its clause keywords.

This only chooses what is put before the gate, which judges every query.
"""

from __future__ import annotations

import re

from cypherguard.lint.scanner import tokens

# Openings that SQL and shell commands do not share. `{…}` is how a hole reads.
OPENING = r"""(?:(?:EXPLAIN|PROFILE|OPTIONAL)\s+)*
    (?: (?:MATCH|MERGE|CREATE)\s*(?:/\*[^*]{0,200}\*/\s*)?(?:\w+\s*=\s*\w*\s*)?\( | (?-i:MATCH|MERGE)\s+\{
      | LOAD\s+CSV\b | WITH\s+\[\s*[{'"\d] | (?-i:SHOW)\s[^()]{1,60}?\b(?-i:YIELD)\s
      | UNWIND\s+(?:[$\[{:(]|\w+\(|range\s*\(|\S+\s+AS\b) | CYPHER\s+(?:\d|\w+\s*=) | (?-i:RETURN)\s
      | CALL\s*(?:\{|\([\w\s,*]*\)\s*\{|(?:db|dbms|apoc|gds|genai)\.|\w+\.[\w.]+\s*\(.{0,500}?\bYIELD\b)
      | CREATE\s+(?:\w+\s+)?(?:INDEX|CONSTRAINT)\s[^()]{0,200}\bFOR\s*\(
      | CREATE\s+(?:CONSTRAINT\s[^()]{0,200}?\bON\s*\(|INDEX\s+ON\s*:)
      | DROP\s+(?:INDEX|CONSTRAINT)\s+\S+\s+IF\s+EXISTS\b
      | (?-i:SHOW)\s+(?:\w+\s+)?(?:INDEXES|CONSTRAINTS|PROCEDURES|FUNCTIONS)\b(?!\s+(?:FROM|IN|LIKE)\b)
      | (?:WITH|USE)\s.{0,500}?\b(?:(?:MATCH|MERGE)\s*\(|(?-i:RETURN|UNWIND)\s) )"""
OPENING_FLAGS = re.IGNORECASE | re.VERBOSE | re.DOTALL
_OPENING = re.compile(OPENING, OPENING_FLAGS)
_LEADING = re.compile(r"(?:\s|//[^\r\n]*[\r\n]|/\*(?:[^*]|\*(?!/))*\*/)*")
_WORD = re.compile(r"\w*")
_CLAUSE = re.compile(
    r"""(?<![\w.:$])(?<!STARTS\s)(?<!ENDS\s)
    (?:MATCH|OPTIONAL|UNWIND|WITH|RETURN|CREATE|MERGE|SET|REMOVE|DELETE|FOREACH|CALL|LOAD|SHOW|DROP|FINISH|UNION)
    \b(?!\s*[:.])""",
    re.IGNORECASE | re.VERBOSE,
)
_PATTERN = re.compile(r"(?:\w+\s*=\s*\w*\s*)?\(|<?-*\[|<?--")
# A query can end with one of these clauses.
FINAL = frozenset({"RETURN", "CREATE", "MERGE", "SET", "REMOVE", "DELETE", "FOREACH", "SHOW", "DROP", "FINISH"})


def code_start(text: str) -> int:
    """Where the text starts, after space and comments."""
    found = _LEADING.match(text)
    return found.end() if found else 0


def opens_like_cypher(text: str) -> bool:
    return bool(_OPENING.match(text, code_start(text)))


def first_word(text: str) -> str:
    found = _WORD.match(text, code_start(text))
    return found[0] if found else ""


def masked(text: str) -> str:
    """A text of the same length, with comments as spaces and anything quoted as apostrophes."""
    parts, done = [], 0
    for kind, start, end in tokens(text):
        if kind != "mark":
            parts += [text[done:start], (" " if kind == "comment" else "'") * (end - start)]
            done = end
    return "".join(parts) + text[done:]


def clause_words(masked_text: str) -> list[str]:
    """The clause keywords of a masked text, at any depth."""
    return [word.upper() for word in _CLAUSE.findall(masked_text)]


def is_bare_pattern(text: str) -> bool:
    return bool(_PATTERN.match(text, code_start(text))) and not clause_words(masked(text))
