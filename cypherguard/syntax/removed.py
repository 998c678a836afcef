"""Syntax that older Neo4j releases took and models still write, with today's spelling."""

from __future__ import annotations

from cypherguard.syntax.errors import Edit, Fault, shown
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.lookahead import CLOSERS, OPENERS
from cypherguard.syntax.tokenizer import NAME_TYPES, Token


def removed_syntax(text: str, tokens: list[Token], at: int) -> Fault | None:
    """The removed form that explains why `tokens[at]` did not fit, if one does."""
    types = [token.type for token in tokens]
    if types[at] == T.BANG_EQ:
        edits = [Edit(token.start, token.end, "<>") for token in tokens if token.type == T.BANG_EQ]
        return Fault("removed-syntax", "`!=` is not an operator.", *tokens[at][2:], "Write `<>`.", tuple(edits))
    if types[at - 2 : at + 1 : 2] == [T.LBRACE, T.RBRACE] and types[at - 1] in NAME_TYPES:
        return _braced_parameter(text, *tokens[at - 2 : at + 1])
    if types[at - 1 : at + 2] == [T.LBRACE, T.INTEGER_LITERAL, T.RBRACE]:
        return _braced_parameter(text, *tokens[at - 1 : at + 2])
    if types[at] in (T.WHERE, T.BAR):
        return _list_function(tokens, at)
    if types[:4] == [T.CREATE, T.INDEX, T.ON, T.COLON]:
        return _old_index(text, tokens)
    if types[0] in (T.CREATE, T.SHOW) and types[2:3] in ([T.INDEX], [T.INDEXES]) and tokens[1].text.upper() == "BTREE":
        # The options of a BTREE index fit no other kind.
        edits = [Edit(*tokens[1][2:], "RANGE")] * (T.OPTIONS not in types)
        return _fault(tokens[1], tokens[1], "BTREE indexes", "Write RANGE, or POINT or TEXT for such values.", *edits)
    if types[:2] == [T.CREATE, T.CONSTRAINT]:
        return _old_constraint(tokens)
    if types[0] == T.DROP and types[2:3] == [T.ON]:
        return _fault(tokens[0], tokens[2], "dropping by description", "Drop it by its name, which SHOW lists.")
    if types[0] == T.USING and tokens[1].text.upper() == "PERIODIC":
        return _fault(tokens[0], tokens[1], "USING PERIODIC COMMIT", "Write CALL { ... } IN TRANSACTIONS.")
    if types[0] == T.START and types[2:3] == [T.EQ]:
        return _fault(tokens[0], tokens[0], "START", "Write MATCH.")
    if types[at - 2 : at] == [T.CREATE, T.UNIQUE]:
        return _fault(tokens[at - 2], tokens[at - 1], "CREATE UNIQUE", "Write MERGE.")
    return None


def _fault(first: Token, last: Token, what: str, hint: str, *edits: Edit) -> Fault:
    return Fault("removed-syntax", f"Neo4j no longer has {what}.", first.start, last.end, hint, edits)


def _braced_parameter(text: str, opener: Token, name: Token, closer: Token) -> Fault:
    modern = "$" + text[name.start : name.end]
    # Cypher 5 would read a `$` that touches a word as part of it, and the name would run on into the next word.
    lead, trail = (" " * char.isalnum() for char in (text[opener.start - 1], text[closer.end : closer.end + 1]))
    edit = Edit(opener.start, closer.end, lead + modern + trail)
    return _fault(opener, closer, "parameters in braces", f"Write {shown(modern)}.", edit)


def _list_function(tokens: list[Token], at: int) -> Fault | None:
    """`filter(x IN xs WHERE ...)` and `extract(x IN xs | ...)`"""
    opener, closer = (
        _enclosing(tokens, range(at, 0, -1), CLOSERS, OPENERS),
        _enclosing(tokens, range(at, len(tokens)), OPENERS, CLOSERS),
    )
    if not opener or not closer or tokens[opener + 2].type != T.IN:
        return None
    name = tokens[opener - 1]
    if name.text.lower() not in ("filter", "extract"):
        return None
    edits = Edit(name.start, tokens[opener].end, "["), Edit(*tokens[closer][2:], "]")
    return _fault(name, name, f"{name.text.lower()}()", "Write `[x IN list WHERE condition | value]`.", *edits)


def _enclosing(tokens: list[Token], places: range, inward: frozenset[int], outward: frozenset[int]) -> int | None:
    depth = 0
    for place in places:
        depth += (tokens[place].type in inward) - (tokens[place].type in outward)
        if depth < 0:
            return place
    return None


def _old_index(text: str, tokens: list[Token]) -> Fault:
    """`CREATE INDEX ON :Label(a, b)`"""
    hint = "Write CREATE INDEX FOR (n:Label) ON (n.property)."
    if len(tokens) < 9 or tokens[5].type != T.LPAREN:
        return _fault(tokens[2], tokens[3], "this form of CREATE INDEX", hint)
    on, label, opener = tokens[2], tokens[4], tokens[5]
    edits = [Edit(on.start, opener.start, f"FOR (n:{text[label.start : label.end]}) ON ")]
    edits += [Edit(token.start, token.start, "n.") for token in tokens[6:] if token.type in NAME_TYPES]
    return _fault(on, label, "this form of CREATE INDEX", hint, *edits)


def _old_constraint(tokens: list[Token]) -> Fault | None:
    """`CREATE CONSTRAINT ON (n:Label) ASSERT ...`"""
    opener = next((at for at, token in enumerate(tokens) if token.type == T.LPAREN), 0)
    old = [at for at, token in enumerate(tokens) if token.text.upper() == "ASSERT" and tokens[at - 1].type == T.RPAREN]
    edits = [Edit(*tokens[opener - 1][2:], "FOR")] * (tokens[opener - 1].type == T.ON)
    if old:
        edits.append(Edit(*tokens[old[0]][2:], "REQUIRE"))
        tested = tokens[old[0] + 1 : old[0] + 7]
        if [token.type for token in tested[:2] + tested[5:]] == [T.EXISTS, T.LPAREN, T.RPAREN]:
            edits += Edit(tested[0].start, tested[1].end, ""), Edit(*tested[5][2:], " IS NOT NULL")
    if not edits:
        return None
    return _fault(tokens[0], tokens[1], "constraints with ON and ASSERT", "Write FOR and REQUIRE.", *edits)
