"""The catalog says what real servers say."""

import pytest
from neo4j.exceptions import CypherSyntaxError

from cypherguard.analysis import catalog
from tests.catalog import refresh


def test_data_files_are_current(neo4j_latest, neo4j_5):
    for name, text in refresh.pull(neo4j_latest.driver, neo4j_5.driver).items():
        assert (refresh.FOLDER / name).read_text(encoding="utf-8") == text, "see tests/catalog/refresh.py"


@pytest.mark.parametrize("version", [5, 25])
def test_corrected_functions_take_the_arguments_that_the_server_takes(neo4j_latest, version):
    for name in [*refresh.ALIASES, *refresh.MISDESCRIBED, "timestamp"]:
        signatures = catalog.function(name, version).signatures
        for count in range(4):
            expected = any(s.required <= count and (s.variadic or count <= len(s.arguments)) for s in signatures)
            try:
                neo4j_latest.run(f"CYPHER {version} EXPLAIN RETURN {name}({', '.join(['$a'] * count)})")
            except CypherSyntaxError:
                assert not expected, (name, count)
            else:
                assert expected, (name, count)


def test_what_declares_a_write_is_never_taken_for_a_read(neo4j_any):
    rows = neo4j_any.run("SHOW PROCEDURES YIELD name, mode WHERE mode IN ['WRITE', 'SCHEMA'] RETURN name")
    milder = {row["name"] for row in rows if catalog.risk_of(row["name"]) not in ("write", "schema", "admin")}
    assert rows and milder <= {"apoc.schema.nodes", "apoc.schema.relationships"}  # these two only list indexes
