"""A good read with one fault planted in it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from cypherguard.strategies import patterns, projections, reads, writes
from cypherguard.strategies.state import INT, Kind, State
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


def invalid(state: State) -> InvalidQuery:
    schema = state.graph.schema
    rule = state.choose.pick(
        ("syntax", "semantic", "procedure", "limit", "read-only", *["schema"] * bool(schema.labels))
    )
    makers: dict[str, Callable[[State], str]] = {"limit": _unlimited, "read-only": writes.write}
    return InvalidQuery(reads.statement(state, makers.get(rule, lambda _: _planted(state, rule))), rule)


def _unlimited(state: State) -> str:
    before, name = reads.clauses(state), state.fresh()
    return " ".join([*before, f"UNWIND range(1, 200) AS {name} RETURN {name}{state.choose.pick(_ENDINGS)}"])


def _planted(state: State, rule: str) -> str:
    choose = state.choose
    before = reads.clauses(state)
    fault = _misfit(state) if rule == "schema" else choose.pick(_CLAUSES[rule]).format(new=state.fresh())
    for _ in choose.several(tuple, 0, 2):
        word = choose.pick(("CALL", "EXISTS", "COUNT", "COLLECT"))
        body = f"{{ {fault} RETURN 1 AS {state.fresh()} }}"
        fault = f"CALL () {body}" if word == "CALL" else f"UNWIND [{word} {body}] AS {state.fresh()}"
    return " ".join([*before, fault, projections.return_clause(state, {state.fresh(): INT}, limit=True)])


def _misfit(state: State) -> str:
    """A MATCH that the schema rules out. Only a section that the schema has can rule anything out."""
    schema, choose = state.graph.schema, state.choose
    label = choose.pick(state.graph.labels)
    node, spelt = state.fresh("n"), quote_name(label)
    keys = {key for key, _ in state.properties(Kind("node", label))}
    faults = [f"({node}:{_unlike('Unknown', schema.labels)})"]
    if schema.relationship_types:
        faults.append(f"({node}:{spelt})-[:{_unlike('UNKNOWN', schema.relationship_types)}]-()")
    if schema.node_properties is not None and not schema.label_sets:
        faults.append(f"({node}:{spelt}) WHERE {node}.{_unlike('unknown', frozenset(keys))} IS NULL")
    if schema.patterns is not None and not schema.label_sets:
        hops = state.graph.hops[label]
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
