"""The AST to text. Layout and comments are not kept, and every name is quoted where it needs to be."""

from __future__ import annotations

from cypherguard.syntax.nodes import Node
from cypherguard.syntax.printer import clauses, expressions, patterns
from cypherguard.syntax.printer.pieces import PRINTERS, Pieces

__all__ = ["clauses", "expressions", "patterns", "to_cypher"]


def to_cypher(node: Node) -> str:
    text: list[str] = []
    pending: list[Pieces] = [node]
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            text.append(piece)
        elif isinstance(piece, Node):
            pending.append(PRINTERS[type(piece)](piece))
        elif piece:
            pending += piece[::-1]
    return "".join(text)
