"""Is the server itself a last line of defence? The checks behind `cypherguard doctor`."""

from __future__ import annotations

from typing import Literal, NamedTuple

from cypherguard.database.errors import DatabaseUnavailable, QueryFailed
from cypherguard.database.steps import Request, Steps

_COMPONENTS = (
    "CALL dbms.components() YIELD name, versions, edition WHERE name = 'Neo4j Kernel' RETURN versions, edition"
)
_SETTINGS = "SHOW SETTINGS YIELD name, value WHERE name IN $names RETURN name, value"
_PRIVILEGES = "SHOW USER PRIVILEGES YIELD access, action RETURN DISTINCT access, action"
_WRITING_ACTIONS = {"write", "create_element", "delete_element", "merge", "set_property", "set_label", "remove_label"}
_WRITING_ACTIONS |= {"graph_actions"}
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
    checks = [Check("server", "ok", f"Connected to Neo4j {kernel['versions'][0]}, {kernel['edition']} edition.")]
    checks.append((yield from _write_access(timeout)))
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


def _write_access(timeout: float) -> Steps[Check]:
    can_write = Check(
        "write access",
        "warning",
        "This credential can write. Use a user with only the reader role (Enterprise, Aura), "
        "or set server.databases.default_to_read_only (Community).",
    )
    try:
        # A node without labels or properties leaves no token behind when it is rolled back.
        yield Request("CREATE ()", {}, timeout, "dry-run")
    except (QueryFailed, DatabaseUnavailable) as error:
        if "ReadOnly" in (error.code or ""):
            return Check("write access", "ok", "This credential cannot write: the database is read-only.")
        if "Forbidden" not in (error.code or ""):
            return Check("write access", "unknown", f"A trial write failed for another reason: {error}")
    else:
        return can_write
    try:  # a role may still write to some labels or properties
        privileges = (yield Request(_PRIVILEGES, {}, timeout)).rows
    except QueryFailed:
        return Check("write access", "unknown", "This credential cannot create nodes; its other rights are hidden.")
    if any(row["access"] == "GRANTED" and row["action"] in _WRITING_ACTIONS for row in privileges):
        return can_write
    return Check("write access", "ok", "This credential cannot write.")
