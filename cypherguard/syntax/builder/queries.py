"""Statements, and the ways in which queries combine."""

from __future__ import annotations

from typing import Any

from cypherguard.syntax import nodes as n
from cypherguard.syntax.builder.registry import Parts, after, builds, every, first, kind_of, refuse
from cypherguard.syntax.errors import shown
from cypherguard.syntax.generated.CypherParser import CypherParser as T


@builds("statement")
def statement(parts: Parts) -> n.Statement:
    query: Any = parts[0]
    if len(parts) == 2 and isinstance(query, n.Query):
        return n.Statement(query)
    query, command = first(parts, n.Query), every(parts, n.Clause)
    if command:
        if query and not (type(query) is n.SingleQuery and [type(clause) for clause in query.clauses] == [n.Use]):
            refuse(command[0], "This command must be a statement of its own.")
        clauses = (*query.clauses, *command) if query else command
        query = n.SingleQuery(clauses, start=clauses[0].start, end=clauses[-1].end)
    mode: Any = None
    version = None
    options = []
    for at, part in enumerate(parts):
        kind = kind_of(part)
        if kind in (T.EXPLAIN, T.PROFILE):
            if mode not in (None, part.text.upper()):
                refuse(part, "A statement cannot have both EXPLAIN and PROFILE.")
            mode = part.text.upper()
        elif kind in (T.INTEGER_LITERAL, T.FLOAT_LITERAL):
            if part.text not in ("5", "25") or version not in (None, int(part.text)):
                refuse(part, f"{shown(part.text)} cannot be the version here.", "Write one of CYPHER 5 and CYPHER 25.")
            version = int(part.text)
        elif kind == T.EQ:
            options.append(_option(parts[at - 1], parts[at + 1]))
    return n.Statement(query, mode, version, tuple(options))


def _option(key: Any, value: Any) -> n.Option:
    # The server reads the prefix with another lexer, which agrees with this one on plain words only.
    for word in (key, value):
        if not (word.text.isascii() and word.text.isidentifier() and len(word.text) == word.end - word.start):
            refuse(word, "An option after CYPHER must be a plain word.")
    return n.Option(key.text, value.text, start=key.start, end=value.end)


@builds("query")
def query(parts: Parts) -> Any:
    if len(parts) == 1:
        return parts[0]
    steps: list[Parts] = [[]]
    for part in parts:
        if kind_of(part) == T.NEXT:
            steps.append([])
        else:
            steps[-1].append(part)
    return _union(steps[0]) if len(steps) == 1 else n.Next(tuple(map(_union, steps)))


def _union(parts: Parts) -> Any:
    if len(parts) == 1:
        return parts[0]
    if type(parts[0]) is n.Conditional:
        refuse(parts[1], "UNION cannot follow a WHEN branch.", "Put the branches or the union in braces.")
    joints = [(part, kind_of(parts[at + 1]) != T.ALL) for at, part in enumerate(parts) if kind_of(part) == T.UNION]
    for token, distinct in joints:
        if distinct != joints[0][1]:
            refuse(token, "UNION and UNION ALL cannot be mixed.", "Put one of them in a CALL subquery.")
    return n.Union(every(parts, n.Query), joints[0][1], start=parts[0].start, end=parts[-1].end)


@builds("singleQuery")
def single_query(parts: Parts) -> Any:
    block = parts[-1]
    if type(block) is not n.Block:
        return n.SingleQuery(tuple(parts))
    if len(parts) == 1:
        return block
    if len(parts) > 2 or type(parts[0]) is not n.Use:
        refuse(block, "A query in braces cannot follow a clause.", "Write CALL before it.")
    return block.replace(use=parts[0])


@builds("block25")
def block(parts: Parts) -> n.Block:
    return n.Block(parts[1])


@builds("when")
def when(parts: Parts) -> n.When:
    return n.When(parts[1], parts[3])


@builds("conditional25")
def conditional(parts: Parts) -> n.Conditional:
    return n.Conditional(every(parts, n.When), after(parts, T.ELSE))
