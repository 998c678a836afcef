import json

import pytest

from cypherguard import GraphSchema
from tests.database.conftest import people as people
from tests.proxy.running import ProxyProcess

PEOPLE = GraphSchema(
    node_properties={"Person": {"id": "INTEGER", "name": "STRING", "age": "INTEGER"}},
    patterns=[("Person", "KNOWS", "Person")],
)

# The test server takes any password, so the user's name alone chooses the policy.
USERS = """
[proxy.users.neo4j]
schema = "schema.json"

[proxy.users.writer]
preset = "application"
policy = { max_rows = 5, max_bytes = 10_000 }

[proxy.users.watched]
mode = "observe"

[proxy.users.hasty]
preset = "application"
policy = { timeout = 0.3, max_estimated_rows = 1_000_000_000_000_000 }

[proxy.users.limited]
policy = { hidden_properties = { Person = ["age"], KNOWS = ["since"] } }

[proxy.users.seven]
tenant = 27
policy = { scope = { property = "age" } }
"""


@pytest.fixture(scope="session")
def shared_proxy(neo4j_latest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxy")
    (folder / "schema.json").write_text(PEOPLE.to_json())
    with ProxyProcess(neo4j_latest.uri, folder, "--log", "log.jsonl", config=USERS) as running:
        running.logged = lambda: [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]
        yield running


@pytest.fixture
def proxy(shared_proxy, people):
    yield shared_proxy
    people.run("MATCH (n:Note) DETACH DELETE n")
    assert "Traceback" not in shared_proxy.output, shared_proxy.output
