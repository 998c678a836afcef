"""Schema, administration and listing commands."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, TypeVar

from cypherguard.syntax import nodes as n
from cypherguard.syntax.builder.literals import LITERALS, integer
from cypherguard.syntax.builder.registry import Parts, builds, first, kind_of, refuse
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.quoting import backticked, is_plain_name
from cypherguard.syntax.tokenizer import Token

C = TypeVar("C", bound=n.Command)


def _part(part: Any) -> Any:
    if type(part) is not Token:
        return part
    return LITERALS[part.type](part) if part.type in LITERALS else part.text.upper()


def _listing(cls: type[C], parts: Parts) -> C:
    if yields := first(parts, n.Yield):
        return cls(tuple(map(_part, parts[:-1])), yields)
    if kind_of(parts[-2]) == T.WHERE:
        return cls(tuple(map(_part, parts[:-2])), where=parts[-1])
    return cls(tuple(map(_part, parts)))


@builds("word")
def word(parts: Parts) -> n.Name:
    return n.Name(parts[0].text)


@builds("glob")
def glob(parts: Parts) -> n.Glob:
    for left, right in pairwise(parts):
        if T.DOT not in (left.type, right.type) and (_is_backticked(left) or _is_backticked(right)):
            refuse(right, "Backticks must enclose all that stands between two dots of a glob.")
    quoted = (part.type == T.IDENTIFIER and not is_plain_name(part.text) for part in parts)
    return n.Glob(
        "".join(backticked(part.text) if quote else part.text for part, quote in zip(parts, quoted, strict=True))
    )


def _is_backticked(part: Token) -> bool:
    return part.type == T.IDENTIFIER and part.end - part.start == len(backticked(part.text))


@builds("count")
def count(parts: Parts) -> n.IntegerLiteral:
    return n.IntegerLiteral(integer(parts[-1]) * (-1 if len(parts) == 2 else 1))


@builds("schemaCommand")
def schema_command(parts: Parts) -> n.SchemaCommand:
    return n.SchemaCommand(tuple(map(_part, parts)))


@builds("adminCommand")
def admin_command(parts: Parts) -> n.AdminCommand:
    return n.AdminCommand(tuple(map(_part, parts)))


@builds("adminListing")
def admin_listing(parts: Parts) -> n.AdminCommand:
    return _listing(n.AdminCommand, parts)


@builds("showClause")
def show(parts: Parts) -> n.Show:
    return _listing(n.Show, parts)


@builds("terminateClause")
def terminate(parts: Parts) -> n.Terminate:
    return _listing(n.Terminate, parts)
