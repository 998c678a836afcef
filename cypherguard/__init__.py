"""Decide whether a Cypher query may run.

Names load on first use, so that checking a query never pays for importing the driver or a model SDK.
"""

from typing import TYPE_CHECKING

from cypherguard._lazy import lazy_exports

if TYPE_CHECKING:
    from cypherguard.agents import CypherDraft as CypherDraft
    from cypherguard.agents import TextToCypher as TextToCypher
    from cypherguard.database import AsyncNeo4jDatabase as AsyncNeo4jDatabase
    from cypherguard.database import DatabaseError as DatabaseError
    from cypherguard.database import GraphSession as GraphSession
    from cypherguard.database import Neo4jDatabase as Neo4jDatabase
    from cypherguard.database import QueryHistory as QueryHistory
    from cypherguard.database import ResultTooLarge as ResultTooLarge
    from cypherguard.database import guard as guard
    from cypherguard.diagnostics import Diagnostic as Diagnostic
    from cypherguard.errors import CypherGuardError as CypherGuardError
    from cypherguard.gate import Gate as Gate
    from cypherguard.gate import QueryRejected as QueryRejected
    from cypherguard.gate import Report as Report
    from cypherguard.gate import extract_cypher as extract_cypher
    from cypherguard.gate import scoped as scoped
    from cypherguard.gate import static_check as static_check
    from cypherguard.gate import validate as validate
    from cypherguard.policy import Policy as Policy
    from cypherguard.policy import Scope as Scope
    from cypherguard.policy import Writes as Writes
    from cypherguard.rules import Context as Context
    from cypherguard.rules import Rule as Rule
    from cypherguard.schema import GraphSchema as GraphSchema
    from cypherguard.schema import NodeModel as NodeModel
    from cypherguard.schema import RelationshipModel as RelationshipModel
    from cypherguard.schema import SchemaError as SchemaError
    from cypherguard.syntax import CypherSyntaxError as CypherSyntaxError
    from cypherguard.syntax import parse as parse
    from cypherguard.tools import AgentTools as AgentTools
    from cypherguard.tools import BulkOps as BulkOps
    from cypherguard.tools import ExtendedAgentTools as ExtendedAgentTools
    from cypherguard.tools import Query as Query
    from cypherguard.tools import Traversal as Traversal

__version__ = "0.1.0"

_EXPORTS = {
    "agents": "CypherDraft TextToCypher",
    "database": "AsyncNeo4jDatabase DatabaseError GraphSession Neo4jDatabase QueryHistory ResultTooLarge guard",
    "diagnostics": "Diagnostic",
    "errors": "CypherGuardError",
    "gate": "Gate QueryRejected Report extract_cypher scoped static_check validate",
    "policy": "Policy Scope Writes",
    "rules": "Context Rule",
    "schema": "GraphSchema NodeModel RelationshipModel SchemaError",
    "syntax": "CypherSyntaxError parse",
    "tools": "AgentTools BulkOps ExtendedAgentTools Query Traversal",
}

if not TYPE_CHECKING:  # a type checker should still see a misspelt name as an error
    __all__, __getattr__ = lazy_exports(__name__, _EXPORTS)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
