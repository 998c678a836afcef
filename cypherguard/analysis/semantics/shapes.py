"""Patterns that parse, and that the server still refuses to search for."""

from __future__ import annotations

from itertools import pairwise

from cypherguard.analysis.entities import selects
from cypherguard.analysis.semantics.checker import TypeCheck
from cypherguard.syntax import nodes as n
from cypherguard.syntax import walk


def check_match_shapes(check: TypeCheck, patterns: tuple[n.Pattern, ...]) -> None:
    for pattern in patterns:
        if not _is_plain(pattern):
            _check_pattern(check, pattern)


def _is_plain(pattern: n.Pattern) -> bool:
    """Nodes joined by single relationships, of which nothing below can complain."""
    after_node = False
    for element in pattern.elements:
        if type(element) is n.NodePattern and not after_node:
            after_node = True
        elif type(element) is n.RelationshipPattern and not (element.length or element.quantifier):
            after_node = False
        else:
            return False
        if type(element.properties) is n.Parameter:
            return False
    return not (pattern.shortest or pattern.selector or pattern.mode)


def _invalid(check: TypeCheck, node: n.Node, message: str, hint: str | None = None) -> None:
    check.report(node, "invalid-pattern", message, hint)


def _check_pattern(check: TypeCheck, pattern: n.Pattern) -> None:
    parts = walk(pattern, skip=(n.Expression, n.LabelExpression))
    hops = [part for part in parts if isinstance(part, n.RelationshipPattern)]
    quantified = [
        part for part in parts if isinstance(part, (n.RelationshipPattern, n.ParenthesizedPath)) and part.quantifier
    ]
    for part in parts:
        if isinstance(part, (n.NodePattern, n.RelationshipPattern)) and isinstance(part.properties, n.Parameter):
            _invalid(
                check, part.properties, "A parameter cannot be a pattern's whole map here.", "Write {key: $map.key}."
            )
        elif isinstance(part, n.Pattern):
            _check_path(check, part, part is pattern)
            if part.variable and part is not pattern and not pattern.selector:
                _invalid(check, part.variable, "Only a whole path can have a name.")
    for hop in hops:
        if hop.length and pattern.mode:
            _invalid(check, hop, f"{pattern.mode} takes no relationship with `*`.", "Write -[...]->{1,3}.")
        elif hop.length:
            _check_length(check, hop)
    for part in quantified:
        _check_quantified(check, part)
    if all(
        isinstance(part, n.ParenthesizedPath) and part.quantifier and not part.quantifier.lower
        for part in pattern.elements
    ):
        _invalid(
            check,
            pattern,
            "This pattern could match no node at all.",
            "Put a node beside it, or repeat it at least once.",
        )
    if pattern.selector and pattern.selector.count == n.IntegerLiteral(0):
        _invalid(check, pattern.selector, "A selector must keep at least one path.")


def _check_path(check: TypeCheck, pattern: n.Pattern, top: bool) -> None:
    elements = pattern.elements
    for left, right in pairwise(elements):
        if not any(
            isinstance(side, n.RelationshipPattern) or getattr(side, "quantifier", None) for side in (left, right)
        ):
            _invalid(
                check,
                right,
                "Two patterns stand side by side.",
                "Part them with a comma, or join them with a relationship.",
            )
    if pattern.selector and not top and selects(pattern):
        _invalid(check, pattern.selector, "A selector belongs at the start of the whole pattern.")
    if not pattern.shortest:
        return
    check.has_old_forms = True
    hop = elements[1] if len(elements) == 3 else None
    if not isinstance(hop, n.RelationshipPattern) or hop.quantifier:
        _invalid(
            check,
            pattern,
            f"{pattern.shortest}() takes one relationship between two nodes.",
            "Use SHORTEST 1 for more.",
        )
    elif hop.properties:
        _invalid(
            check,
            hop.properties,
            f"{pattern.shortest}() takes no properties on its relationship.",
            "Test them in WHERE.",
        )
    elif hop.length and hop.length.lower > 1:
        _invalid(check, hop.length, f"In {pattern.shortest}() the least length is 0 or 1.")


def _check_length(check: TypeCheck, hop: n.RelationshipPattern) -> None:
    if hop.where:
        _invalid(check, hop.where, "A relationship with `*` takes no WHERE.", "Write -[r WHERE ...]->{1,3}.")
    elif hop.labels and any(
        isinstance(part, (n.LabelAnd, n.LabelNot, n.AnyLabel)) for part in walk(hop.labels, n.DynamicLabel)
    ):
        _invalid(check, hop.labels, "A relationship with `*` takes only types and `|`.", "Write -[:!A]->{1,3}.")


def _check_quantified(check: TypeCheck, part: n.RelationshipPattern | n.ParenthesizedPath) -> None:
    assert part.quantifier is not None
    lower, upper = part.quantifier.lower, part.quantifier.upper
    if upper is not None and upper < max(lower, 1):
        _invalid(
            check, part.quantifier, "A quantifier's upper bound must be at least 1, and not below its lower bound."
        )
    if isinstance(part, n.ParenthesizedPath):
        check.budget.spend(part.end - part.start)
        inside = walk(part.pattern, skip=(n.Expression, n.LabelExpression))
        if any(getattr(inner, "quantifier", None) for inner in inside):
            _invalid(check, part, "Quantified patterns cannot be nested.")
        elif not any(isinstance(inner, n.RelationshipPattern) for inner in inside):
            _invalid(check, part, "A quantified pattern needs a relationship.")
        elif part.pattern.variable or part.pattern.shortest:
            _invalid(check, part.pattern, "A quantified pattern cannot be named or be a shortest path.")
