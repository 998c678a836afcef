"""A printer lays a node out as pieces: text, inner nodes, and lists of pieces. None and False stand for nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from cypherguard.syntax.nodes import Node

Pieces = Any
P = TypeVar("P", bound=Callable[[Any], Pieces])

PRINTERS: dict[type[Node], Callable[[Any], Pieces]] = {}


def prints(*classes: type[Node]) -> Callable[[P], P]:
    def register(printer: P) -> P:
        PRINTERS.update(dict.fromkeys(classes, printer))
        return printer

    return register


def joined(items: Iterable[Pieces], separator: str = ", ") -> list[Pieces]:
    """The items that are there, with `separator` between them."""
    return [piece for item in items if item for piece in (separator, item)][1:]


def spaced(*items: Pieces) -> list[Pieces]:
    return joined(items, " ")


def led(keyword: str, value: Pieces) -> Pieces:
    """`keyword value`, or nothing without a value."""
    return [keyword, " ", value] if value else None
