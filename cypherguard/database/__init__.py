"""The gate in front of a real database: plans, bounded runs, introspection and the query log.

Names load on first use, so that reading a saved plan or a log does not import the driver.
"""

from typing import TYPE_CHECKING

from cypherguard._lazy import lazy_exports

if TYPE_CHECKING:
    from cypherguard.database.async_client import AsyncNeo4jDatabase as AsyncNeo4jDatabase
    from cypherguard.database.client import Neo4jDatabase as Neo4jDatabase
    from cypherguard.database.errors import AuthenticationFailed as AuthenticationFailed
    from cypherguard.database.errors import DatabaseError as DatabaseError
    from cypherguard.database.errors import DatabaseUnavailable as DatabaseUnavailable
    from cypherguard.database.errors import OutcomeUnknown as OutcomeUnknown
    from cypherguard.database.errors import QueryFailed as QueryFailed
    from cypherguard.database.errors import QueryTimeout as QueryTimeout
    from cypherguard.database.errors import ResultTooLarge as ResultTooLarge
    from cypherguard.database.history import GraphSession as GraphSession
    from cypherguard.database.history import QueryHistory as QueryHistory
    from cypherguard.database.outcomes import Assessment as Assessment
    from cypherguard.database.outcomes import QueryResult as QueryResult
    from cypherguard.database.plan.tree import Plan as Plan
    from cypherguard.database.plan.tree import PlanCost as PlanCost
    from cypherguard.database.query_log import QueryLog as QueryLog
    from cypherguard.database.stand_in import guard as guard
    from cypherguard.database.values import to_json_value as to_json_value

_EXPORTS = {
    "async_client": "AsyncNeo4jDatabase",
    "client": "Neo4jDatabase",
    "errors": "AuthenticationFailed DatabaseError DatabaseUnavailable OutcomeUnknown QueryFailed QueryTimeout "
    "ResultTooLarge",
    "history": "GraphSession QueryHistory",
    "outcomes": "Assessment QueryResult",
    "plan.tree": "Plan PlanCost",
    "query_log": "QueryLog",
    "stand_in": "guard",
    "values": "to_json_value",
}

if not TYPE_CHECKING:  # a type checker should still see a misspelt name as an error
    __all__, __getattr__ = lazy_exports(__name__, _EXPORTS)
