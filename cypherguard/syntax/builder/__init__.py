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
_set_start = vars(Node)["start"].__set__
_set_end = vars(Node)["end"].__set__


def build(trace: Trace, version: int) -> tuple[Statement, bool]:
    """The tree, and whether it uses syntax that only this version has."""
    builders = BUILDERS[version]
    stack: list[Any] = []
    opened: list[int] = []  # of each rule that has not ended: its number, and where its parts start
    own_syntax = False
    for entry in trace:
        if entry is None:
            mark, rule = opened.pop(), opened.pop()
            if rule in RULE_VERSIONS:
                if RULE_VERSIONS[rule] != version:
                    raise Malformed(wrong_version(stack[mark].start, stack[mark].end, version))
                own_syntax = True
            builder = builders[rule]
            if builder is not None:
                parts = stack[mark:]
                node = builder(parts)
                if node is not parts[0]:
                    _set_start(node, parts[0].start)
                    _set_end(node, parts[-1].end)
                    stack[mark:] = (node,)
        elif type(entry) is int:
            opened += entry, len(stack)
        else:
            stack.append(entry)
    return stack[0], own_syntax
