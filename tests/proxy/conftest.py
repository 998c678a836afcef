import json

import pytest

from cypherguard import GraphSchema
from tests.database.conftest import people as people
from tests.proxy.running import ProxyProcess

PEOPLE = GraphSchema(
    node_properties={"Person": {"id": "INTEGER", "name": "STRING", "age": "INTEGER"}},
    patterns=[("Person", "KNOWS", "Person")],
)

ENDLESS_TEXT = "MATCH (a:Person), (b:Person), (c:Person), (d:Person) WHERE a.id + b.id + c.id < -d.id RETURN a"

# The test server takes any password, so the user's name alone chooses the policy.
USERS = """
[proxy.users.neo4j]
schema = "schema.json"

[proxy.users.writer]
preset = "application"
policy = { max_rows = 5, max_bytes = 10_000 }

[proxy.users.bounded]
policy = { writes = { create = ["Note"], max_changes = 3 } }

[proxy.users.watched]
mode = "observe"

[proxy.users.hasty]
known_queries = "endless.cypher"  # so that it is not the EXPLAIN that times out
policy = { timeout = 0.3 }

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
    (folder / "endless.cypher").write_text(ENDLESS_TEXT)
    with ProxyProcess(neo4j_latest.uri, folder, "--log", "log.jsonl", config=USERS) as running:
        running.logged = lambda: [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]
        yield running


@pytest.fixture
def proxy(shared_proxy, people):
    yield shared_proxy
    people.run("MATCH (n:Note) DETACH DELETE n")
    assert "Traceback" not in shared_proxy.output, shared_proxy.output
