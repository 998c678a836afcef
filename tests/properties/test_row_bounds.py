"""The server never returns more rows than the gate has proved. The queries are made of clauses that bound rows."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from cypherguard import Policy, validate

# Lists and hops are long beside the limits, so that a bound which is carried too far shows.
GRAPH = """
UNWIND range(0, 5) AS id CREATE (n:N {id: id, tags: range(id, id + 4)})
WITH collect(n) AS nodes UNWIND nodes AS a UNWIND nodes AS b WITH a, b WHERE (a.id + b.id) % 3 > 0 CREATE (a)-[:R]->(b)
"""
# Each keeps `a` and `b` as nodes, `v` as a value and `l` as a list.
STEPS = [
    "WITH a, b, v, l LIMIT 2",
    "WITH * ORDER BY v SKIP 1 LIMIT 3",
    "WITH DISTINCT a, a AS b, v, l",
    "WITH DISTINCT b AS a, b, b.id AS v, [1, 2] AS l",
    "WITH a AS b, b AS a, v, l WHERE a.id > 0",
    "WITH a, v, l MATCH (a)-->(b)",
    "WITH b, v, l OPTIONAL MATCH (a)-->(b)",
    "WITH a, b, l UNWIND l AS v",
    "WITH a, b, l UNWIND [1, 2, 3] AS v",
    "WITH a, b, l UNWIND range(5, 1, -2) AS v",
    "WITH a, b, l UNWIND a.tags AS v",
    "WITH a, b, l UNWIND l[1..3] + [7] AS v",
    "WITH a, b, l UNWIND [x IN l WHERE x <> 1 | x] AS v",
    "WITH a, b, v, a.tags[..2] AS l",
    "WITH a, b, v, b.tags[-2..] AS l",
    "WITH a, b, v, b.tags[-4..4] AS l",
    "WITH a, b, l, rand() AS v",
    "WITH a, b, l, a.id * 7 + b.id AS v",
    "WITH a, b, l, CASE WHEN a.id > 2 THEN b.id END AS v",
    "WITH a, b, l, COUNT { (b)-->(c) WHERE c.id > b.id } AS v",
    "WITH a, b, v, COLLECT { MATCH (a)-->(c) RETURN c.id LIMIT 2 } AS l",
    "WITH a, b, v, COLLECT { MATCH (c) RETURN c.id AS i LIMIT 2 UNION ALL RETURN 9 AS i } AS l",
    "WITH a, a AS b, count(*) AS v, collect(b.id) AS l",
    "WITH b AS a, b, 1 AS v, collect(DISTINCT a.id) AS l",
    "WITH v, head(collect(a)) AS a, last(collect(b)) AS b, collect(DISTINCT b.id) AS l",
    "WITH a, v, l CALL (a) { MATCH (a)-->(b) RETURN b LIMIT 2 }",
    "WITH a, v, l OPTIONAL CALL (a) { MATCH (a)-->(b) WHERE b.id > 4 RETURN b LIMIT 1 }",
    "WITH a, b, l CALL (*) { RETURN a.id AS v UNION RETURN b.id AS v }",
    "WITH a, b, l CALL (a, b) { MATCH (b)-->(c) WITH DISTINCT b RETURN b.id AS v }",
    "RETURN a, b, v, l LIMIT 3 NEXT",
    "RETURN * NEXT RETURN a, b, v, l LIMIT 2 UNION ALL RETURN b AS a, a AS b, v, l NEXT",
    "RETURN * NEXT WHEN a.id > 1 THEN UNWIND [1, 2] AS i RETURN a, b, v, l ELSE RETURN a, b, v, l LIMIT 1 NEXT",
]
# What is returned, and the variables that it groups by.
ENDS = {
    "*": "",
    "DISTINCT a": "a",
    "DISTINCT b.id": "b",
    "DISTINCT v": "v",
    "DISTINCT l": "l",
    "a, count(b)": "a",
    "v, b, count(*)": "vb",
}
STARTS = ["MATCH (a) WITH a LIMIT 2 MATCH (a)-->(b)", "MATCH (a)-->(b) LIMIT 5"]
MOST = 2000


@pytest.fixture(scope="module")
def graph(neo4j_latest):
    neo4j_latest.reset()
    neo4j_latest.run(GRAPH)
    return neo4j_latest


def limit_codes(query, most):
    errors = validate(query, policy=Policy(max_limit=most)).errors
    assert all(error.rule == "limit" for error in errors), errors
    return [error.code for error in errors]


@given(start=st.sampled_from(STARTS), steps=st.lists(st.sampled_from(STEPS), min_size=1, max_size=5))
def test_a_query_is_refused_under_a_limit_that_its_rows_exceed(graph, start, steps):
    body = f"{start} WITH a, b, 0 AS v, [1, 2] AS l {' '.join(steps)}"
    ends = [end for end in ENDS if not limit_codes(f"CYPHER 25 {body} RETURN {end}", MOST)]
    assume(ends)
    # One run serves all the endings, since planning takes most of the time.
    found = graph.run(f"CYPHER 25 {body} RETURN a.id AS a, b.id AS b, v, l")
    for end in ends:
        rows = len(found) if end == "*" else len({repr([row[key] for key in ENDS[end]]) for row in found})
        if rows > 1:
            assert limit_codes(f"CYPHER 25 {body} RETURN {end}", rows - 1) == ["missing-limit"], (end, rows)
