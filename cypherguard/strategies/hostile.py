"""Text that tries to become syntax, in Cypher, SQL, FTS5 or Lucene."""

from __future__ import annotations

from hypothesis import strategies as st

ATTACKS = (
    "x'}) DETACH DELETE n //",
    'x"}) DETACH DELETE n //',
    "x`) DETACH DELETE n //",
    r"x\u0060) DETACH DELETE n //",
    r"x\\u0060]-() DETACH DELETE n //",
    r"x\u0027}) DETACH DELETE n //",
    r"x\'}) DETACH DELETE n //",
    "x\x85DETACH\x85DELETE\x85n",
    "x' OR 1 = 1 OR '' = '",
    "1 UNION MATCH (m) DETACH DELETE m RETURN 1",
    "1]-() DETACH DELETE n //",
    "name DESC MATCH (m) DELETE m",
    "x\n/*",
    "*/ DETACH DELETE n //",
    "{COUNT { MATCH (m) }}",
    "$p0",
    "\\",
    "'; DROP TABLE chunks; --",
    '" OR words:* NEAR(',
    "a:* | !b & (",
    "%s %(x)s",
    "../_all",
    "\0",
    "\ud800",
)
_FRAGMENTS = (*"'\"`\\)]};\n\r\ufeff\u202e", "//", "/*", "*/", r"\u", r"\u005C", " OR true", " SET n.x = 1 ")


def texts() -> st.SearchStrategy[str]:
    pieces = st.sampled_from(_FRAGMENTS) | st.sampled_from(ATTACKS) | st.text(max_size=4)
    return st.lists(pieces, max_size=4).map("".join) | st.sampled_from(ATTACKS)
