"""Calls, collections, comprehensions, CASE and subquery expressions."""

from __future__ import annotations

from typing import Any

from cypherguard.syntax import nodes as n
from cypherguard.syntax.builder.registry import Parts, after, builds, every, first, has, kind_of, names, refuse, words
from cypherguard.syntax.generated.CypherParser import CypherParser as T
from cypherguard.syntax.tokenizer import Token

# Functions whose argument at this place is a word, and the words that it can be.
_KEYWORD_ARGUMENTS = {
    "normalize": (1, ("NFC", "NFD", "NFKC", "NFKD")),
    "vector_distance": (2, ("COSINE", "DOT", "EUCLIDEAN", "EUCLIDEAN_SQUARED", "HAMMING", "MANHATTAN")),
    "vector_norm": (1, ("EUCLIDEAN", "MANHATTAN")),
}


@builds("parenthesized")
def parenthesized(parts: Parts) -> Any:
    return parts[1] if len(parts) == 3 else n.PatternExpression(parts[0])


@builds("bracketed")
def bracketed(parts: Parts) -> Any:
    return parts[0] if len(parts) == 1 else n.ListLiteral(tuple(parts[1:-1:2]))


@builds("mapLiteral")
def map_literal(parts: Parts) -> n.MapLiteral:
    return n.MapLiteral(tuple(parts[1:-1:2]))


@builds("mapEntry")
def map_entry(parts: Parts) -> n.MapEntry:
    return n.MapEntry(parts[0].text, parts[2])


@builds("mapProjection")
def map_projection(parts: Parts) -> n.MapProjection:
    return n.MapProjection(parts[0], tuple(parts[2:-1:2]))


@builds("projectedEntry")
def projected_entry(parts: Parts) -> Any:
    return parts[0] if len(parts) == 1 else n.PropertySelector(None if parts[1].type == T.STAR else parts[1].text)


@builds("listComprehension")
def list_comprehension(parts: Parts) -> n.ListComprehension:
    return n.ListComprehension(parts[1], parts[3], after(parts, T.WHERE), after(parts, T.BAR))


@builds("patternComprehension")
def pattern_comprehension(parts: Parts) -> n.PatternComprehension:
    pattern = parts[1] if type(parts[1]) is n.Pattern else parts[3].replace(variable=parts[1], start=parts[1].start)
    return n.PatternComprehension(pattern, after(parts, T.WHERE), parts[-2])


@builds("caseBranch")
def case_branch(parts: Parts) -> n.CaseBranch:
    return n.CaseBranch(tuple(parts[1:-2:2]), parts[-1])


@builds("caseExpression")
def case(parts: Parts) -> n.Case:
    subject, branches = None if type(parts[1]) is n.CaseBranch else parts[1], every(parts, n.CaseBranch)
    for branch in branches if subject is None else ():
        if len(branch.conditions) > 1 or _lacks_left_side(branch.conditions[0]):
            refuse(branch, "This WHEN needs a value after CASE to compare with.", "Write one whole condition.")
    return n.Case(subject, branches, after(parts, T.ELSE))


def _lacks_left_side(condition: n.Expression) -> bool:
    left = next(iter(condition.fields().values()), None) if not isinstance(condition, n.Predicate) else condition.left
    return isinstance(left[0] if isinstance(left, tuple) and left else left, n.CaseSubject)


@builds("subqueryExpression")
def subquery_expression(parts: Parts) -> n.SubqueryExpression:
    query = parts[2]
    if type(query) is n.Match:
        query = n.SingleQuery((query,), start=query.start, end=query.end)
    return n.SubqueryExpression(parts[0].text.upper(), query)


@builds("call")
def call(parts: Parts) -> n.FunctionCall:
    name = (parts[0][1],) if parts[1][0] == T.LPAREN else names(parts)
    arguments = [part for part in parts if type(part) is not Token]
    if special := _KEYWORD_ARGUMENTS.get(name[0].lower()):
        place, choices = special
        word = arguments[place] if len(name) == 1 and len(arguments) == place + 1 else None
        if type(word) is n.Variable and word.name.upper() in choices:
            arguments[place] = n.Keyword(word.name.upper(), start=word.start, end=word.end)
        elif word is not None:
            refuse(word, f"This argument must be one of the words {', '.join(choices)}.")
    return n.FunctionCall(name, tuple(arguments), kind_of(parts[2 * len(name)]) == T.DISTINCT)


@builds("specialCall")
def special_call(parts: Parts) -> Any:
    kind, values = parts[0].type, every(parts, n.Expression)
    if kind == T.COUNT:
        return n.CountStar()
    if kind in (T.REDUCE, T.ALLREDUCE):
        return n.Reduce(*values)  # type: ignore[arg-type]
    if kind == T.TRIM:
        side = parts[2].text.upper() if has(parts, T.BOTH, T.LEADING, T.TRAILING) else "BOTH"
        return n.Trim(side, values[0] if len(values) == 2 else None, values[-1])  # type: ignore[arg-type]
    if kind == T.VECTOR:
        coordinates = parts[6:-1]
        keyword = n.Keyword(words(coordinates), start=coordinates[0].start, end=coordinates[-1].end)
        return n.FunctionCall(("vector",), (*values, keyword))
    if kind == T.PROPERTY_EXISTS:
        return n.PropertyExists(parts[2], parts[4].text)
    return n.ListPredicate(parts[0].text.lower(), parts[2], parts[4], after(parts, T.WHERE))


@builds("shortestPath")
def shortest_path(parts: Parts) -> n.PatternExpression:
    """As an expression. The `pattern` rule takes the pattern out again."""
    inner = first(parts, n.Pattern)
    assert inner is not None
    if inner.variable or inner.selector or inner.mode or inner.shortest:
        refuse(inner, f"{parts[0].text}() takes a plain pattern.")
    function = "shortestPath" if parts[0].type == T.SHORTESTPATH else "allShortestPaths"
    return n.PatternExpression(inner.replace(shortest=function, start=parts[0].start, end=parts[-1].end))
