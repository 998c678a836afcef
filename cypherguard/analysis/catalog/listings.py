"""The columns of SHOW and TERMINATE, in any version. A test holds them to the servers."""

from __future__ import annotations

from typing import NamedTuple

from cypherguard.syntax import nodes as n


class Listing(NamedTuple):
    """`default` are the columns that there are without a YIELD."""

    default: list[str]
    every: list[str]


def _listing(default: str, others: str = "") -> Listing:
    return Listing(default.split(), default.split() + others.split())


_SCHEMA = "id name type entityType labelsOrTypes properties"
_DESCRIBED = "signature isDeprecated deprecatedBy argumentDescription returnDescription"
_ROLES = "rolesExecution rolesBoostedExecution"
_SHOWN = {
    ("INDEX", "INDEXES"): _listing(
        f"{_SCHEMA} state populationPercent indexProvider owningConstraint lastRead readCount",
        "options createStatement failureMessage trackedSince",
    ),
    ("CONSTRAINT", "CONSTRAINTS"): _listing(
        f"{_SCHEMA} enforcedLabel ownedIndex propertyType", "options createStatement classification"
    ),
    ("FUNCTION", "FUNCTIONS"): _listing("name category description", f"{_DESCRIBED} {_ROLES} aggregating isBuiltIn"),
    ("PROCEDURE", "PROCEDURES"): _listing("name description mode worksOnSystem", f"{_DESCRIBED} {_ROLES} admin option"),
    ("SETTING", "SETTINGS"): _listing(
        "name value isDynamic defaultValue description", "isDeprecated isExplicitlySet startupValue validValues"
    ),
    ("TRANSACTION", "TRANSACTIONS"): _listing(
        """database transactionId currentQueryId connectionId clientAddress username currentQuery startTime status
        elapsedTime""",
        """activeLockCount allocatedDirectBytes cpuTime currentQueryActiveLockCount currentQueryAllocatedBytes
        currentQueryCpuTime currentQueryElapsedTime currentQueryIdleTime currentQueryPageFaults currentQueryPageHits
        currentQueryProgress currentQueryStartTime currentQueryStatus currentQueryWaitTime estimatedUsedHeapMemory
        idleTime indexes initializationStackTrace metaData outerTransactionId pageFaults pageHits parameters planner
        protocol requestUri resourceInformation runtime statusDetails waitTime""",
    ),
    ("DATABASE", "DATABASES"): _listing(
        """name type aliases access address role writer requestedStatus currentStatus statusMessage default home
        constituents""",
        """databaseID serverID currentPrimariesCount currentSecondariesCount currentPropertyShardReplicas
        requestedPrimariesCount requestedSecondariesCount requestedPropertyShardReplicas creationTime lastStartTime
        lastStopTime store lastCommittedTxn replicationLag shardTxnLag graphShards propertyShards defaultLanguage
        options""",
    ),
}
_USERS = _listing("user roles passwordChangeRequired suspended home", "tags")
_TERMINATED = _listing("transactionId username message")


def listing(clause: n.Command) -> Listing | None:
    """None for a command that lists nothing, or that only Enterprise Edition has."""
    if isinstance(clause, n.Terminate):
        return _TERMINATED
    if isinstance(clause, n.Show):
        words = [part for part in clause.parts if isinstance(part, str)]
        return next((found for subjects, found in _SHOWN.items() if any(word in subjects for word in words)), None)
    return _USERS if clause.parts in (("SHOW", "USER"), ("SHOW", "USERS"), ("SHOW", "CURRENT", "USER")) else None
