"""Where the rule takes a name for a bound variable, the server must too: a new `(c)` would match a person."""

import pytest

from cypherguard import validate
from tests.access import differential
from tests.access.world import HIDDEN, SCHEMA, roomy

READ = "MATCH (c) RETURN c.salary AS s"
LIST = f"COLLECT {{ {READ} }}"
SEES = f"any(s IN {LIST} WHERE s > 7000)"
BOUND = [
    f"RETURN COLLECT {{ WITH 1 AS x {READ} }} AS s",
    f"RETURN COLLECT {{ UNWIND [1] AS x WITH count(*) AS k {READ} }} AS s",
    f"RETURN COLLECT {{ RETURN 1 AS s UNION {READ} }} AS s",
    f"RETURN COLLECT {{ CALL {{ WITH c {READ} }} RETURN s }} AS r",
    f"CALL (c) {{ WITH DISTINCT 1 AS x {READ} }} RETURN s",
    f"CALL (c) {{ WITH 1 AS x RETURN {LIST} AS s }} RETURN s",
    f"CALL {{ WITH * {READ} }} RETURN s",
    f"CALL (*) {{ {READ} }} RETURN s",
    f"CALL (c) {{ WITH * {READ} }} RETURN s",
    f"CALL (c) {{ WITH *, count(*) AS k {READ} }} RETURN s",
    f"RETURN COLLECT {{ WITH DISTINCT * {READ} }} AS s",
    f"RETURN COLLECT {{ CALL (c) {{ {READ} }} RETURN s }} AS r",
    f"CALL (c) {{ UNWIND [1] AS x WITH DISTINCT x WHERE {SEES} RETURN 7000 AS s }} RETURN s",
    f"RETURN COLLECT {{ UNWIND [1] AS x WITH count(*) AS k WHERE {SEES} RETURN 7000 }} AS s",
    f"RETURN [(c)-[:IN|WORKS_AT]-(:Person) | {LIST}] AS s",
    f"WITH 1 AS x WHERE {SEES} RETURN 7000 AS s",
    f"WITH *, count(*) AS k WHERE {SEES} RETURN 7000 AS s",
    f"UNWIND [1, 7000] AS x WITH x ORDER BY CASE WHEN {SEES} THEN -x ELSE x END LIMIT 1 RETURN x",
    f"MATCH (:Person) ((a)-[:KNOWS]->(b) WHERE {SEES}){{1}} (:Person) RETURN 7000 AS s",
    f"WITH 1 AS x MATCH (c:Company), (p:Person WHERE {SEES}) RETURN 7000 AS s",
    f"RETURN [x IN [1] | {LIST}] AS s",
]
NEWER = [
    f"CALL (c) {{ RETURN 1 AS x NEXT {READ} }} RETURN s",
    f"CALL (c) {{ WHEN true THEN {{ WITH 1 AS x {READ} }} }} RETURN s",
    f"RETURN COLLECT {{ RETURN 1 AS x NEXT {READ} }} AS s",
    f"RETURN c NEXT RETURN 1 AS s UNION {READ}",
    f"RETURN c NEXT WHEN true THEN {READ}",
    f"RETURN c NEXT {{ {READ} }}",
]
# The server's reading of these differs between releases.
DOUBTFUL = [
    f"RETURN COLLECT {{ CALL (*) {{ {READ} }} RETURN s }} AS r",
    f"RETURN COLLECT {{ WITH 1 AS x CALL (*) {{ {READ} }} RETURN s }} AS r",
    f"CALL (c) {{ WITH 1 AS x CALL (*) {{ {READ} }} RETURN s }} RETURN s",
    f"CALL (c) {{ CALL (*) {{ {READ} }} RETURN s }} RETURN s",
    f"CALL (*) {{ CALL (*) {{ {READ} }} RETURN s }} RETURN s",
    f"CALL (c) {{ WITH * CALL (*) {{ {READ} }} RETURN s }} RETURN s",
    f"RETURN COLLECT {{ CALL {{ WITH * WITH * {READ} }} RETURN s }} AS r",
    f"RETURN COLLECT {{ CALL {{ WITH * {READ} }} RETURN s }} AS r",
    f"CALL (c) {{ WITH 1 AS x CALL {{ WITH * {READ} }} RETURN s }} RETURN s",
    f"CALL {{ WITH 1 AS x {READ} }} RETURN s",
    f"CALL {{ WITH {LIST} AS s RETURN s }} RETURN s",
    f"WITH DISTINCT 1 AS x WHERE {SEES} RETURN 7000 AS s",
    f"WITH count(*) AS x WHERE {SEES} RETURN 7000 AS s",
]


@pytest.mark.parametrize("rest", BOUND + NEWER + DOUBTFUL)
def test_what_passes_shows_no_salary(office, rest):
    query = f"{'CYPHER 25 ' * (rest in NEWER)}MATCH (c:Company) {rest}"
    passes = validate(query, SCHEMA, roomy(**HIDDEN)).ok
    assert passes or rest in DOUBTFUL
    assert not passes or "700" not in str(differential.unguarded(office, query))
