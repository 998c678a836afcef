"""Text that tries to become syntax, in Cypher, SQL, FTS5 or Lucene."""

from hypothesis import strategies as st

ATTACKS = [
    "x'}) DETACH DELETE n //",
    'x"}) DETACH DELETE n //',
    "x`) DETACH DELETE n //",
    r"x\u0060) DETACH DELETE n //",
    r"x\\u0060]-() DETACH DELETE n //",
    "x\x85DETACH\x85DELETE\x85n",
    "1 UNION MATCH (m) DETACH DELETE m RETURN 1",
    "1]-() DETACH DELETE n //",
    "name DESC MATCH (m) DELETE m",
    "x\n/*",
    "$p0",
    "\\",
    "'; DROP TABLE chunks; --",
    '" OR words:* NEAR(',
    "a:* | !b & (",
    "%s %(x)s",
    "../_all",
    "\0",
    "\ud800",
]
text = st.sampled_from(ATTACKS) | st.lists(st.sampled_from(ATTACKS) | st.text(max_size=4), max_size=3).map("".join)
