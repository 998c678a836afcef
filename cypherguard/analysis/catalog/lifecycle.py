"""The procedures and functions that are deprecated, removed, or missing from the servers that the catalog lists."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from cypherguard.analysis.catalog.entries import (
    function,
    procedure,
    procedure_names,
    suggested_functions,
)
from cypherguard.analysis.catalog.risks import names_in

Kind = Literal["function", "procedure"]


class Deprecation(NamedTuple):
    """`renamed` is a name that takes the same arguments and gives the same result."""

    advice: str
    renamed: str | None = None
    since: int = 5  # the first Cypher version in which the server warns


def _renamed(name: str) -> Deprecation:
    return Deprecation(f"Use {name}().", name)


_SEARCH = Deprecation("From Neo4j 2026.01, use MATCH with SEARCH.", since=25)
_EXTENDED = Deprecation("It is moving from APOC Core to APOC Extended.")
_AUTOMATIC = Deprecation("Leave it out: the server upgrades itself.")
_ARROW = "all graph query stream.all stream.graph stream.query"

# A test holds these to what the servers list as deprecated. Those of Enterprise Edition follow the manual.
DEPRECATED: dict[Kind, dict[str, Deprecation]] = {
    "function": {
        "id": Deprecation("Use elementId(), which returns a string, or a key of your own."),
        "apoc.create.uuid": _renamed("randomUUID"),
        "apoc.map.setEntry": _renamed("apoc.map.setKey"),
        "apoc.text.levenshteinDistance": _renamed("apoc.text.distance"),
        "apoc.text.regreplace": _renamed("apoc.text.replace"),
    },
    "procedure": {
        "db.create.setVectorProperty": Deprecation("Use db.create.setNodeVectorProperty(), which yields nothing."),
        "db.index.vector.createNodeIndex": Deprecation("Use CREATE VECTOR INDEX."),
        "db.index.vector.queryNodes": _SEARCH,
        "db.index.vector.queryRelationships": _SEARCH,
        "dbms.cluster.routing.getRoutingTable": _renamed("dbms.routing.getRoutingTable"),
        "dbms.upgrade": _AUTOMATIC,
        "dbms.upgradeStatus": _AUTOMATIC,
        **{f"cdc.{name}": _renamed(f"db.cdc.{name}") for name in ("current", "earliest", "query")},
        "dbms.cluster.readReplicaToggle": Deprecation("Use dbms.cluster.secondaryReplicationDisable()."),
        "dbms.cluster.recreateDatabase": Deprecation("From Neo4j 2025.04, use dbms.recreateDatabase().", since=25),
        "dbms.cluster.uncordonServer": Deprecation("Use ENABLE SERVER."),
        "dbms.quarantineDatabase": Deprecation("From Neo4j 2025.01, use dbms.unquarantineDatabase()."),
        "apoc.convert.toTree": Deprecation("Use apoc.paths.toJsonTree()."),
        "apoc.create.uuids": Deprecation("Use UNWIND range(...) and randomUUID()."),
        **{f"apoc.export.arrow.{name}": _EXTENDED for name in _ARROW.split()},
        "apoc.load.jsonParams": _EXTENDED,
        "apoc.log.stream": _EXTENDED,
        "apoc.trigger.add": Deprecation("Use apoc.trigger.install()."),
        "apoc.trigger.pause": Deprecation("Use apoc.trigger.stop()."),
        "apoc.trigger.remove": Deprecation("Use apoc.trigger.drop()."),
        "apoc.trigger.removeAll": Deprecation("Use apoc.trigger.dropAll()."),
        "apoc.trigger.resume": Deprecation("Use apoc.trigger.start()."),
        "apoc.warmup.run": Deprecation("Leave it out: the server warms its own page cache."),
    },
}

# What Neo4j 5 and APOC 5 no longer have, under what to use instead.
_REMOVED: dict[Kind, dict[str, str]] = {
    "function": {
        "apoc.cypher.runFirstColumnSingle() or apoc.cypher.runFirstColumnMany()": "apoc.cypher.runFirstColumn",
        "toBoolean(), toFloat(), toInteger(), toString() or their List forms": """
            apoc.convert. toBoolean toBooleanList toFloat toInteger toIntList toString toStringList""",
        "the function of this name in apoc.meta.cypher": "apoc.meta. isType type types",
        "reverse()": "apoc.coll.reverse",
        "round()": "apoc.math.round",
    },
    "procedure": {
        "SHOW INDEXES": "db. indexes indexDetails",
        "SHOW CONSTRAINTS": "db.constraints",
        "SHOW INDEXES YIELD createStatement": "db.schemaStatements",
        "db.schema.visualization()": "db.schema",
        "CREATE INDEX": "db.createIndex",
        "CREATE CONSTRAINT": "db. createNodeKey createUniquePropertyConstraint",
        "CREATE FULLTEXT INDEX": "db.index.fulltext. createNodeIndex createRelationshipIndex",
        "DROP INDEX": "db.index.fulltext.drop",
        "SHOW PROCEDURES": "dbms.procedures",
        "SHOW FUNCTIONS": "dbms.functions",
        "SHOW TRANSACTIONS": "dbms. listQueries listTransactions",
        "TERMINATE TRANSACTIONS": "dbms. killQueries killQuery killTransaction killTransactions",
        "SHOW SERVERS": "dbms.cluster.overview",
        "SHOW DATABASES": "dbms. cluster.role database.state",
        "tx.getMetaData()": "dbms.getTXMetaData",
        "tx.setMetaData()": "dbms.setTXMetaData",
        "SHOW USERS or SHOW ROLES": "dbms.security. listRoles listRolesForUser listUsers listUsersForRole",
        "CREATE USER, ALTER USER or DROP USER": """
            dbms.security. activateUser changePassword changeUserPassword createUser deleteUser suspendUser""",
        "CREATE ROLE, DROP ROLE, GRANT ROLE or REVOKE ROLE": """
            dbms.security. addRoleToUser createRole deleteRole removeRoleFromUser""",
    },
}

# Only Enterprise Edition, or a server with authentication, has these procedures.
_UNLISTED = """
    db. checkpoint compact listLocks
    db.cdc. current earliest query translateId
    dbms. acceptedLicenseAgreement checkConfigValue createReplicaDatabase licenseAgreementDetails listActiveLocks
        listPools promoteReplicaDatabase promoteReplicaDatabaseWithTopology recreateDatabase setConfigValue
        setDefaultAllocationNumbers setDefaultDatabase showCurrentUser showTopologyGraphConfig unquarantineDatabase
    dbms.cluster. checkConnectivity cordonServer deallocateDatabaseFromServer deallocateDatabaseFromServers
        deallocateNumberOfDatabases protocols reallocateDatabase reallocateNumberOfDatabases recreateDatabase
        secondaryReplicationDisable setAutomaticallyEnableFreeServers statusCheck
    dbms.scheduler. failedJobs groups jobs
    dbms.security. clearAuthCache reloadTLS
"""
_UNLISTED_IN_5 = "dbms. cluster.readReplicaToggle cluster.uncordonServer quarantineDatabase"


def deprecation(kind: Kind, name: str, version: int) -> Deprecation | None:
    found = DEPRECATED[kind].get(name)
    return found if found and found.since <= version else None


def replacement(kind: Kind, name: str) -> str | None:
    """What to use for a name that only releases before Neo4j 5 had."""
    return _replacements(kind).get(name)


def is_missing(kind: Kind, parts: Sequence[str], versions: Sequence[int]) -> bool:
    """Whether a dotted name was removed, or lies in one of Neo4j's own namespaces and is in none of these versions."""
    name = ".".join(parts)
    if kind == "function" and any(function(name, version) for version in versions):
        return False
    if parts[0].lower() not in _namespaces(kind):
        return name in _replacements(kind)
    return kind == "function" or not any(procedure(name, each) or name in _unlisted(each) for each in versions)


def built_in_names(kind: Kind, stated_version: int | None) -> list[str]:
    """Those of every edition that a hint may offer, without APOC's."""
    if kind == "function":
        return suggested_functions(stated_version)
    version = stated_version or 25
    return [name for name in (*procedure_names(version), *_unlisted(version)) if not name.startswith("apoc.")]


@cache
def _replacements(kind: Kind) -> dict[str, str]:
    return {name: instead for instead, table in _REMOVED[kind].items() for name in names_in(table)}


@cache
def _unlisted(version: int) -> frozenset[str]:
    return frozenset(names_in(_UNLISTED + _UNLISTED_IN_5 * (version == 5)))


@cache
def _namespaces(kind: Kind) -> frozenset[str]:
    return frozenset(name.partition(".")[0] for name in built_in_names(kind, 25) if "." in name)
