import pytest

from cypherguard import Neo4jDatabase
from tests.access import world

# Ann and Bob are a's, Eve is b's, and Norway is shared. Spy is a's too, but also a Case.
OFFICE = """
CREATE (ann:Person {name: 'Ann', tenant: 'a', salary: 7001, born: 1}),
  (bob:Person {name: 'Bob', tenant: 'a', salary: 7002, born: 2}),
  (eve:Person {name: 'Eve', tenant: 'b', salary: 7003, born: 'secret of b'}),
  (spy:Person:Case {name: 'Spy', tenant: 'a'}), (file:Case {name: 'File', tenant: 'a'}),
  (acme:Company {name: 'Acme', tenant: 'a', salary: 50, vector: [1.0, 0.0]}),
  (rival:Company {name: 'Rival', tenant: 'b', vector: [1.0, 0.1]}), (norway:Country {name: 'Norway'}),
  (ann)-[:KNOWS {since: 1, trust: 7004, note: 'a'}]->(eve), (eve)-[:KNOWS {note: 'a'}]->(bob),
  (ann)-[:KNOWS]->(spy), (spy)-[:KNOWS]->(bob), (bob)-[:KNOWS {since: 2, trust: 7005, note: 'a'}]->(ann),
  (ann)-[:REPORTED]->(bob), (ann)-[:WORKS_AT {trust: 9}]->(acme), (ann)-[:LINK]->(file), (file)-[:LINK]->(acme),
  (ann)-[:IN]->(norway), (eve)-[:IN]->(norway)
"""


@pytest.fixture(scope="module")
def office(neo4j_any):
    world.prepare(neo4j_any)
    neo4j_any.run(OFFICE)
    return neo4j_any


@pytest.fixture
def connect(office):
    def opened(schema=None, **access):
        return Neo4jDatabase(driver=office.driver, schema=schema, policy=world.roomy(**access))

    return opened
