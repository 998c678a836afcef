"""Small graphs and texts whose right answers the tests know."""

import contextlib
import datetime

from pydantic import Field

from cypherguard import GraphSchema, Neo4jDatabase, NodeModel, Policy, RelationshipModel


class Person(NodeModel):
    __label__ = "Person"
    name: str
    age: int = Field(0, ge=0)
    born: datetime.date | None = None
    skills: list[str] | None = None


class City(NodeModel):
    name: str
    postcode: str | None = Field(None, alias="post `code`")


class Knows(RelationshipModel):
    __rel_type__, __source__, __target__ = "KNOWS", Person, Person
    since: int | None = None


class LivesIn(RelationshipModel):
    __rel_type__, __source__, __target__ = "LIVES_IN", Person, City


PEOPLE_SCHEMA = GraphSchema.from_models([Person, City, Knows, LivesIn])
PEOPLE = """
CREATE (ada:Person {name: 'Ada', age: 36, born: date('1815-12-10'), skills: ['maths', 'poetry']}),
       (bob:Person {name: 'Bob', age: 25}), (cy:Person {name: 'Cy', age: 52, born: date('1970-01-01')}),
       (:Person {name: 'Dee'}), (london:City {name: 'London', `post ``code```: 'W1'}),
       (ada)-[:KNOWS {since: 1833}]->(bob), (cy)-[:KNOWS]->(ada), (bob)-[:LIVES_IN]->(london)
"""
ENTITIES = """
CREATE (ada:Entity {id: 'ada', label: 'Ada Lovelace', entity_type: 'person', born: 1815}),
       (charles:Entity {id: 'charles', label: 'Charles Babbage', entity_type: 'Person', born: 1791}),
       (engine:Entity {id: 'engine', label: 'Analytical Engine', entity_type: 'machine'}),
       (society:Entity {id: 'society', label: 'Royal Society', entity_type: 'organization', founded_year: 1660}),
       (emile:Entity {id: 'emile', label: 'Émile', entity_type: 'person', born: 1858}),
       (ada)-[:WROTE_ABOUT {score: 0.9}]->(engine), (charles)-[:DESIGNED {score: 0.95}]->(engine),
       (charles)-[:MEMBER_OF {score: 0.4}]->(society), (charles)-[:`WROTE TO`]->(ada),
       (c1:Chunk {id: 'c1', text: 'Ada wrote notes on the engine.', document_id: 'd1', index: 0}),
       (c2:Chunk {id: 'c2', text: 'Émile never met Ada.', document_id: 'd1', index: 1}),
       (ada)-[:MENTIONED_IN]->(c2), (ada)-[:MENTIONED_IN]->(c1), (engine)-[:MENTIONED_IN]->(c1),
       (emile)-[:MENTIONED_IN]->(c2)
"""
DOCUMENTS = [
    {"id": "d1", "title": "Notes", "source": "notes.txt", "metadata": {"year": 1843}},
    {"id": "d2", "title": "about 100%_*?\\"},
    {"id": "d3"},
]
CHUNKS = [
    {"id": "c1", "document_id": "d1", "index": 0, "text": "Ada wrote notes on the engine."},
    {"id": "c2", "document_id": "d1", "index": 1, "text": "Émile never met Ada."},
    {"id": "c3", "document_id": "d1", "index": 10, "text": "The engine, the engine, the analytical engine!"},
    {"id": "c4", "document_id": "d2", "index": 2, "text": "Near the café, and not far: foo/bar <b>tag</b>."},
    {"id": "c5", "document_id": "d2", "index": 0, "text": "東京は大きい。 Москва. हिन्दी"},
    {"id": "c6", "text": "The loom of the weaver wove the pattern of the day."},
    {"id": "c7", "text": "Jacquard had a patent for it, granted in France long ago."},
]
WRITING = Policy(read_only=False)


def connect(server, **options):
    return Neo4jDatabase(server.uri, server.user, server.password, **options)


@contextlib.contextmanager
def loaded(server, *statements, **options):
    """A guarded database that holds just what these statements create."""
    server.reset()
    for statement in statements:
        server.run(statement)
    with connect(server, **options) as db:
        yield db
