"""What a model that writes Cypher is told: the schema that it may see, and the policy as rules."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from cypherguard.policy import Policy, Writes
from cypherguard.syntax import quote_name
from cypherguard.tools.arguments import row_cap
from cypherguard.tools.core import read_only, shortening_view

if TYPE_CHECKING:
    from cypherguard.database import AsyncNeo4jDatabase, Neo4jDatabase
    from cypherguard.policy.scope import Tenant

_KINDS = {
    "load-csv": "LOAD CSV",
    "use": "USE",
    "show": "SHOW",
    "terminate": "TERMINATE",
    "in-transactions": "IN TRANSACTIONS",
    "schema": "index or constraint commands",
    "admin": "administration commands",
}


def for_model(
    db: Neo4jDatabase | AsyncNeo4jDatabase, tenant: Tenant | None = None, *, writes: bool = False
) -> Neo4jDatabase:
    """`db` for a model's own Cypher: read-only unless `writes`, and checked against its own schema if it has none."""
    from cypherguard.database import Neo4jDatabase
    from cypherguard.database.clients.asynchronous import blocking

    if not isinstance(given := blocking(db), Neo4jDatabase):
        raise TypeError(f"db must be a Neo4jDatabase or an AsyncNeo4jDatabase, not {type(db).__name__}")
    policy = db.policy if writes else read_only(db.policy)
    view = shortening_view(given.without_exceptions().with_options(schema=db.pipeline.schema or "live", policy=policy))
    return view if tenant is None else view.for_tenant(tenant)


def rules_of(policy: Policy) -> list[str]:
    """What the gate will demand under `policy`. They name nothing that it hides."""
    rules = ["Write one statement, with only the labels, relationship types, properties and directions of the schema."]
    if policy.cypher_version:
        rules.append(f"Write Cypher {policy.cypher_version}.")
    if not policy.permits_writes:
        rules.append("Only read: no CREATE, INSERT, MERGE, SET, REMOVE, DELETE or FOREACH.")
    elif policy.writes:
        rules += _write_rules(policy, policy.writes)
    else:
        rules.append("A write may add new labels, relationship types and properties, where none of the schema fits.")
    if closed := [words for kind, words in _KINDS.items() if kind not in policy.allow]:
        rules.append(f"Use no {_either(closed)}.")
    if not policy.any_procedure:
        rules.append(f"Call no procedure{_but(policy.procedures)}, and no plug-in function{_but(policy.functions)}.")
    if policy.require_limit:
        rules.append(f"Unless it only aggregates, end each RETURN in a LIMIT of at most {row_cap(policy)}.")
    else:
        rules.append(f"Return at most {policy.max_rows} rows.")
    rules.append(
        "Give every path an upper bound, and join patterns by a relationship or a variable: a query is refused if it "
        f"would handle more than about {policy.max_estimated_rows:,} rows, and stopped after {policy.timeout:g} s."
    )
    if policy.hidden_labels or policy.hidden_relationship_types or policy.hidden_properties:
        rules.append("Give every node a label and every relationship a type, and name each property that you read.")
    if policy.scope:
        rules.append("The query sees only the user's own part of the graph. Add no filter for that.")
    return rules


def _either(names: list[str]) -> str:
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _but(names: Iterable[str]) -> str:
    return f" but {_either(listed)}" if (listed := sorted(names)) else ""


def _write_rules(policy: Policy, writes: Writes) -> list[str]:
    def listed(names: Collection[str]) -> str:
        shown = sorted(set(names).difference(policy.hidden_labels, policy.hidden_relationship_types))
        return ", ".join(map(quote_name, shown)) or "nothing"

    rules = [
        f"You may create {listed(writes.create)}, even if the schema lacks them, update {listed(writes.update)} and "
        f"delete {listed(writes.delete)}. Give each node that you change its label, and each relationship its type.",
        *(f"Of {listed([name])}, set only {listed(keys)}." for name, keys in sorted(writes.narrowed.items())),
        f"Make at most {writes.max_changes:,} changes at once: each node, relationship, label and property counts.",
    ]
    return rules + [f"Never write the property {quote_name(scope.property)}." for scope in policy.scopes.values()]
