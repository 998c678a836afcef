"""Deprecated forms of clauses, patterns and options."""

from __future__ import annotations

from itertools import pairwise

from cypherguard.analysis import types as t
from cypherguard.diagnostics import Edit
from cypherguard.rules.base import Context
from cypherguard.rules.deprecated.reporting import warn
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk
from cypherguard.syntax.anchors import length_edits


def entity_as_map(node: n.Assignment, context: Context) -> None:
    value = node.value
    if type(node.target) is n.Variable and type(value) is n.Variable and context.version == 5:
        found = context.facts.types.get(id(value))
        if found and not found.kinds & ~t.ENTITY:
            message = "SET from a node or relationship is deprecated, and Cypher 25 rejects it."
            edits = [Edit(value.start, value.end, f"properties({context.text[value.start : value.end]})")]
            warn(context, value, message, "Wrap it in properties().", edits)


def use_of_new_element(clause: n.Create | n.Merge, context: Context) -> None:
    if context.version != 5 or context.facts.problems:
        return
    keyword, definitions = type(clause).__name__.upper(), context.facts.definitions
    for values in (element.properties for element, _ in context.facts.graphs[id(clause)].elements):
        for part in walk(values) if values else ():
            definition = definitions.get(id(part)) if type(part) is n.Variable else None
            if values and definition and definition.is_inside(clause) and not definition.is_inside(values):
                message = f"Using {shown(definition.name)} in the {keyword} that makes it is deprecated."
                warn(context, part, f"{message} Cypher 25 rejects it.", "Make it in an earlier clause.")


def fixed_shortest_path(pattern: n.Pattern, context: Context) -> None:
    for hop in pattern.elements if pattern.shortest else ():
        if isinstance(hop, n.RelationshipPattern) and not (hop.length or hop.quantifier):
            message = f"{pattern.shortest}() over a single relationship is deprecated."
            # With a length, the relationship's variable would become a list.
            edits = () if hop.variable or hop.where else length_edits(context.text, hop, "*1..1")
            warn(context, hop, message, "Give it a length: *1..1 for one hop, or *..5 for up to five.", edits)


def text_index_provider(command: n.SchemaCommand, context: Context) -> None:
    for word, options in pairwise(command.parts) if context.stated_version != 25 else ():
        for entry in options.entries if word == "OPTIONS" and isinstance(options, n.MapLiteral) else ():
            if entry.key.lower() == "indexprovider" and entry.value == n.StringLiteral("text-1.0"):
                warn(context, entry, "The index provider text-1.0 is deprecated.", "Leave the option out.")


def query_option(option: n.Option, context: Context) -> None:
    key, value = option.key.lower(), option.value.lower()
    if key == "connectcomponentsplanner" and value != "default":
        warn(context, option, "The option connectComponentsPlanner is deprecated.", "Leave it out.")
    elif (key, value) == ("runtime", "interpreted"):
        edits = [Edit(option.start, option.end, "runtime=slotted")]
        warn(context, option, "The interpreted runtime is deprecated.", "Write runtime=slotted.", edits)
