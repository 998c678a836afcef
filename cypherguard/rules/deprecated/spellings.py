"""Deprecated ways to spell a name, and spellings that Cypher 25 reads differently."""

from __future__ import annotations

import unicodedata

from cypherguard.diagnostics import Edit
from cypherguard.rules.base import Context
from cypherguard.rules.deprecated.reporting import target, warn
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown
from cypherguard.syntax.anchors import colon_edits, partly_quoted_names, plain_names
from cypherguard.syntax.quoting import backticked

_CHANGES = "Cypher 25 reads it differently."


def characters_in_names(_node: n.Statement, context: Context) -> None:
    for name, start, end in plain_names(context.text) if context.version == 5 else ():
        if not (name.isascii() and name.isidentifier()) and (char := next(filter(_is_deprecated, name), None)):
            message = f"U+{ord(char):04X} in a name without backticks is deprecated, and Cypher 25 rejects it."
            warn(context, (start, end), message, "Put the name in backticks.", [Edit(start, end, backticked(name))])


def _is_deprecated(char: str) -> bool:
    category = unicodedata.category(char)
    return char in "$¢£¤¥\u2e2f" or category == "Cc" or (category == "Cf" and char <= "\uffff")


def graph_name(clause: n.Use | n.Command, context: Context) -> None:
    for name, start, end in partly_quoted_names(context.text, clause) if context.version == 5 else ():
        message = "Backticks around a part of a graph's name are deprecated, and Cypher 25 rejects them."
        warn(context, (start, end), message, f"Write {shown(name)}.")


def element(node: n.NodePattern | n.RelationshipPattern, context: Context) -> None:
    labels = node.labels
    if labels is None:
        if node.properties and node.variable and node.variable.name.lower() == "where":
            _keyword_as_variable(node.variable, context)
    elif type(labels) is n.LabelOr and labels.colons and not context.facts.problems:
        warn(context, labels, "The colon after `|` is deprecated.", "Write `:A|B`.", colon_edits(context.text, labels))


def keyword_after_when(node: n.Case, context: Context) -> None:
    for condition in (each for branch in node.branches for each in branch.conditions) if node.subject else ():
        match condition:
            case n.Arithmetic([n.Variable(name) as variable, *_], ["+" | "-", *_]) if name.lower() == "contains":
                _keyword_as_variable(variable, context)
            case n.Subscript(n.Variable(name) as variable) if name.lower() == "in":
                _keyword_as_variable(variable, context)


def _keyword_as_variable(variable: n.Variable, context: Context) -> None:
    if target(context) == 5 and context.text[variable.start].isalpha():
        message = f"{shown(variable.name)} as a variable is deprecated here. {_CHANGES}"
        edits = [Edit(variable.start, variable.end, backticked(variable.name))]
        warn(context, variable, message, "Put it in backticks.", edits)


def label_test_after_plus(node: n.Arithmetic, context: Context) -> None:
    last = node.operands[-1]
    if type(last) is n.HasLabels and node.operators[-1] == "+" and last.start == last.subject.start:
        edits = [Edit(last.start, last.start, "("), Edit(last.end, last.end, ")")]
        warn(context, last, f"A label test after `+` is deprecated. {_CHANGES}", "Put it in parentheses.", edits)
