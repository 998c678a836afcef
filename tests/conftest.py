"""Servers and Hypothesis profiles for every test."""

import contextlib
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.outside import unavailable
from tests.patience import patient_value_checks
from tests.servers.neo4j import LATEST, LTS, Connection, MissingProgram, Server

_patient = {"deadline": None, "database": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("ci", derandomize=True, max_examples=100, **_patient)
settings.register_profile("long", derandomize=False, max_examples=5000, print_blob=True, **_patient)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "ci"))

# Tests wipe the database that they use, so they must never find the one that the developer works with.
for _name in [name for name in os.environ if name.startswith("NEO4J_") and not name.startswith("NEO4J_TEST_")]:
    del os.environ[_name]


_SERVERS = {"neo4j_latest", "neo4j_5", "neo4j_any", "postgres_dsn", "elasticsearch_url"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not _SERVERS.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.server)


@contextlib.contextmanager
def _server(version, variable):
    if uri := os.environ.get(variable):
        user = os.environ.get("NEO4J_TEST_USERNAME", "neo4j")
        with contextlib.closing(Connection(uri, user, os.environ.get("NEO4J_TEST_PASSWORD", "not-checked"))) as given:
            yield given
        return
    try:
        server = Server(version)
    except MissingProgram as error:
        unavailable(f"no Neo4j {version}: {error}, and {variable} is not set")
    with contextlib.closing(server):
        yield server.start()


@pytest.fixture(scope="session")
def neo4j_latest():
    """Neo4j 2026.08, shared by the whole run: call `.reset()` before you load data."""
    with _server(LATEST, "NEO4J_TEST_URI") as server:
        yield server


@pytest.fixture(scope="session")
def neo4j_5():
    """Neo4j 5.26 with APOC, shared by the whole run."""
    with _server(LTS, "NEO4J_TEST_URI_5") as server:
        yield server


@pytest.fixture(scope="session", params=["neo4j_latest", "neo4j_5"])
def neo4j_any(request):
    """Each of the two servers in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True, scope="session")
def _patient_value_checks():
    with patient_value_checks():
        yield
