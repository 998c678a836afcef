"""The verdicts and rewrites in corpus/access.jsonl. tests/access/mutation.py proposes its lines."""

from dataclasses import replace

from cypherguard import QueryRejected, Scope, Writes, validate
from cypherguard.gate import scoped
from cypherguard.policy.guarded import guarded
from tests.access import world
from tests.writes.forms import PARAMETERS

_WRITTEN = {"Memory", "ABOUT", "Person", "KNOWS"}
_WRITES = Writes(
    create=_WRITTEN | {"Country"}, update={"Memory": {"text"}, "Person": True, "ABOUT": True}, delete=_WRITTEN
)
_OPEN = {"read_only": False, "any_procedure": True, "allow": {"show", "load-csv", "in-transactions"}}
POLICIES = {
    name: replace(world.roomy(**access), **_OPEN)
    for name, access in {
        "hidden": world.HIDDEN,
        "hidden labels": {"hidden_labels": {"Case"}},
        "hidden types": {"hidden_relationship_types": {"REPORTED"}},
        "hidden properties": {"hidden_properties": world.HIDDEN["hidden_properties"]},
        "scope": {"scope": world.SCOPE},
        "scope and hidden": {"scope": Scope("tenant"), **world.HIDDEN},
        "writes": {"writes": _WRITES},
        "writes in scope": {"writes": _WRITES, "scope": world.SCOPE},
    }.items()
}
SCHEMAS = {
    "none": None,
    "whole": world.SCHEMA,
    "visible": POLICIES["hidden"].visible(world.SCHEMA),
    "label sets": world.SCHEMA.replace(label_sets=[{"Person", "Company"}, {"Case", "Company"}, {"Memory", "Country"}]),
    "one label each": world.SCHEMA.replace(label_sets=[], labels={"Memory", "Note"}),
}
WAYS = ("validate", "database", "scoped")


def outcome(query, policy, schema, way):
    """Whether the access and write rules pass the query or, for `scoped`, the text that would run."""
    policy, schema = POLICIES[policy], SCHEMAS[schema]
    if way == "scoped":
        try:
            return scoped(query, policy, schema)
        except QueryRejected:
            return False
    report = validate(
        query, schema, guarded(policy) if way == "database" else policy, PARAMETERS | {Scope.parameter: "a"}
    )
    return all(found.rule == "schema" for found in report.errors)
