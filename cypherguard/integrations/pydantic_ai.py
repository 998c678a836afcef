"""Pydantic AI: our tools as a `FunctionToolset`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from cypherguard.integrations.binding import bound, offered
from cypherguard.tools import Tool
from cypherguard.tools.extras import needs_extra

with needs_extra("pydantic-ai"):
    import pydantic_ai
    from pydantic_ai import FunctionToolset, RunContext, ToolDefinition
    from pydantic_ai.exceptions import ToolFailed

if TYPE_CHECKING:
    from cypherguard.database import AsyncNeo4jDatabase, Neo4jDatabase
    from cypherguard.policy.scope import Tenant

__all__ = ["GuardedToolset"]


class GuardedToolset(FunctionToolset[Any]):
    """Any of our tools, by default `cypher_tools`. A failed call gives the model its reason, and the run goes on.

    With `plan_first`, the model sees only `submit_plan` until it has called that. Each run starts afresh: without a
    plan and, for a `RetrievalToolset`, with new handles and a full budget.
    """

    def __init__(
        self,
        db: Neo4jDatabase | AsyncNeo4jDatabase,
        tools: Iterable[Tool] | None = None,
        *,
        tenant: Tenant | None = None,
        plan_first: bool = False,
        allow_writes: bool = False,
        id: str | None = None,
    ) -> None:
        super().__init__(id=id)
        self._db, self._allow_writes = bound(db, tenant, writes=allow_writes is True), allow_writes
        self._source = list(tools) if isinstance(tools, Iterator) else tools
        self._toolbox = offered(self._db, self._source, allow_writes)
        self._plan_first, self._planned = plan_first, not plan_first
        for tool in self._toolbox:
            self.add_tool(self._converted(tool))
        if plan_first:
            summaries = "\n".join(f"- {tool.name}: {tool.description.partition('. ')[0]}" for tool in self._toolbox)
            description = f"Say how you will find the answer. Call this first: it unlocks these tools.\n{summaries}"
            self.add_function(self._submit_plan, name="submit_plan", description=description)
        self._own = set(self.tools)

    async def for_run(self, ctx: RunContext[Any]) -> GuardedToolset:
        fresh = GuardedToolset(
            self._db, self._source, plan_first=self._plan_first, allow_writes=self._allow_writes, id=self.id
        )
        # What the application has added to this toolset stays in every run.
        fresh.tools |= {name: tool for name, tool in self.tools.items() if name not in self._own}
        vars(fresh).update({key: value for key, value in vars(self).items() if key not in _OF_ONE_RUN})
        return fresh

    def _submit_plan(self, steps: Annotated[list[str], Field(min_length=1, description="The steps, in order.")]) -> str:
        self._planned = True
        return "The plan is noted, and the tools are now available."

    def _converted(self, tool: Tool) -> pydantic_ai.Tool[Any]:
        async def call(**arguments: Any) -> str:
            result = await self._toolbox.answer_async(tool.name, arguments, self._db)
            if result.is_error:
                raise ToolFailed(result.text)
            return result.text

        async def once_planned(ctx: RunContext[Any], definition: ToolDefinition) -> ToolDefinition | None:
            return definition if self._planned else None

        converted: pydantic_ai.Tool[Any] = pydantic_ai.Tool.from_schema(
            call, tool.name, tool.description, tool.spec("anthropic")["input_schema"]
        )
        converted.prepare = once_planned
        return converted


_OF_ONE_RUN = ("tools", "_toolbox", "_planned")
