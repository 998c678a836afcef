import pytest

from tests.servers.elasticsearch import elasticsearch_server
from tests.servers.pgbouncer import pgbouncer
from tests.servers.postgres import postgres_server


@pytest.fixture(scope="module")
def postgres_dsn():
    with postgres_server() as dsn:
        yield dsn


@pytest.fixture(scope="module")
def pgbouncer_dsn(postgres_dsn):
    with pgbouncer(postgres_dsn) as dsn:
        yield dsn


@pytest.fixture(scope="module")
def elasticsearch_url():
    with elasticsearch_server() as url:
        yield url
