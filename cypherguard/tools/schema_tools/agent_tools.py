"""`AgentTools` and `ExtendedAgentTools`."""

from __future__ import annotations

import json
from collections.abc import Iterator

from cypherguard.policy import Policy
from cypherguard.schema import GraphSchema
from cypherguard.schema.outline import outline_of
from cypherguard.tools.core import Arguments, Statement, Tool, read_only
from cypherguard.tools.schema_tools import reads
from cypherguard.tools.schema_tools.names import Names
from cypherguard.tools.schema_tools.writes import Writes
from cypherguard.tools.specs import Spec, SpecFormat
from cypherguard.tools.toolbox import Toolbox

MAX_SPEC_CHARS = 40_000
# The specs of a schema with a longer prompt are not even tried in full.
_LONGEST_IN_FULL = 10_000


class AgentTools:
    """`execute_cypher`, `create_node` and `create_relationship` for a schema. Iterating gives each `Tool`.

    `policy` judges `execute_cypher`, and is read-only by default whatever the database allows.
    `allow_writes=False` removes the tools that write, and makes that policy read-only. So does a scope without
    `writes`. The tools know nothing of what the policy hides. Their specs have at most 40,000 characters.
    """

    def __init__(self, schema: GraphSchema, policy: Policy | None = None, *, allow_writes: bool = True) -> None:
        if not isinstance(schema, GraphSchema):
            raise TypeError(f"schema must be a GraphSchema, not {type(schema).__name__}")
        policy = policy or Policy()
        schema, allow_writes = policy.visible(schema), allow_writes and not (policy.scope and not policy.writes)
        self.schema, self.policy = schema, policy if allow_writes else read_only(policy)
        for in_full in (True, False) if _may_fit(schema) else (False,):
            names = Names(schema, in_full=in_full)
            self._toolbox = Toolbox(self._tools(names, Writes(names, policy) if allow_writes else None))
            if all(len(json.dumps(self.all_tool_specs(strict=strict))) <= MAX_SPEC_CHARS for strict in (False, True)):
                break

    def _tools(self, names: Names, writes: Writes | None) -> Iterator[Tool]:
        yield reads.execute_cypher(names, self.policy)
        if writes:
            yield from (writes.create_node(), writes.create_relationship())

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._toolbox)

    def handle_tool_call(self, tool_name: str, arguments: Arguments) -> Statement | None:
        """`(cypher, params)` for a call, or None for an unknown tool. It touches no database.

        Bad arguments or a refused query raise a `ValueError` whose text a model can act on.
        """
        return self._toolbox[tool_name].to_cypher(arguments) if tool_name in self._toolbox else None

    def schema_context_for_prompt(self) -> str:
        """The schema and the list of tools, for a system prompt."""
        tools = "\n".join(f"- {tool.name}: {tool.description.partition('. ')[0]}." for tool in self)
        return f"You work with a Neo4j graph.\n\n{self.schema.to_prompt()}\n\nTools:\n{tools}"

    def all_tool_specs(self, format: SpecFormat = "openai", *, strict: bool = False) -> list[Spec]:
        return self._toolbox.specs(format, strict=strict)

    def query_tool_spec(self, format: SpecFormat = "openai", *, strict: bool = False) -> Spec:
        return self._toolbox["execute_cypher"].spec(format, strict=strict)

    def create_node_tool_spec(self, format: SpecFormat = "openai", *, strict: bool = False) -> Spec:
        return self._toolbox["create_node"].spec(format, strict=strict)

    def create_relationship_tool_spec(self, format: SpecFormat = "openai", *, strict: bool = False) -> Spec:
        return self._toolbox["create_relationship"].spec(format, strict=strict)


def _may_fit(schema: GraphSchema) -> bool:
    # The prompt folds patterns, which the specs list one by one.
    return len(outline_of(schema).whole) <= _LONGEST_IN_FULL and len(schema.patterns or ()) <= _LONGEST_IN_FULL // 10


class ExtendedAgentTools(AgentTools):
    """Adds `search_nodes`, `find_neighbors`, `find_path`, `get_graph_schema` and `bulk_create_nodes`."""

    def _tools(self, names: Names, writes: Writes | None) -> Iterator[Tool]:
        yield from super()._tools(names, writes)
        for define in (reads.search_nodes, reads.find_neighbors, reads.find_path):
            yield define(names, read_only(self.policy))
        yield reads.get_graph_schema(self.schema)
        if writes and not self.policy.scope:  # it sets whole maps, which could name another tenant
            yield writes.bulk_create_nodes()

    def search_nodes_tool_spec(self, format: SpecFormat = "openai", *, strict: bool = False) -> Spec:
        return self._toolbox["search_nodes"].spec(format, strict=strict)

    def find_neighbors_tool_spec(self, format: SpecFormat = "openai", *, strict: bool = False) -> Spec:
        return self._toolbox["find_neighbors"].spec(format, strict=strict)

    def find_path_tool_spec(self, format: SpecFormat = "openai", *, strict: bool = False) -> Spec:
        return self._toolbox["find_path"].spec(format, strict=strict)

    def get_schema_tool_spec(self, format: SpecFormat = "openai", *, strict: bool = False) -> Spec:
        return self._toolbox["get_graph_schema"].spec(format, strict=strict)

    def bulk_create_tool_spec(self, format: SpecFormat = "openai", *, strict: bool = False) -> Spec:
        return self._toolbox["bulk_create_nodes"].spec(format, strict=strict)
