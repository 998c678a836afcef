"""Text to tokens: grammar/CypherLexer.g4 as one regular expression. A test holds the two together."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, partial
from typing import Any, NamedTuple

from cypherguard.syntax.errors import Fault, Malformed
from cypherguard.syntax.escapes import Decoded
from cypherguard.syntax.generated.CypherParser import CypherParser as T


class Token(NamedTuple):
    """`text` has its Unicode escapes decoded. `start` and `end` are offsets in the caller's text."""

    type: int
    text: str
    start: int
    end: int


# A token's four values. Most tokens are never looked at again, and a plain tuple costs a fifth of a named one.
BareToken = tuple[int, str, int, int]

EOF: int = T.EOF

_BLANKS = r"\t-\r\x1c- \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_ARROWS = {
    **dict.fromkeys("\xad\u2010\u2011\u2012\u2013\u2014\u2015\ufe58\ufe63\uff0d", T.DASH),
    **dict.fromkeys("\u27e8\u3008\ufe64\uff1c", T.LEFT_HEAD),
    **dict.fromkeys("\u27e9\u3009\ufe65\uff1e", T.RIGHT_HEAD),
}
_SPELLINGS = {literal[1:-1]: kind for kind, literal in enumerate(T.literalNames) if literal[0] == "'"} | _ARROWS
_LETTERS = frozenset({"Lu", "Ll", "Lt", "Lm", "Lo", "Nl", "Pc"})
_NAME_PARTS = {25: _LETTERS | {"Nd", "Mn", "Mc", "Sc"}, 5: _LETTERS | {"Nd", "Mn", "Mc", "Sc", "Cc", "Cf"}}
_NOT_IN_25_NAMES = "¢£¤¥\u2e2f"
_MAX_REMEMBERED = 20_000
_SHORT = 500


@cache
def _pattern(version: int, wide: bool) -> re.Pattern[str]:
    """Matches blanks, then a token or comment. Only a text beyond ASCII pays for compiling the wide classes."""
    blanks = (_BLANKS + r"\x85" * (version == 25)) if wide else r"\t-\r\x1c- "
    others = _BLANKS + "".join(_ARROWS).replace("\xad", "")
    letter = rf"[^\x00-@\[-^`{{-\xa0\xad{others}]" if wide else "[a-zA-Z_]"
    if version == 25:
        part = rf"[^\x00-/:-@\[-^`{{-\xa0\xad{others}]" if wide else "[a-zA-Z_0-9]"
    else:
        part = rf"[^!-#%-/:-@\[-^`{{-~{others}]" if wide else r"[a-zA-Z_0-9$\x00-\x08\x0e-\x1b\x7f]"
    digits = "[0-9](?:_?[0-9])*"
    exponent = f"[eE][-+]?(?:_?[0-9])+{part}*"
    tokens = [
        *["[sS]['\"]"] * (version == 25),
        f"{letter}{part}*",
        r"[][(){},*-]|::?|\.(?![.0-9])",
        rf"(?:(?:{digits})?\.{digits}(?:{exponent})?|{digits}{exponent})(?:{letter}{part}*)?",
        f"[0-9]{part}*",
        r"'[^'\\]*(?:\\.[^'\\]*)*'",
        r'"[^"\\]*(?:\\.[^"\\]*)*"',
        "(?:`[^`]*`)+",
        r"//[^\r\n]*|/\*.*?\*/",
        # What is never closed takes the rest. Otherwise each later opener would search to the end again.
        r"(?:['\"`]|/\*).*",
        r"\.\.|<>|[!<>+]=|=~|\|\||.|\Z",
    ]
    return re.compile(f"([{blanks}]*)({'|'.join(tokens)})", re.DOTALL)


def _type_of(text: str, version: int) -> int:
    """A token's type by its text. Words and numbers are remembered, up to a bound."""
    if text.startswith(("'", '"', "`")):
        if not _CLOSED.fullmatch(text):
            return T.UNCLOSED
        return T.QUOTED_NAME if text[0] == "`" else T.STRING_LITERAL
    kind = _classify(text, version)
    if len(text) < 40:
        remembered = _TYPES[version]
        if len(remembered) > _MAX_REMEMBERED:
            remembered.clear()
        remembered[text] = kind
    return kind


def _classify(text: str, version: int) -> int:
    if not text:
        return EOF
    if kind := _SPELLINGS.get(text.lower() if text.isascii() else text):
        return kind
    if text[-1] in "'\"" and text[0] in "sS":
        return T.INTERPOLATION_START
    if text.startswith(("//", "/*")):
        return T.COMMENT if text[1] == "/" or text.endswith("*/", 2) else T.UNCLOSED
    if text[0] in ".0123456789":
        return T.FLOAT_LITERAL if _FLOAT_START.match(text) else T.INTEGER_LITERAL
    if unicodedata.category(text[0]) in _LETTERS and (text.isascii() or all(_fits_name(c, version) for c in text)):
        return T.IDENTIFIER
    return T.STRAY


def _fits_name(char: str, version: int) -> bool:
    if char > "\uffff" or (version == 25 and char in _NOT_IN_25_NAMES):
        return False
    return unicodedata.category(char) in _NAME_PARTS[version]


_CLOSED = re.compile(r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|(?:`[^`]*`)+""", re.DOTALL)
_FLOAT_START = re.compile(r"[0-9_]*\.|[0-9](?:_?[0-9])*[eE][-+]?_?[0-9]")
_FIXED_TEXT = {quote: re.compile(rf"(?:[^{quote}\\{{}}]+|\\.)+", re.DOTALL) for quote in "'\""}
_TYPES = {version: dict(_SPELLINGS) for version in (5, 25)}
_SPECIAL = frozenset({EOF, T.COMMENT, T.INTERPOLATION_START})

named = partial(tuple.__new__, Token)


def tokenize(text: str, version: int) -> list[Token]:
    """The tokens of `text`, ending in one EOF. Raises `Malformed` for a bad escape or a lone surrogate."""
    return [*map(named, bare_tokens(text, version))]


def bare_tokens(text: str, version: int) -> list[BareToken]:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            message = "The text holds half of a surrogate pair, which cannot be sent to a server."
            raise Malformed(Fault("bad-character", message, error.start, error.start + 1)) from None
    if "\\u" not in text:
        return _scan(text, version)
    decoded = Decoded(text)
    back = decoded.original_offset
    return [(kind, word, back(start), back(end)) for kind, word, start, end in _scan(decoded.text, version)]


def _scan(text: str, version: int) -> list[BareToken]:
    pattern, remembered = _pattern(version, not text.isascii()), _TYPES[version]
    tokens = []
    end = 0
    # Matches leave no gaps. A list of them all is quicker only while it is small.
    matches: Iterable[Any] = (
        pattern.findall(text) if len(text) < _SHORT else map(re.Match.groups, pattern.finditer(text))
    )
    for blanks, word in matches:
        start = end + len(blanks) if blanks else end
        end = start + len(word)
        kind = remembered.get(word) or _type_of(word, version)
        if kind not in _SPECIAL:
            tokens.append((kind, word, start, end))
        elif kind == T.INTERPOLATION_START:
            return _scan_interpolated(text, pattern)
    tokens.append((EOF, "", end, end))
    return tokens


def _scan_interpolated(text: str, pattern: re.Pattern[str]) -> list[BareToken]:
    """Token by token, since inside `s"..."` other rules hold."""
    tokens: list[BareToken] = []
    opened = ["{"]  # a quote while in fixed text, a brace while in code
    at = 0
    while not tokens or tokens[-1][0] != EOF:
        if opened[-1] == "{":
            found = pattern.match(text, at)
            assert found is not None
            word, at = found[2], found.start(2)
            kind = _TYPES[25].get(word) or _type_of(word, 25)
        elif fixed := _FIXED_TEXT[opened[-1]].match(text, at):
            word, kind = fixed[0], T.INTERPOLATED_TEXT
        else:
            word = text[at : at + 1]
            kind = {"": EOF, "{": T.LBRACE, opened[-1]: T.INTERPOLATION_END}.get(word, T.STRAY)
        if kind in (T.LBRACE, T.INTERPOLATION_START):
            opened.append(word[-1])
        elif kind in (T.RBRACE, T.INTERPOLATION_END) and len(opened) > 1:
            opened.pop()
        if kind != T.COMMENT:
            tokens.append((kind, word, at, at + len(word)))
        at += len(word)
    return tokens


# The types that the grammar's `name` rule takes.
NAME_TYPES = frozenset({T.IDENTIFIER, T.QUOTED_NAME, *(kind for word, kind in _SPELLINGS.items() if word[0].isalpha())})


def unquoted(name: str) -> str:
    """The name in a QUOTED_NAME."""
    return name[1:-1].replace("``", "`")
