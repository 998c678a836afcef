"""Why a text is not Cypher."""

from __future__ import annotations

from typing import Any, NamedTuple

from cypherguard.errors import CypherGuardError
from cypherguard.syntax.nodes import Node
from cypherguard.syntax.source import Span


class Edit(NamedTuple):
    """Replace `text[start:end]` with `replacement`."""

    start: int
    end: int
    replacement: str


class Fault(NamedTuple):
    """What is wrong at `text[start:end]`. `edits` respell it and keep its meaning."""

    code: str
    message: str
    start: int
    end: int
    hint: str | None = None
    edits: tuple[Edit, ...] = ()


class Malformed(Exception):
    """Carries a fault out of the tokenizer, the parser or the builder."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Mismatch(Exception):
    """No statement goes on with the token at `index`. `expected` is set where only one type would do."""

    def __init__(self, index: int, expected: int | None = None) -> None:
        self.index = index
        self.expected = expected


class CypherSyntaxError(CypherGuardError, ValueError):
    """The text is not one Cypher statement."""

    def __init__(self, message: str, span: Span, code: str, hint: str | None = None) -> None:
        super().__init__(f"{span.line}:{span.column} {message}{f' {hint}' if hint else ''}")
        self.message = message
        self.span = span
        self.code = code
        self.hint = hint

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message, self.span, self.code, self.hint)


def shown(text: str, width: int = 40) -> str:
    """A piece of a query for a message: short, on one line, and with nothing invisible."""
    short = text if len(text) <= width else text[: width - 1] + "…"
    if not short.isprintable():
        short = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in short)
    return f"`{short}`"


def quoted(text: str, node: Node) -> str:
    """The start of a node's own text, for a message."""
    return shown(text[node.start : min(node.end, node.start + 41)])
