"""The checks of `cypherguard doctor`: would the server stop a harmful query that cypherguard missed?"""

from __future__ import annotations

from typing import Literal, NamedTuple

from cypherguard.database.errors import DatabaseUnavailable, QueryFailed
from cypherguard.database.steps import Request, Steps

_COMPONENTS = (
    "CALL dbms.components() YIELD name, versions, edition WHERE name = 'Neo4j Kernel' RETURN versions, edition"
)
_SETTINGS = "SHOW SETTINGS YIELD name, value WHERE name IN $names RETURN name, value"
_PRIVILEGES = "SHOW USER PRIVILEGES YIELD access, action RETURN DISTINCT access, action"
# Any other action may lead to a write: a boosted procedure ignores the user's rights, and whoever manages roles,
# users or privileges can grant more. An action that a later server adds is not taken to be harmless.
_READING_ACTIONS = {"access", "execute", "load", "match", "read", "traverse"}
_TESTED_FROM = (5, 26)
_LIMITS = {
    "db.transaction.timeout": "a query that does not come through cypherguard can run for ever",
    "db.memory.transaction.max": "one query can take the memory that all others share",
}


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warning", "unknown"]
    message: str


def server_checks(timeout: float) -> Steps[list[Check]]:
    kernel = (yield Request(_COMPONENTS, {}, timeout)).rows[0]
    version = kernel["versions"][0]
    checks = [Check("server", "ok", f"Connected to Neo4j {version}, {kernel['edition']} edition.")]
    # Aura's versions, such as 5.27-aura, have a suffix.
    if tuple(map(int, version.partition("-")[0].split(".")[:2])) < _TESTED_FROM:
        checks.append(Check("version", "warning", "cypherguard is tested on Neo4j 5.26 and later. Upgrade the server."))
    checks.append((yield from _write_access(kernel["edition"], timeout)))
    try:
        values = {row["name"]: row["value"] for row in (yield Request(_SETTINGS, {"names": [*_LIMITS]}, timeout)).rows}
    except QueryFailed:
        values = {}
    for name, danger in _LIMITS.items():
        if (value := values.get(name)) is None:
            checks.append(Check(name, "unknown", "This user may not read the setting."))
        elif any(digit in value for digit in "123456789"):
            checks.append(Check(name, "ok", f"Set to {value}."))
        else:
            checks.append(Check(name, "warning", f"Not set, so {danger}. Set it in neo4j.conf."))
    return checks


def _write_access(edition: str, timeout: float) -> Steps[Check]:
    try:
        # A node without labels or properties leaves no token behind when it is rolled back.
        yield Request("CREATE ()", {}, timeout, "dry-run")
    except (QueryFailed, DatabaseUnavailable) as error:
        read_only_database = "ReadOnly" in (error.code or "")
        if not read_only_database and "Forbidden" not in (error.code or ""):
            return Check("write access", "unknown", f"A trial write failed for another reason: {error}")
    else:
        advice = (
            "Use a user with only the reader role (Enterprise, Aura), "
            "or set server.databases.default_to_read_only (Community)."
        )
        return Check("write access", "warning", f"This credential can write. {advice}")
    if read_only_database and edition == "community":  # which has no privileges to show
        return Check("write access", "ok", "This credential cannot write: the database is read-only.")
    try:
        privileges = (yield Request(_PRIVILEGES, {}, timeout)).rows
    except QueryFailed:
        return Check(
            "write access", "unknown", "This credential cannot create nodes; its other rights could not be listed."
        )
    granted = {row["action"] for row in privileges if row["access"] == "GRANTED"}
    if risky := sorted(action for action in granted - _READING_ACTIONS if not action.startswith("show_")):
        message = f"This credential cannot create nodes, but has rights that can lead to a write: {', '.join(risky)}."
        return Check("write access", "warning", f"{message} Use a user with only the reader role.")
    return Check("write access", "ok", "This credential cannot write.")
