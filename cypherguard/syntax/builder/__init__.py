"""The parser's trace to the AST, from the leaves up and without recursion."""

from __future__ import annotations

from typing import Any

from cypherguard.syntax.builder import clauses, commands, expressions, literals, operators, patterns, queries
from cypherguard.syntax.builder.registry import BUILDERS
from cypherguard.syntax.errors import Malformed
from cypherguard.syntax.nodes import Node, Statement
from cypherguard.syntax.shortcuts import Trace
from cypherguard.syntax.versions import RULE_VERSIONS, wrong_version

__all__ = ["build", "clauses", "commands", "expressions", "literals", "operators", "patterns", "queries"]

# A node is frozen once `build` returns it. Until then each rule stretches it over all that the rule matched.
_set_start = vars(Node._Slots)["start"].__set__
_set_end = vars(Node._Slots)["end"].__set__


def build(trace: Trace, version: int) -> tuple[Statement, bool]:
    """The tree, and whether it uses syntax that only this version has."""
    builders = BUILDERS[version]
    parts: list[Any] = []  # what the innermost open rule has matched so far
    opened: list[tuple[int, list[Any]]] = []  # each rule that has not ended, with the parts of the rule around it
    own_syntax = False
    for entry in trace:
        if entry is None:
            rule, around = opened.pop()
            if rule in RULE_VERSIONS:
                if RULE_VERSIONS[rule] != version:
                    raise Malformed(wrong_version(parts[0].start, parts[0].end, version))
                own_syntax = True
            builder = builders[rule]
            if builder is None or (node := builder(parts)) is parts[0]:
                around += parts
            else:
                _set_start(node, parts[0].start)
                _set_end(node, parts[-1].end)
                around.append(node)
            parts = around
        elif type(entry) is int:
            opened.append((entry, parts))
            parts = []
        else:
            parts.append(entry)
    return parts[0], own_syntax
