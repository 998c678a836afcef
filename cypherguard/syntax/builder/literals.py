"""Numbers, strings and types."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cypherguard.syntax import nodes as n
from cypherguard.syntax.builder.registry import Parts, builds, every, first, kind_of, refuse, words
from cypherguard.syntax.errors import Edit, shown
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.tokenizer import Token

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", "'": "'", '"': '"', "\\": "\\"}
_ESCAPED_IN_INTERPOLATION = {**_ESCAPED, "{": "{", "}": "}"}
_MAX_DIGITS = 1_000

_TYPE_SYNONYMS = {
    "BOOL": "BOOLEAN",
    "VARCHAR": "STRING",
    **dict.fromkeys(["INT", "INT64", "INTEGER64", "SIGNED INTEGER"], "INTEGER"),
    "FLOAT64": "FLOAT",
    **dict.fromkeys(["TIME WITHOUT TIMEZONE", "TIME WITHOUT TIME ZONE"], "LOCAL TIME"),
    **dict.fromkeys(["TIME WITH TIMEZONE", "TIME WITH TIME ZONE"], "ZONED TIME"),
    **dict.fromkeys(["TIMESTAMP WITHOUT TIMEZONE", "TIMESTAMP WITHOUT TIME ZONE"], "LOCAL DATETIME"),
    **dict.fromkeys(["TIMESTAMP WITH TIMEZONE", "TIMESTAMP WITH TIME ZONE"], "ZONED DATETIME"),
    **dict.fromkeys(["ANY NODE", "VERTEX", "ANY VERTEX"], "NODE"),
    **dict.fromkeys(["ANY RELATIONSHIP", "EDGE", "ANY EDGE"], "RELATIONSHIP"),
    "ANY MAP": "MAP",
    "PATHS": "PATH",
    "ANY PROPERTY VALUE": "PROPERTY VALUE",
    "ANY VALUE": "ANY",
}


def unescape(text: str, escapes: dict[str, str] = _ESCAPED) -> str:
    """A backslash before any other character stays, as it does on the server."""
    return _ESCAPE.sub(lambda found: escapes.get(found[1], found[0]), text) if "\\" in text else text


def integer(token: Token) -> int:
    """The value of an INTEGER_LITERAL. Whether it fits 64 bits depends on its sign, which the analysis knows."""
    text = token.text.replace("_", "")
    base = {"0x": 16, "0o": 8}.get(token.text[:2], 10)
    if base == 10 and text[0] == "0" and token.text != "0":
        _refuse_leading_zero(token)
    digits = text if base == 10 else text[2:]
    if len(digits) < _MAX_DIGITS and digits[:2].lower() not in ("0x", "0o"):
        with suppress(ValueError):
            return int(digits, base)
    return refuse(token, f"{shown(token.text)} is not a number.", code="bad-number")


def _refuse_leading_zero(token: Token) -> None:
    text = token.text
    if text[1] == "X" or not text.strip("01234567"):
        modern = "0x" + text[2:] if text[1] == "X" else "0o" + text[1:]
        message = f"Neo4j 5 removed number literals like {shown(text)}."
        hint = f"Write {shown(modern)}, or drop the leading zero for a decimal number."
        refuse(token, message, hint, "removed-syntax", (Edit(token.start, token.end, modern),))
    refuse(token, "A whole number cannot start with a zero.", code="bad-number")


def _float(token: Token) -> n.FloatLiteral:
    text = token.text.replace("_", "")
    try:
        value = float(text[:-1] if text[-1] in "fFdD" else text)  # the server reads Java's suffixes
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or not text.isascii():
        refuse(token, f"{shown(token.text)} is not a number that a FLOAT can hold.", code="bad-number")
    return n.FloatLiteral(value, start=token.start, end=token.end)


LITERALS: dict[int, Callable[[Token], n.Expression]] = {
    T.STRING_LITERAL: lambda token: n.StringLiteral(unescape(token.text[1:-1]), start=token.start, end=token.end),
    T.INTEGER_LITERAL: lambda token: n.IntegerLiteral(integer(token), start=token.start, end=token.end),
    T.FLOAT_LITERAL: _float,
}


@builds("constant")
def constant(parts: Parts) -> n.Expression:
    kind = parts[0].type
    if kind in (T.TRUE, T.FALSE):
        return n.BooleanLiteral(kind == T.TRUE)
    return n.NullLiteral() if kind == T.NULL else n.FloatLiteral(math.nan if kind == T.NAN else math.inf)


@builds("parameter")
def parameter(parts: Parts) -> n.Parameter:
    name = parts[1]
    if name.type == T.INTEGER_LITERAL and name.text.startswith("0x"):
        refuse(name, "A parameter's name cannot be a hexadecimal number.", "Put it in backticks.")
    return n.Parameter(name.text)


@builds("interpolated25")
def interpolated(parts: Parts) -> n.InterpolatedString:
    return n.InterpolatedString(
        tuple(
            part if kind_of(part) is None else unescape(part.text, _ESCAPED_IN_INTERPOLATION)
            for part in parts
            if kind_of(part) in (None, T.INTERPOLATED_TEXT)
        )
    )


@builds("typeName")
def type_name(parts: Parts) -> n.ValueType:
    if item := first(parts, n.ValueType):
        if parts[0].type != T.ANY:
            return n.ValueType("LIST", (item,))
        return item
    name = words(parts)
    return n.ValueType(
        name.replace(" ( ", "(").replace(" )", ")") if parts[0].type == T.VECTOR else _TYPE_SYNONYMS.get(name, name)
    )


@builds("typePart")
def type_part(parts: Parts) -> Any:
    built: n.ValueType = parts[0].replace()
    for token in parts[1:]:
        if token.type in (T.LIST, T.ARRAY):
            built = n.ValueType("LIST", (built,), start=built.start, end=token.end)
        elif token.type != T.NOT:
            if built.name == "ANY" and built.items:
                refuse(token, "A union of types cannot be NOT NULL as a whole.", "Put NOT NULL on each of its types.")
            built = built.replace(not_null=True)
    return built


@builds("valueType")
def value_type(parts: Parts) -> Any:
    if len(parts) == 1:
        return parts[0]
    union = n.ValueType("ANY", every(parts, n.ValueType), start=parts[0].start, end=parts[-1].end)
    if len({_is_not_null(item) for item in union.items if item.name != "NOTHING"}) > 1:
        refuse(union, "Either all types of a union are NOT NULL, or none is.")
    return union


def _is_not_null(value_type: n.ValueType) -> bool:
    return value_type.items[0].not_null if value_type.name == "ANY" and value_type.items else value_type.not_null
