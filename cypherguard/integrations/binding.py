"""What every adapter settles when it is built: whose data it shows, and which tools it offers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cypherguard.agents.briefing import for_model
from cypherguard.integrations.cypher_tools import cypher_tools
from cypherguard.tools import Tool, Toolbox

if TYPE_CHECKING:
    from cypherguard.database import AsyncNeo4jDatabase, Neo4jDatabase
    from cypherguard.policy.scope import Tenant


def bound(db: Neo4jDatabase | AsyncNeo4jDatabase, tenant: Tenant | None, *, writes: bool = False) -> Neo4jDatabase:
    """A framework has nowhere to pass a tenant with each call, so a scoped policy needs one now."""
    view = for_model(db, tenant, writes=writes)
    view.require_tenant()
    return view


def offered(db: Neo4jDatabase, tools: Iterable[Tool] | None, allow_writes: bool) -> Toolbox:
    toolbox = cypher_tools(db.policy) if tools is None else tools if isinstance(tools, Toolbox) else Toolbox(tools)
    return toolbox if allow_writes is True else toolbox.read_only()
