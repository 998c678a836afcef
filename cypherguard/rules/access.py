from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from cypherguard.rules.base import Context, Rule
from cypherguard.syntax import nodes as n


class AccessRule(Rule):
    """The query reads nothing that the policy hides, and no node outside its scope. It passes only what is proved.

    The rule runs under a policy with `hidden_labels`, `hidden_relationship_types`, `hidden_properties` or `scope`.

    A guarded database rewrites each query to stay in scope, and takes hidden properties out of whole nodes.
    `validate()` does neither, so by itself it also refuses text that `scoped()` did not write, whole nodes and paths
    that may hold a hidden property, and full-text and vector indexes that may cover one. docs/access.md says what each
    of the two assumes.
    """

    name = "access"
    codes: ClassVar[Mapping[str, str]] = {
        "hidden-label": "A hidden label is named.",
        "hidden-type": "A hidden relationship type is named.",
        "hidden-property": "A property is read from something that may hide it.",
        "all-properties": "`properties()`, `keys()`, `.*`, a computed key or another function could read a hidden one.",
        "whole-element": "A node, relationship or path is returned whole, and nothing will redact it.",
        "open-node": "A node without a label, or inside a path, could have a hidden one.",
        "open-hop": "A relationship without a type could have a hidden one.",
        "dynamic-label": "`$(...)` could name a hidden label or type.",
        "hidden-index": "A full-text or vector index covers hidden data, or is not known.",
        "hidden-write": "A write could change or uncover hidden data.",
        "opaque": "A procedure, plug-in function, command or nested pattern could show hidden data.",
        "unscoped": "The text can match another tenant's nodes, and nothing will rewrite it.",
        "unscopable": "A write, command, procedure, plug-in function or nested pattern cannot be kept in scope.",
        "too-large": "The query has too many patterns, or too many loops within loops, to be followed.",
        "reserved-parameter": "The query or its parameters use the name under which the tenant is passed.",
    }

    def visit_Statement(self, _node: n.Statement, context: Context) -> None:
        if context.policy.has_access_rules:
            for refusal in context._access.refusals:
                context.error(*refusal)
