"""The tokens inside a node that a finding points at or a fix edits. They are looked up only when one is needed."""

from __future__ import annotations

from itertools import pairwise

from cypherguard.syntax.errors import Edit
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.nodes import (
    FunctionCall,
    HasLabels,
    LabelUpdate,
    Node,
    NodePattern,
    Property,
    RelationshipPattern,
)
from cypherguard.syntax.tokenizer import NAME_TYPES, Token, tokenize


def _tokens(text: str, start: int, end: int) -> list[Token]:
    return [
        token._replace(start=token.start + start, end=token.end + start) for token in tokenize(text[start:end], 25)[:-1]
    ]


def name_extent(text: str, node: Node) -> tuple[int, int]:
    """Where the name stands in a label, a variable, a map entry, `.key` or `n.key`. Other nodes are all name."""
    start = node.subject.end if isinstance(node, Property) else node.start
    found = next((token for token in _tokens(text, start, node.end) if token.type in NAME_TYPES), None)
    return (found.start, found.end) if found else (node.start, node.end)


def labels_follow_is(text: str, node: NodePattern | RelationshipPattern | HasLabels | LabelUpdate) -> bool:
    """Whether IS, and not a colon, leads to the node's labels. The tree is the same for both."""
    labels = node.labels[0] if isinstance(node, LabelUpdate) else node.labels
    start = node.subject.end if isinstance(node, HasLabels) else node.start
    return labels is not None and _tokens(text, start, labels.start)[-1].type != T.COLON


def call_edits(text: str, call: FunctionCall, opening: str, closing: str | None = None) -> tuple[Edit, ...]:
    """Replace a call's `name(`, and its `)` if `closing` is given."""
    tokens = _tokens(text, call.start, call.end)
    wrapped = next(at for at, token in enumerate(tokens) if token.type != T.LPAREN)
    opener = next(token for token in tokens[wrapped:] if token.type == T.LPAREN)
    edits = [Edit(tokens[wrapped].start, opener.end, opening)]
    if closing is not None:
        closer = tokens[-1 - wrapped]
        gap = " " * (closing[-1].isalnum() and text[closer.end : closer.end + 1].isalnum())
        edits.append(Edit(closer.start, closer.end, closing + gap))
    return tuple(edits)


def turning_edits(text: str, hop: RelationshipPattern) -> tuple[Edit, ...]:
    """Move the head of a directed relationship to its other end."""
    tokens = _tokens(text, hop.start, hop.quantifier.start if hop.quantifier else hop.end)
    first, last = tokens[0], tokens[-1]
    if hop.direction == "out":
        return Edit(first.start, first.start, "<"), Edit(last.start, last.end, "")
    return Edit(first.start, first.end, ""), Edit(last.end, last.end, ">")


def colon_edits(text: str, node: Node) -> tuple[Edit, ...]:
    """Drop each colon that follows a `|`."""
    tokens = _tokens(text, node.start, node.end)
    pairs = pairwise(tokens)
    return tuple(Edit(colon.start, colon.end, "") for bar, colon in pairs if (bar.type, colon.type) == (T.BAR, T.COLON))
