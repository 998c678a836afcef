"""The shape of a query: its tree, with parameters in place of the literals that are only data."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

from cypherguard.analysis import catalog
from cypherguard.database.cache import cached_by_text
from cypherguard.syntax import children, transform, walk
from cypherguard.syntax import nodes as n
from cypherguard.syntax.errors import Malformed
from cypherguard.syntax.reading import readings

LITERALS = (n.StringLiteral, n.IntegerLiteral, n.FloatLiteral, n.BooleanLiteral, n.NullLiteral)

# These write, but take only data and names. The arguments of any other procedure that is not harmless may be code.
_WRITE_DATA = ("apoc.create.", "apoc.merge.", "apoc.nodes.", "db.create")


class Shape(NamedTuple):
    """`risk` says why the shape would admit more than other data: its caller also chooses code or a resource."""

    tree: n.Statement
    risk: str | None


@partial(cached_by_text, size=128)
def trees_of(text: str) -> tuple[n.Statement, ...]:
    """Each way in which a server could read the text. There is none if it does not parse."""
    try:
        return tuple(reading.tree for reading in readings(text, None))
    except Malformed:
        return ()


def shape_of(tree: n.Statement) -> Shape:
    every = walk(tree)
    fixed = {
        id(part) for node in every for name in _names(node) for part in walk(name) if type(part) is n.StringLiteral
    }
    risk = None
    for node in every:
        for place, what in _code_and_resources(node):
            if place is None:
                risk = risk or f"without brackets, the caller's parameters become {what}"
                continue
            parts = walk(place)
            if any(isinstance(part, n.Variable) for part in parts):  # any value in the query could flow here
                parts = every
            fixed.update(map(id, parts))
            if parameter := next((part for part in parts if isinstance(part, n.Parameter)), None):
                risk = risk or f"{parameter.to_cypher()} lets the caller choose {what}"
    return Shape(_parameterized(tree, fixed), risk)


@cached_by_text
def fingerprint(text: str) -> str | None:
    """The same for queries of one shape, whatever their layout and the names of their parameters."""
    if not (trees := trees_of(text)):
        return None
    tree = shape_of(trees[0]).tree
    names = dict.fromkeys(node.name for node in walk(tree) if isinstance(node, n.Parameter))
    numbers = {name: str(number) for number, name in enumerate(names)}
    numbered = transform(tree, lambda node: n.Parameter(numbers[node.name]) if isinstance(node, n.Parameter) else node)
    return hashlib.sha256(numbered.to_cypher().encode(errors="surrogatepass")).hexdigest()[:16]


def without_literals(tree: n.Statement) -> n.Statement:
    return _parameterized(tree, set())


def _parameterized(tree: n.Statement, fixed: set[int]) -> n.Statement:
    """A list of literals becomes one parameter, so that its length is no part of the shape. A map keeps its keys."""
    every = walk(tree)
    constant: set[int] = set()
    for node in reversed(every):
        is_value = isinstance(node, (*LITERALS, n.ListLiteral, n.MapLiteral, n.MapEntry)) and id(node) not in fixed
        if is_value and all(id(child) in constant for child in children(node)):
            constant.add(id(node))
    found: list[n.Node] = []
    pending: list[n.Node] = [tree]
    while pending:
        if id(node := pending.pop()) in constant and not isinstance(node, n.MapLiteral | n.MapEntry):
            found.append(node)
        else:
            pending += children(node)
    taken = {node.name for node in every if isinstance(node, n.Parameter)}
    names = (name for number in count(1) if (name := f"p{number}") not in taken)
    parameters = {id(node): n.Parameter(next(names)) for node in sorted(found, key=lambda node: node.start)}
    return transform(tree, lambda node: parameters.get(id(node), node))


def _code_and_resources(node: n.Node) -> Iterator[tuple[n.Node | None, str]]:
    """The parts of `node` whose values are more than data. None stands for arguments that the text does not show."""
    match node:
        case n.LoadCsv():
            yield node.source, "the URL of LOAD CSV"
        case n.Use(graph=n.Expression() as graph):
            yield graph, "the graph"
        case n.Search(index=n.Expression() as index):
            yield index, "the index"
        case n.DynamicLabel():
            yield node.expression, "a label or a relationship type"
        case n.Command():
            yield from ((part, "what the command acts on") for part in node.parts if isinstance(part, n.Node))
        case n.ProcedureCall() | n.FunctionCall() if len(node.name) > 1 or isinstance(node, n.ProcedureCall):
            name, arguments = ".".join(node.name), (None,) if node.arguments is None else node.arguments
            if name.startswith("db.index.") and ".query" in name:
                yield from ((argument, f"the index of {name}") for argument in arguments[:1])
            elif catalog.risk_of(name) != "harmless" and not _writes_data(name):
                yield from (
                    (argument, f"an argument of {name}, which may be code or a resource") for argument in arguments
                )


def _names(node: n.Node) -> tuple[n.Expression, ...]:
    """The parts of `node` in which a string is the name of a property, a label or a type."""
    if isinstance(node, n.Subscript):
        return (node.index,)
    if isinstance(node, n.ProcedureCall) and _writes_data(".".join(node.name)):
        return tuple(argument for argument in node.arguments or () if not isinstance(argument, n.MapLiteral))
    return ()


def _writes_data(name: str) -> bool:
    return name.startswith(_WRITE_DATA) and catalog.risk_of(name) == "write"
