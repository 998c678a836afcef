"""Schema, administration and listing commands."""

from __future__ import annotations

from itertools import pairwise

from cypherguard.analysis.semantics.checker import TypeCheck, handles
from cypherguard.analysis.semantics.procedures import check_yields
from cypherguard.syntax import nodes as n
from cypherguard.syntax import shown, walk

# The columns of each listing, in either version. A test holds them to the server.
_DESCRIBED = "name description signature isDeprecated deprecatedBy argumentDescription returnDescription"
_COLUMNS = {
    ("INDEX", "INDEXES"): """
        id name type entityType labelsOrTypes properties options createStatement failureMessage indexProvider lastRead
        owningConstraint populationPercent readCount state trackedSince""",
    ("CONSTRAINT", "CONSTRAINTS"): """
        id name type entityType labelsOrTypes properties options createStatement classification enforcedLabel
        ownedIndex propertyType""",
    ("FUNCTION", "FUNCTIONS"): f"{_DESCRIBED} rolesExecution rolesBoostedExecution aggregating category isBuiltIn",
    ("PROCEDURE", "PROCEDURES"): f"{_DESCRIBED} rolesExecution rolesBoostedExecution admin mode option worksOnSystem",
    ("SETTING", "SETTINGS"): """
        name value defaultValue description isDeprecated isDynamic isExplicitlySet startupValue validValues""",
    ("TRANSACTION", "TRANSACTIONS"): """
        activeLockCount allocatedDirectBytes clientAddress connectionId cpuTime currentQuery currentQueryActiveLockCount
        currentQueryAllocatedBytes currentQueryCpuTime currentQueryElapsedTime currentQueryId currentQueryIdleTime
        currentQueryPageFaults currentQueryPageHits currentQueryProgress currentQueryStartTime currentQueryStatus
        currentQueryWaitTime database elapsedTime estimatedUsedHeapMemory idleTime indexes initializationStackTrace
        metaData outerTransactionId pageFaults pageHits parameters planner protocol requestUri resourceInformation
        runtime startTime status statusDetails transactionId username waitTime""",
}
_UNSTORABLE = ("ANY", "MAP", "NODE", "RELATIONSHIP", "PATH", "NOTHING", "NULL", "PROPERTY VALUE")


def listing_columns(clause: n.Command) -> dict[str, str] | None:
    """None where they depend on the server's edition."""
    for words, columns in _COLUMNS.items() if isinstance(clause, n.Show) else ():
        if any(part in words for part in clause.parts if isinstance(part, str)):
            return dict.fromkeys(columns.split(), "ANY")
    return None


@handles(n.SchemaCommand, n.AdminCommand, n.Show, n.Terminate)
def command(check: TypeCheck, clause: n.Command) -> None:
    for part in clause.parts if isinstance(clause, (n.Show, n.Terminate)) else ():
        if isinstance(part, n.Expression):
            check.visit(part)
    if isinstance(clause, n.SchemaCommand) and clause.parts[0] == "CREATE":
        _check_definition(check, clause)
    if clause.where:
        check.boolean(clause.where)
        if isinstance(clause, n.Terminate):
            check.report(clause.where, "bad-yield", "After TERMINATE, WHERE needs a YIELD.")
    if clause.yields:
        check_yields(check, clause.yields, listing_columns(clause))


def _check_definition(check: TypeCheck, clause: n.SchemaCommand) -> None:
    """An index or a constraint."""
    subject = None
    for part, following in pairwise((*clause.parts, None)):
        if isinstance(part, n.Name) and following == ":":
            subject = subject or part
        elif isinstance(part, n.Name) and following == "." and part != subject:
            check.report(part, "undefined-variable", f"The variable {shown(part.value)} is not defined here.")
        elif isinstance(part, n.ValueType) and (part.not_null or not all(map(_is_storable, walk(part)))):
            check.report(part, "type-mismatch", "A constraint cannot ask for this type.", "Lists need NOT NULL items.")
        elif part == "OPTIONS" and isinstance(following, n.MapLiteral) and check.version == 25:
            for entry in (entry for entry in following.entries if entry.key.lower() == "indexprovider"):
                check.report(entry, "removed-syntax", "Cypher 25 removed the option indexProvider.", "Leave it out.")


def _is_storable(part: n.Node) -> bool:
    assert isinstance(part, n.ValueType)
    if part.name == "LIST":
        return part.items[0].not_null and not part.items[0].items
    return bool(part.items) or part.name not in _UNSTORABLE
