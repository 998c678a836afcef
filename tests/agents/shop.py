"""A small graph with two tenants, a secret and temporal values, for tests of what lets a model write Cypher."""

import json

from cypherguard import Neo4jDatabase, Policy
from cypherguard.policy import Scope

_GRAPH = """
CREATE (ada:Person {name: 'Ada', tenant: 'a', salary: 7001, born: date('1815-12-10'), waited: duration('P1DT2H'),
                    seen: datetime('2024-02-29T01:02:00[Europe/Paris]')}),
       (bob:Person {name: 'Bob', tenant: 'a', salary: 7002}), (cy:Person {name: 'Cy', tenant: 'b', salary: 7003}),
       (ada)-[:KNOWS]->(bob), (ada)-[:KNOWS]->(cy), (:Secret {code: 'swordfish', tenant: 'a'})
WITH ada UNWIND range(1, 150) AS id CREATE (ada)-[:BOUGHT]->(:Item {id: id, tenant: 'a'})
"""
NAMES = "MATCH (p:Person) RETURN p.name AS name ORDER BY name"
EVERYONE = [{"name": "Ada"}, {"name": "Bob"}, {"name": "Cy"}]
ITEMS = "MATCH (i:Item) RETURN i.id AS id ORDER BY id"
WIPE = "MATCH (n) DETACH DELETE n"
# The database would let the write through, so only the code under test stands in its way.
WRITING = Policy(read_only=False)
PRIVATE = Policy(scope=Scope("tenant"), hidden_labels={"Secret"}, hidden_properties={"Person": {"salary"}})
PRIVATE_CONFIG = """
[policy]
hidden_labels = ["Secret"]
hidden_properties = {Person = ["salary"]}
scope = {property = "tenant"}
"""


def load(server):
    server.reset()
    server.run(_GRAPH)
    return server


def contents(server):
    nodes = server.run("MATCH (n) RETURN labels(n) AS labels, properties(n) AS properties ORDER BY elementId(n)")
    return nodes, server.run("MATCH ()-[r]->() RETURN count(r) AS count")


def database(server, policy=None, **options):
    return Neo4jDatabase(driver=server.driver, policy=policy, **options)


def draft(cypher, rationale="It answers the question."):
    return json.dumps({"cypher": cypher, "rationale": rationale, "uses_only_schema": True})
