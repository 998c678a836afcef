"""The tokens inside a node that a finding points at or a fix edits. They are looked up only when one is needed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from cypherguard.syntax.errors import Edit
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.nodes import (
    Command,
    FunctionCall,
    HasLabels,
    LabelUpdate,
    Name,
    Node,
    NodePattern,
    ProcedureCall,
    Property,
    RelationshipPattern,
    Subquery,
    Use,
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


def called_name_extent(text: str, call: FunctionCall | ProcedureCall) -> tuple[int, int]:
    """Where the dotted name of a call stands."""
    tokens = _tokens(text, call.start, call.arguments[0].start if call.arguments else call.end)
    names = [token for token in tokens if token.type in NAME_TYPES]
    first = 1 + call.optional if isinstance(call, ProcedureCall) else 0
    # Cypher 25 may cut a Cypher 5 name into other tokens.
    parts = names[first : first + len(call.name)]
    return (parts[0].start, parts[-1].end) if parts else (call.start, call.end)


def opening_brace(text: str, clause: Subquery) -> int:
    return next(token.start for token in _tokens(text, clause.start, clause.query.start) if token.type == T.LBRACE)


def plain_names(text: str) -> Iterator[tuple[str, int, int]]:
    """Each name that Cypher 5 reads without backticks, with its start and end."""
    return ((token.text, token.start, token.end) for token in tokenize(text, 5) if token.type == T.IDENTIFIER)


def partly_quoted_names(text: str, clause: Use | Command) -> Iterator[tuple[str, int, int]]:
    """Each dotted name of a graph that has backticks around one of its parts, with its start and end."""
    if isinstance(clause, Use):
        graph = clause.graph if isinstance(clause.graph, tuple) else ()
        names = [token for token in _tokens(text, clause.start, clause.end) if token.type in NAME_TYPES]
        pairs = zip(graph, names[-len(graph) :], strict=False)
        runs = [[Name(part, start=token.start, end=token.end) for part, token in pairs]]
    else:
        runs = []
        for before, part in pairwise(clause.parts):
            if isinstance(part, Name):
                if before != "." or not runs:
                    runs.append([])
                runs[-1].append(part)
    for run in runs:
        if len(run) > 1 and any(text[part.start] == "`" for part in run):
            yield ".".join(part.value for part in run), run[0].start, run[-1].end


def length_edits(text: str, hop: RelationshipPattern, length: str) -> tuple[Edit, ...]:
    """Give a length to a relationship that has no variable and no WHERE."""
    if hop.labels:
        return (Edit(hop.labels.end, hop.labels.end, length),)
    tokens = _tokens(text, hop.start, hop.end)
    if bracket := next((token for token in tokens if token.type == T.LBRACKET), None):
        return (Edit(bracket.end, bracket.end, length),)
    dash = tokens[hop.direction == "in" or len(tokens) == 4]
    return (Edit(dash.end, dash.end, f"[{length}]"),)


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
