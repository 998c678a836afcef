"""Text to tokens: grammar/CypherLexer.g4 as one regular expression. A test holds the two together."""

from __future__ import annotations

import re
import unicodedata
from functools import cache, partial
from itertools import accumulate
from typing import NamedTuple

from cypherguard.syntax.errors import Fault, Malformed
from cypherguard.syntax.escapes import Decoded
from cypherguard.syntax.generated.CypherParser import CypherParser as T


class Token(NamedTuple):
    """`text` has its Unicode escapes decoded. `start` and `end` are offsets in the caller's text."""

    type: int
    text: str
    start: int
    end: int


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


@cache
def _pattern(version: int, wide: bool) -> re.Pattern[str]:
    """Matches what is skipped, then one token. Only a text beyond ASCII pays for compiling the wide classes."""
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
        r"[][(){},]",
        rf"(?:(?:{digits})?\.{digits}(?:{exponent})?|{digits}{exponent})(?:{letter}{part}*)?",
        f"[0-9]{part}*",
        r"'[^'\\]*(?:\\.[^'\\]*)*'",
        r'"[^"\\]*(?:\\.[^"\\]*)*"',
        "(?:`[^`]*`)+",
        # What is never closed takes the rest. Otherwise each later opener would search to the end again.
        r"(?:['\"`]|/\*).*",
        r"\.\.|::|<>|[!<>+]=|=~|\|\||.|\Z",
    ]
    return re.compile(rf"([{blanks}]*(?:(?://[^\r\n]*|/\*.*?\*/)[{blanks}]*)*)({'|'.join(tokens)})", re.DOTALL)


class _Types(dict[str, int]):
    """A token's type by its text. Words and numbers are remembered, up to a bound."""

    def __init__(self, version: int) -> None:
        super().__init__(_SPELLINGS)
        self.version = version

    def __missing__(self, text: str) -> int:
        first = text[:1]
        if first in ("'", '"', "`"):
            if not _CLOSED.fullmatch(text):
                return T.UNCLOSED
            return T.QUOTED_NAME if first == "`" else T.STRING_LITERAL
        kind = self._classify(text)
        if len(text) < 40:
            if len(self) > _MAX_REMEMBERED:
                self.clear()
            self[text] = kind
        return kind

    def _classify(self, text: str) -> int:
        if not text:
            return EOF
        if kind := _SPELLINGS.get(text.lower() if text.isascii() else text):
            return kind
        if text[-1] in "'\"" and text[0] in "sS":
            return T.INTERPOLATION_START
        if text.startswith("/*"):
            return T.UNCLOSED
        if text[0] in ".0123456789":
            return T.FLOAT_LITERAL if _FLOAT_START.match(text) else T.INTEGER_LITERAL
        if unicodedata.category(text[0]) in _LETTERS and (text.isascii() or all(map(self._fits_name, text))):
            return T.IDENTIFIER
        return T.STRAY

    def _fits_name(self, char: str) -> bool:
        if char > "\uffff" or (self.version == 25 and char in _NOT_IN_25_NAMES):
            return False
        return unicodedata.category(char) in _NAME_PARTS[self.version]


_CLOSED = re.compile(r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|(?:`[^`]*`)+""", re.DOTALL)
_FLOAT_START = re.compile(r"[0-9_]*\.|[0-9](?:_?[0-9])*[eE][-+]?_?[0-9]")
_FIXED_TEXT = {quote: re.compile(rf"(?:[^{quote}\\{{}}]+|\\.)+", re.DOTALL) for quote in "'\""}
_TYPES = {version: _Types(version) for version in (5, 25)}
_new_token = partial(tuple.__new__, Token)


def tokenize(text: str, version: int) -> list[Token]:
    """The tokens of `text`, ending in one EOF. Raises `Malformed` for a bad escape or a lone surrogate."""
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
    return [Token(kind, word, back(start), back(end)) for kind, word, start, end in _scan(decoded.text, version)]


def _scan(text: str, version: int) -> list[Token]:
    pattern = _pattern(version, not text.isascii())
    pieces = pattern.split(text)
    del pieces[::3]  # matches leave no gaps, so what is skipped and tokens now take turns
    if len(pieces) > 2 and not pieces[-3]:  # after trailing space, the end matches twice
        del pieces[-2:]
    words = pieces[1::2]
    types = [*map(_TYPES[version].__getitem__, words)]
    if T.INTERPOLATION_START in types:
        return _scan_interpolated(text, pattern)
    offsets = [*accumulate(map(len, pieces))]
    return [*map(_new_token, zip(types, words, offsets[::2], offsets[1::2], strict=True))]


def _scan_interpolated(text: str, pattern: re.Pattern[str]) -> list[Token]:
    """Token by token, since inside `s"..."` other rules hold."""
    tokens: list[Token] = []
    opened = ["{"]  # a quote while in fixed text, a brace while in code
    at = 0
    while not tokens or tokens[-1].type != EOF:
        if opened[-1] == "{":
            found = pattern.match(text, at)
            assert found is not None
            word, at = found[2], found.start(2)
            kind = _TYPES[25][word]
        elif fixed := _FIXED_TEXT[opened[-1]].match(text, at):
            word, kind = fixed[0], T.INTERPOLATED_TEXT
        else:
            word = text[at : at + 1]
            kind = {"": EOF, "{": T.LBRACE, opened[-1]: T.INTERPOLATION_END}.get(word, T.STRAY)
        if kind in (T.LBRACE, T.INTERPOLATION_START):
            opened.append(word[-1])
        elif kind in (T.RBRACE, T.INTERPOLATION_END) and len(opened) > 1:
            opened.pop()
        tokens.append(Token(kind, word, at, at + len(word)))
        at += len(word)
    return tokens


# The types that the grammar's `name` rule takes.
NAME_TYPES = frozenset({T.IDENTIFIER, T.QUOTED_NAME, *(kind for word, kind in _SPELLINGS.items() if word[0].isalpha())})


def as_name(token: Token) -> Token:
    """A keyword or a backticked name as an identifier whose text is the name."""
    kind, text, start, end = token
    if kind == T.QUOTED_NAME:
        text = text[1:-1].replace("``", "`")
    return _new_token((T.IDENTIFIER, text, start, end))
