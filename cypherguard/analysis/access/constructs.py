"""What no rewrite can confine, and the hidden labels and types that a query names."""

from __future__ import annotations

from collections.abc import Collection

from cypherguard.analysis import catalog
from cypherguard.analysis.access.hidden import HiddenData
from cypherguard.analysis.budget import OverBudget
from cypherguard.analysis.facts import Facts
from cypherguard.analysis.indexes import hit_column, index_uses
from cypherguard.policy import Scope
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk

# The check of scopes and the rewrite hold each element of a pattern against each part of the query.
_MOST_PAIRS = 500_000


def check_size(tree: n.Statement) -> None:
    every = walk(tree)
    if len(every) * sum(isinstance(node, n.NodePattern | n.RelationshipPattern) for node in every) > _MOST_PAIRS:
        raise OverBudget


def check_confinable(tree: n.Statement, hidden: HiddenData, guards: Collection[int]) -> None:
    policy, refuse = hidden.policy, hidden.refuse
    code, fault = ("unscopable", "cannot be kept in scope") if policy.scopes else ("opaque", "could show hidden data")
    harmless = ["read", *(["write"] if policy.writes or not policy.scopes else [])]
    harmless += [] if policy.scopes else ["load-csv", "in-transactions"]
    if tree.mode == "PROFILE":
        refuse(tree, code, f"PROFILE counts the rows that it discards, so it {fault}.", "Leave it out.")
    for node in walk(tree):
        if isinstance(node, n.Clause | n.InTransactions) and node.effect not in harmless:
            what = "A write" if node.effect == "write" else "This clause"
            refuse(node, code, f"{what} {fault}.", "Only read the graph, with MATCH.")
        elif isinstance(node, n.ProcedureCall) and hit_column(node):
            if node.optional:
                hint = "Put a plain CALL inside OPTIONAL CALL (...) { ... }."
                refuse(node, code, f"An OPTIONAL CALL of an index {fault}.", hint)
        elif isinstance(node, n.ProcedureCall | n.FunctionCall) and _sees_the_graph(node):
            message = f"{shown('.'.join(node.name), 80)} can read the graph by itself, so it {fault}."
            refuse(node, code, message, "Use MATCH and built-in functions.")
        elif isinstance(node, n.NodePattern | n.RelationshipPattern):
            # Neo4j 5.26 and 2026.08 silently drop the WHERE inside each element of such a pattern.
            parts = (part for root in (node.labels, node.properties) if root for part in walk(root, skip=n.Pattern))
            if inner := next((part for part in parts if isinstance(part, n.Pattern)), None):
                message = f"A pattern inside the properties or labels of another {fault}."
                refuse(inner, code, message, "Compare the property in WHERE instead.")
        elif isinstance(node, n.Parameter) and policy.scopes and is_reserved(node.name) and id(node) not in guards:
            refuse(node, *reserved(node.name))


def is_reserved(name: object) -> bool:
    return isinstance(name, str) and name.startswith(Scope.parameter)


def reserved(name: str) -> tuple[str, str, str]:
    """The code, message and hint for a parameter that would pass for the tenant."""
    return "reserved-parameter", f"The parameter name {shown(name)} is reserved.", "Use another name."


def check_names(facts: Facts, hidden: HiddenData, guards: Collection[int]) -> None:
    for syntax, on_node in facts.labels:
        labels = () if on_node is False else hidden.policy.hidden_labels
        types = () if on_node else hidden.policy.hidden_relationship_types
        if isinstance(syntax, n.DynamicLabel):
            if labels or types:
                message = "A dynamic label or type could name something that is not available."
                hidden.refuse(syntax, "dynamic-label", message, "Write the name itself, without $(...).")
        elif id(syntax) not in guards and (syntax.name in labels or syntax.name in types):
            code, kind = ("hidden-label", "label") if syntax.name in labels else ("hidden-type", "relationship type")
            message = f"The {kind} {shown(syntax.name)} is not available."
            hidden.refuse(syntax, code, message, f"Use only the {kind}s in the schema.")


def check_indexes(tree: n.Statement, hidden: HiddenData, will_be_looked_up: bool) -> None:
    """Only the server knows what an index covers."""
    for use in index_uses(tree):
        if use.on_nodes and not (hidden.policy.hidden_labels or hidden.policy.hidden_properties):
            continue
        if not will_be_looked_up:
            message = "This index could cover data that is not available."
            hidden.refuse(use.syntax, "hidden-index", message, "Use MATCH with a label, and filter in WHERE.")
        elif not isinstance(use.name, n.StringLiteral | n.Parameter):
            message = "The name of this index is computed, so it could be one that is not available."
            hidden.refuse(use.syntax, "hidden-index", message, "Give the name as a string.")


def _sees_the_graph(call: n.ProcedureCall | n.FunctionCall) -> bool:
    name = ".".join(call.name)
    if any("." in part for part in call.name):
        return True
    if isinstance(call, n.FunctionCall) and (built_in := catalog.function(name, 25) or catalog.function(name, 5)):
        return built_in.risk != "harmless" or name.lower().startswith(("graph.", "db."))
    return catalog.reads_graph(name)
