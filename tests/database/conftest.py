import contextlib

import pytest

from cypherguard import Neo4jDatabase, Policy
from cypherguard.database.transport.sending import Transport

PEOPLE = """
UNWIND range(0, 299) AS id CREATE (p:Person {id: id, name: 'person' + id, age: 20 + id % 50})
WITH collect(p) AS people UNWIND range(1, 299) AS i WITH people[i - 1] AS a, people[i] AS b
CREATE (a)-[:KNOWS {since: 2000}]->(b)
"""


def load_people(server):
    """300 people, each of whom knows the next."""
    server.reset()
    server.run("CREATE CONSTRAINT FOR (p:Person) REQUIRE p.id IS UNIQUE")
    server.run(PEOPLE)
    server.run("CALL db.prepareForReplanning()")
    return server


@pytest.fixture(scope="module")
def people(neo4j_latest):
    return load_people(neo4j_latest)


@pytest.fixture
def connect():
    """Opens databases, and closes them after the test. Keywords are the fields of the policy."""
    with contextlib.ExitStack() as stack:

        def opened(server, options=None, **policy):
            db = Neo4jDatabase(server.uri, server.user, server.password, policy=Policy(**policy), **(options or {}))
            return stack.enter_context(db)

        yield opened


@pytest.fixture
def sent(monkeypatch):
    """The text of everything that a Neo4jDatabase sends to the server."""
    texts, send = [], Transport.send

    def watched(transport, request):
        texts.append(request.text)
        return send(transport, request)

    monkeypatch.setattr(Transport, "send", watched)
    return texts
