"""The recorded verdicts are the server's. These tests only send EXPLAIN."""

import pytest
from neo4j.exceptions import Neo4jError

from cypherguard.analysis.catalog.listings import listing
from cypherguard.syntax import parse, quote_name, quote_string
from tests.cases import rows


def complaint(session, query, version):
    try:
        session.run(f"EXPLAIN CYPHER {version} {query}").consume()
    except Neo4jError as error:
        return error.message
    return None


def test_validity_labels(neo4j_latest):
    neo4j_latest.reset()
    with neo4j_latest.driver.session(notifications_min_severity="OFF") as session:
        wrong = [
            row
            for row in rows("validity")
            if [v for v in (5, 25) if not complaint(session, row["query"], v)] != row["valid"]
        ]
    assert not wrong


def test_command_labels(neo4j_latest):
    # Only a text that parses gets as far as the complaint about a second statement.
    with neo4j_latest.driver.session() as session:
        for row in rows("commands"):
            answers = {version: complaint(session, f"{row['query']}; RETURN 1", version) for version in (5, 25)}
            assert [version for version, answer in answers.items() if "exactly one statement" in answer] == row[
                "parses"
            ]


SHOWN = ["INDEXES", "CONSTRAINTS", "FUNCTIONS", "PROCEDURES", "SETTINGS", "TRANSACTIONS", "DATABASES", "USERS"]


@pytest.mark.parametrize("subject", SHOWN)
def test_listing_columns(neo4j_latest, neo4j_5, subject):
    for columns, suffix in zip(listing(parse(f"SHOW {subject}").query.clauses[0]), ("", "YIELD *"), strict=True):
        asked = [(neo4j_latest, 5), (neo4j_latest, 25), (neo4j_5, 5)]
        results = [db.driver.execute_query(f"CYPHER {v} EXPLAIN SHOW {subject} {suffix}") for db, v in asked]
        assert set(columns) == {key for result in results for key in result.keys}


@pytest.mark.parametrize("text", ["a`b", "a\\u0060) //", "\\\\u0027", 'it\'s "x"\n\\', "null", "x\x85y", "{}", "名 😀"])
def test_the_server_reads_back_what_was_quoted(neo4j_any, text):
    query = f"RETURN {quote_string(text)} AS {quote_name(text)}"
    for spelling in (query, parse(query).to_cypher()):
        assert neo4j_any.driver.execute_query(spelling).records[0].data() == {text: text}
