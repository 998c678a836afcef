import pytest

from cypherguard import Neo4jDatabase, Policy
from cypherguard.lint.script import split_script
from tests.database.conftest import sent  # noqa: F401
from tests.outside import ROOT


def load_shop(server):
    server.reset()
    for statement in split_script((ROOT / "corpus/pitfalls.cypher").read_text(encoding="utf-8")):
        server.run(statement.text)
    return server


@pytest.fixture(scope="module")
def shop(neo4j_latest):
    return load_shop(neo4j_latest)


@pytest.fixture(scope="module")
def db(shop):
    return Neo4jDatabase(driver=shop.driver, schema="live", policy=Policy(require_limit=False), check_values=True)
