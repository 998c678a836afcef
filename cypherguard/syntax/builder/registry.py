"""How a function becomes the builder of a grammar rule, and what builders share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from cypherguard.syntax.errors import Edit, Fault, Malformed
from cypherguard.syntax.generated.CypherParser import CypherParser
from cypherguard.syntax.tokenizer import Token

# What a rule matched: its tokens, and what the rules inside it built. A name is always an IDENTIFIER token.
Parts = list[Any]
Builder = Callable[[Parts], Any]
B = TypeVar("B", bound=Builder)
N = TypeVar("N")

# By version and rule number. A rule without a builder hands its parts to the rule around it.
BUILDERS: dict[int, list[Builder | None]] = {version: [None] * len(CypherParser.ruleNames) for version in (5, 25)}


def builds(*rules: str, versions: tuple[int, ...] = (5, 25)) -> Callable[[B], B]:
    def register(builder: B) -> B:
        for version in versions:
            for rule in rules:
                BUILDERS[version][CypherParser.ruleNames.index(rule)] = builder
        return builder

    return register


def kind_of(part: Any) -> int | None:
    """A token's type, or None for a node."""
    return part[0] if type(part) is Token else None


def has(parts: Parts, *kinds: int) -> bool:
    return any(type(part) is Token and part[0] in kinds for part in parts)


def after(parts: Parts, *kinds: int) -> Any:
    """What follows the first token of one of these types, or None."""
    for at, part in enumerate(parts):
        if type(part) is Token and part[0] in kinds:
            return parts[at + 1]
    return None


def every(parts: Parts, cls: type[N]) -> tuple[N, ...]:
    return tuple([part for part in parts if isinstance(part, cls)])


def first(parts: Parts, cls: type[N]) -> N | None:
    for part in parts:
        if isinstance(part, cls):
            return part
    return None


def names(parts: Parts) -> tuple[str, ...]:
    return tuple([part[1] for part in parts if type(part) is Token and part[0] == CypherParser.IDENTIFIER])


def words(parts: Parts) -> Any:
    """The tokens in upper case, parted by spaces."""
    return " ".join([part[1].upper() for part in parts if type(part) is Token])


def refuse(
    part: Any, message: str, hint: str | None = None, code: str = "invalid-syntax", edits: tuple[Edit, ...] = ()
) -> NoReturn:
    """The grammar let through something that the server does not."""
    raise Malformed(Fault(code, message, part.start, part.end, hint, edits))
