import pytest

from tests.agents import shop


@pytest.fixture(scope="module")
def loaded(neo4j_latest):
    return shop.load(neo4j_latest)


@pytest.fixture
def server(loaded):
    """The shop, which the test must leave as it found it."""
    before = shop.contents(loaded)
    yield loaded
    assert shop.contents(loaded) == before
