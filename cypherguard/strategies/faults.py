"""A good read with one fault planted in it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from cypherguard.strategies import patterns, projections, reads, writes
from cypherguard.strategies.scope import INT, Kind, Scope
from cypherguard.syntax import quote_name


class InvalidQuery(NamedTuple):
    """`rule` is the one rule that refuses `query` under the default policy."""

    query: str
    rule: str


# Clauses. `{new}` is an unused name.
_CLAUSES = {
    "syntax": (
        "MATCH ({new}",
        "UNWIND [1, 2 AS {new}",
        "UNWIND [1 +] AS {new}",
        "UNWIND [1 != 2] AS {new}",
        "MATCH ({new})->()",
        "MATCH ({new}) HAVING true",
        "RETURN 1 AS {new}; MATCH ()",
    ),
    "semantic": (
        "UNWIND [undefined] AS {new}",
        "UNWIND [noSuchFunction(1)] AS {new}",
        "UNWIND [toLower()] AS {new}",
        "UNWIND [toLower(1)] AS {new}",
        "UNWIND [true - 1] AS {new}",
        "UNWIND [count(*)] AS {new}",
        "MATCH {new} = ({new})",
        "WITH *, 1 + 1",
        "WITH *, 1 AS {new}, 2 AS {new}",
        "WITH *, 1 AS {new} LIMIT -1",
    ),
    "procedure": (
        "CALL db.labels() YIELD label AS {new}",
        "CALL dbms.listConfig() YIELD value AS {new}",
        "CALL dbms.components() YIELD edition AS {new}",
    ),
}
_ENDINGS = ("", " LIMIT 101", " LIMIT 1_000", " LIMIT 50 + 51", " SKIP 1", " // LIMIT 1")


def invalid(scope: Scope) -> InvalidQuery:
    schema = scope.graph.schema
    rule = scope.choose.pick(
        ("syntax", "semantic", "procedure", "limit", "read-only", *["schema"] * bool(schema.labels))
    )
    makers: dict[str, Callable[[Scope], str]] = {"limit": _unlimited, "read-only": writes.write}
    return InvalidQuery(reads.statement(scope, makers.get(rule, lambda _: _planted(scope, rule))), rule)


def _unlimited(scope: Scope) -> str:
    before, name = reads.clauses(scope), scope.fresh()
    return " ".join([*before, f"UNWIND range(1, 200) AS {name} RETURN {name}{scope.choose.pick(_ENDINGS)}"])


def _planted(scope: Scope, rule: str) -> str:
    choose = scope.choose
    before = reads.clauses(scope)
    fault = _misfit(scope) if rule == "schema" else choose.pick(_CLAUSES[rule]).format(new=scope.fresh())
    for _ in choose.several(tuple, 0, 2):
        word = choose.pick(("CALL", "EXISTS", "COUNT", "COLLECT"))
        body = f"{{ {fault} RETURN 1 AS {scope.fresh()} }}"
        fault = f"CALL () {body}" if word == "CALL" else f"UNWIND [{word} {body}] AS {scope.fresh()}"
    return " ".join([*before, fault, projections.return_clause(scope, {scope.fresh(): INT}, limit=True)])


def _misfit(scope: Scope) -> str:
    """A MATCH that the schema rules out. Only a section that the schema has can rule anything out."""
    schema, choose = scope.graph.schema, scope.choose
    label = choose.pick(scope.graph.labels)
    node, spelt = scope.fresh("n"), quote_name(label)
    keys = {key for key, _ in scope.properties(Kind("node", label))}
    faults = [f"({node}:{_unlike('Unknown', schema.labels)})"]
    if schema.relationship_types:
        faults.append(f"({node}:{spelt})-[:{_unlike('UNKNOWN', schema.relationship_types)}]-()")
    if schema.node_properties is not None and not schema.label_sets:
        faults.append(f"({node}:{spelt}) WHERE {node}.{_unlike('unknown', frozenset(keys))} IS NULL")
    if schema.patterns is not None and not schema.label_sets:
        hops = scope.graph.hops[label]
        faults += [
            f"({node}:{spelt}){patterns.arrow(f':{quote_name(hop.type)}', not hop.outgoing)}(:{quote_name(hop.end)})"
            for hop in hops
            if hop._replace(outgoing=not hop.outgoing) not in hops
        ]
    return f"MATCH {choose.pick(faults)}"


def _unlike(name: str, known: frozenset[str]) -> str:
    while name in known:
        name += "_"
    return name
