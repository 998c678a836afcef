"""The gate in front of a real database: plans, bounded runs, introspection and the query log.

Names load on first use, so that reading a saved plan or a log does not import the driver.
"""

from typing import TYPE_CHECKING

from cypherguard._lazy import lazy_exports

if TYPE_CHECKING:
    from cypherguard.database.changes import Changes as Changes
    from cypherguard.database.clients.asynchronous import AsyncNeo4jDatabase as AsyncNeo4jDatabase
    from cypherguard.database.clients.history import GraphSession as GraphSession
    from cypherguard.database.clients.history import QueryHistory as QueryHistory
    from cypherguard.database.clients.synchronous import Neo4jDatabase as Neo4jDatabase
    from cypherguard.database.errors import AuthenticationFailed as AuthenticationFailed
    from cypherguard.database.errors import DatabaseError as DatabaseError
    from cypherguard.database.errors import DatabaseUnavailable as DatabaseUnavailable
    from cypherguard.database.errors import OutcomeUnknown as OutcomeUnknown
    from cypherguard.database.errors import QueryFailed as QueryFailed
    from cypherguard.database.errors import QueryTimeout as QueryTimeout
    from cypherguard.database.errors import ResultTooLarge as ResultTooLarge
    from cypherguard.database.errors import TooManyChanges as TooManyChanges
    from cypherguard.database.guarded_driver import guard as guard
    from cypherguard.database.log.writer import QueryLog as QueryLog
    from cypherguard.database.plan.tree import Plan as Plan
    from cypherguard.database.plan.tree import PlanCost as PlanCost
    from cypherguard.database.results import Assessment as Assessment
    from cypherguard.database.results import QueryResult as QueryResult
    from cypherguard.database.values import to_json_value as to_json_value

_EXPORTS = {
    "clients.asynchronous": "AsyncNeo4jDatabase",
    "clients.synchronous": "Neo4jDatabase",
    "errors": "AuthenticationFailed DatabaseError DatabaseUnavailable OutcomeUnknown QueryFailed QueryTimeout "
    "ResultTooLarge TooManyChanges",
    "changes": "Changes",
    "clients.history": "GraphSession QueryHistory",
    "results": "Assessment QueryResult",
    "plan.tree": "Plan PlanCost",
    "log.writer": "QueryLog",
    "guarded_driver": "guard",
    "values": "to_json_value",
}

if not TYPE_CHECKING:  # a type checker should still see a misspelt name as an error
    __all__, __getattr__ = lazy_exports(__name__, _EXPORTS)
