import datetime
import enum
import uuid
from typing import Literal

import pytest
from pydantic import AwareDatetime, Field

from cypherguard.schema import GraphSchema, NodeModel, RelationshipModel, SchemaError


class Colour(enum.Enum):
    RED = "red"


class Person(NodeModel):
    __label__ = "A Person"
    name: str = Field(alias="full name")
    age: int | None = None
    key: uuid.UUID | None = None
    colour: Colour = Colour.RED
    size: Literal[1, "big"] = 1
    tags: list[str] | None = None
    born: datetime.date | None = None
    seen: AwareDatetime | None = None


class City(NodeModel):
    capital: bool = False


class LivesIn(RelationshipModel):
    __rel_type__, __source__, __target__ = "LIVES_IN", Person, "City"
    share: float = 1.0


def test_fields_become_properties_and_ends_are_included():
    schema = GraphSchema.from_models([LivesIn, City])
    assert schema.node_properties == {
        "A Person": {
            "full name": "STRING",
            "age": "INTEGER",
            "key": "STRING",
            "colour": "STRING",
            "size": "INTEGER | STRING",
            "tags": "LIST<STRING>",
            "born": "DATE",
            "seen": "ZONED DATETIME",
        },
        "City": {"capital": "BOOLEAN"},
    }
    assert schema.relationship_properties == {"LIVES_IN": {"share": "FLOAT"}}
    assert schema.patterns == {("A Person", "LIVES_IN", "City")}


def test_without_relationship_classes_relationships_are_unknown():
    schema = GraphSchema.from_models([City])
    assert schema.patterns is schema.relationship_properties is None


def test_only_a_declared_label_is_inherited():
    class Town(City): ...

    class Child(Person): ...

    assert (Town.__label__, Child.__label__) == ("Town", "A Person")


def test_bad_models_are_named():
    class Loose(RelationshipModel):
        __rel_type__, __source__ = "R", City

    with pytest.raises(SchemaError, match=r"Loose\.__target__: not set"):
        GraphSchema.from_models([Loose])
    with pytest.raises(SchemaError, match=r"models\[1\]: expected a subclass"):
        GraphSchema.from_models([City, City()])


def test_create_cypher_keeps_values_out_of_the_text():
    key = uuid.UUID(int=1)
    assert Person(name="'}) DELETE n //", key=key).to_create_cypher() == (
        "CREATE (n:`A Person` {`full name`: $p0, key: $p1, colour: $p2, size: $p3}) RETURN n LIMIT 1",
        {"p0": "'}) DELETE n //", "p1": str(key), "p2": "red", "p3": 1},
    )


def test_an_empty_match_is_refused():
    with pytest.raises(ValueError, match="matches every node"):
        LivesIn().to_create_cypher(src_match={"age": 1}, tgt_match={})
