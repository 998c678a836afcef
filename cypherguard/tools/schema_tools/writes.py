"""The schema tools that write. Each builds one kind of write, from properties checked against a model."""

from __future__ import annotations

from dataclasses import replace
from types import GenericAlias
from typing import Any

from cypherguard.policy import Policy
from cypherguard.schema import NodeModel
from cypherguard.schema.content import Pattern
from cypherguard.schema.rendering import shown, shown_pattern
from cypherguard.tools.arguments import arguments_model, optional, required
from cypherguard.tools.builder import BulkOps
from cypherguard.tools.core import Statement, Tool
from cypherguard.tools.errors import ToolError
from cypherguard.tools.schema_tools.models import Models, any_of, checked
from cypherguard.tools.schema_tools.names import Names
from cypherguard.tools.values import typed_map

MAX_ITEMS = 1000
_MOST_LISTED = 20


class Writes:
    """Defines the three tools for one schema."""

    def __init__(self, names: Names, policy: Policy) -> None:
        self._names, self._schema, self._policy = names, names.schema, replace(policy, read_only=False)
        self._models, self._patterns = Models(names.schema), sorted(names.schema.patterns or ())
        listed = sorted(names.schema.labels) if names.in_full else []
        self._node_properties = any_of({shown(label): self._models.node(label) for label in listed})

    def create_node(self) -> Tool:
        def translate(args: Any) -> Statement:
            model = self._node(args.label)
            return checked(model, args.properties, "properties").to_create_cypher()

        return self._tool(
            "create_node",
            "Create one node and return it, complete. It does not look for an existing one, so search first.",
            translate,
            label=required(self._names.label, "The label of the new node."),
            properties=required(self._node_properties, "Its properties, in the shape that belongs to its label."),
        )

    def bulk_create_nodes(self) -> Tool:
        def translate(args: Any) -> Statement:
            model = self._node(args.label)
            items = [checked(model, item, f"items[{at}]") for at, item in enumerate(args.items)]
            return BulkOps.bulk_create_nodes(model, items)

        items = GenericAlias(list, self._node_properties)
        return self._tool(
            "bulk_create_nodes",
            "Create several nodes of one label, all or none, and return the complete count. Call it in place of "
            "repeated create_node calls. It does not look for existing nodes.",
            translate,
            label=required(self._names.label, "The label of the new nodes."),
            items=required(items, "The properties of each node.", min_length=1, max_length=MAX_ITEMS),
        )

    def create_relationship(self) -> Tool:
        def translate(args: Any) -> Statement:
            pattern, source, target = self._ends(args)
            instance = checked(self._models.relationship(pattern), args.properties or {}, "properties")
            return instance.to_create_cypher(src_match=source, tgt_match=target)

        listed = self._patterns if self._names.in_full else []
        unlisted = "those of the schema." if self._patterns else "none: the schema has no patterns."
        patterns = "\n".join(map(shown_pattern, listed)) or unlisted
        starts, ends = ({pattern[at] for pattern in self._patterns} for at in (0, 2))
        # Only a type that joins several pairs of labels leaves anything to choose.
        labels = {
            f"{end}_label": optional(self._names.one_of(names), f"The {end}'s label, where the type allows several.")
            for end, names in (("source", starts), ("target", ends))
            if len({pattern[1] for pattern in self._patterns}) < len(self._patterns)
        }
        return self._tool(
            "create_relationship",
            "Create one relationship between two existing nodes and return it, complete. Call it once both exist. "
            "Each map must match exactly one node; otherwise nothing is created and no row is returned. "
            f"The relationships are:\n{patterns}",
            translate,
            rel_type=required(self._names.one_of({pattern[1] for pattern in self._patterns}), "The type."),
            source_match=required(self._names.property_values(), "Exact values that pick out the start node."),
            target_match=required(self._names.property_values(), "Exact values that pick out the end node."),
            properties=optional(
                any_of({shown_pattern(pattern): self._models.relationship(pattern) for pattern in listed}),
                "The relationship's own properties.",
            ),
            **labels,
        )

    def _tool(self, name: str, description: str, translator: Any, /, **fields: Any) -> Tool:
        return Tool(
            name=name,
            description=description,
            arguments=arguments_model(**fields),
            translator=translator,
            schema=self._schema,
            policy=self._policy,
        )

    def _node(self, label: str) -> type[NodeModel]:
        if label not in self._schema.labels:
            raise ToolError("the schema has no labels, so no node can be created")
        return self._models.node(label)

    def _ends(self, args: Any) -> tuple[Pattern, dict[str, Any], dict[str, Any]]:
        """The one pattern that the call can mean, and its two maps with values of the right types."""
        fitting, problems = [], []
        start, end = getattr(args, "source_label", None), getattr(args, "target_label", None)
        for pattern in self._patterns:
            if pattern == (start or pattern[0], args.rel_type, end or pattern[2]):
                try:
                    source = typed_map(self._schema, pattern[0], args.source_match)
                    fitting.append((pattern, source, typed_map(self._schema, pattern[2], args.target_match)))
                except ToolError as error:
                    problems.append(f"{shown_pattern(pattern)}: {error}")
        if len(fitting) > 1:
            choices = " or ".join(shown_pattern(pattern) for pattern, _, _ in fitting[:_MOST_LISTED])
            raise ToolError(f"This could mean {choices}. Give source_label and target_label.")
        if not fitting:
            raise ToolError("\n".join(problems[:_MOST_LISTED]) or "The schema has no such pattern.")
        return fitting[0]
