import pytest


@pytest.fixture
def empty(neo4j_latest):
    neo4j_latest.reset()
    return neo4j_latest
