"""`// cypherguard: ignore[...]`"""

import pytest

from cypherguard import validate
from cypherguard.lint.checker import check_text
from cypherguard.lint.settings import Settings

IGNORE = "// cypherguard: ignore[read-only]"


@pytest.mark.parametrize(
    ("script", "lines"),
    [
        (f"CREATE (); {IGNORE}\nCREATE ();", [2]),
        (f"CREATE () {IGNORE}\nCREATE ();", [2]),
        (f"{IGNORE}\n// why\nCREATE ()\nCREATE ();\nCREATE ();", [5]),
        (f"CREATE ()\n  {IGNORE}\nCREATE ();\nCREATE ();", [1, 4]),
        (f"CREATE ();\n{IGNORE}", [1]),
        ("CREATE (); /* cypherguard: ignore[limit, read-only] because */", []),
        ("CREATE (); // cypherguard: ignore[limit]", [1]),
        (f"CREATE ({{a: '{IGNORE}'}})", [1]),
        (f"RETURN 'open;\nCREATE (); {IGNORE}\n", [1]),
    ],
)
def test_what_a_comment_covers(script, lines):
    assert [found.span.line for found in check_text("a.cql", script, Settings()) if found.rule != "file"] == lines


@pytest.mark.parametrize(
    ("name", "text", "unneeded"),
    [
        ("a.cql", f"RETURN 1 {IGNORE}", 1),
        ("a.cql", "CREATE () // cypherguard: ignore[limit, read-only]", 1),
        ("a.py", "x = 1  # cypherguard: ignore[limit]", 1),
        ("a.md", "<!-- cypherguard: ignore[limit] -->\n```cypher\nRETURN 1\n```", 1),
        ("a.cql", "RETURN 1 // cypherguard: ignore[unknown-label, plan]", 0),  # those rules did not run
        ("a.cql", f"CREATE ( {IGNORE}", 0),
    ],
)
def test_a_comment_that_suppresses_nothing_is_reported(name, text, unneeded):
    assert [found.code for found in check_text(name, text, Settings())].count("bad-suppression") == unneeded


@pytest.mark.parametrize("comment", ["ignore", "ignore[]", "ignore[readonly]"])
def test_a_faulty_comment_is_reported_and_hides_nothing(comment):
    found = check_text("a.cql", f"CREATE () // cypherguard: {comment}", Settings())
    assert [(each.rule, each.severity) for each in found] == [("read-only", "error"), ("file", "warning")]


def test_validate_pays_no_attention():
    assert not validate(f"{IGNORE}\nCREATE () {IGNORE}").ok
