"""The parser's trace to the AST, from the leaves up and without recursion."""

from __future__ import annotations

from typing import Any

from cypherguard.syntax.builder import clauses, commands, expressions, literals, operators, patterns, queries
from cypherguard.syntax.builder.registry import BUILDERS
from cypherguard.syntax.nodes import Node, Statement
from cypherguard.syntax.parser import Trace

__all__ = ["build", "clauses", "commands", "expressions", "literals", "operators", "patterns", "queries"]

# A node is frozen once `build` returns it. Until then each rule stretches it over all that the rule matched.
_set_start = vars(Node)["start"].__set__
_set_end = vars(Node)["end"].__set__


def build(trace: Trace, version: int) -> Statement:
    builders = BUILDERS[version]
    stack: list[Any] = []
    opened: list[tuple[int, int]] = []
    for entry in trace:
        if type(entry) is int:
            opened.append((entry, len(stack)))
        elif entry is not None:
            stack.append(entry)
        else:
            rule, mark = opened.pop()
            builder = builders[rule]
            if builder is not None:
                parts = stack[mark:]
                node = builder(parts)
                if node is not parts[0]:
                    _set_start(node, parts[0].start)
                    _set_end(node, parts[-1].end)
                    stack[mark:] = (node,)
    statement: Statement = stack[0]
    return statement
