"""Run by `tox -e driver5`, since neomodel needs that version of the driver."""

import neomodel as neo

from cypherguard import GraphSchema
from cypherguard.schema import Constraint


class Placed(neo.StructuredRel):
    at = neo.DateTimeProperty()


class Order(neo.StructuredNode):
    __label__ = "Заказ"
    total = neo.IntegerProperty(db_property="合計", help_text="In cents.")
    buyer = neo.RelationshipFrom("Customer", "PLACED", model=Placed)


class Customer(neo.StructuredNode):
    """Who buys."""

    email = neo.EmailProperty(unique_index=True)
    tags = neo.ArrayProperty(neo.StringProperty())
    mail = neo.AliasProperty(to="email")


class Member(Customer):
    since = neo.DateProperty()
    friends = neo.Relationship("Customer", "KNOWS")


def test_neomodel_classes():
    schema = GraphSchema.from_models([Order, Member])
    assert schema.node_properties["Заказ"] == {"合計": "INTEGER"}
    assert schema.node_properties["Member"] == {"email": "STRING", "since": "STRING", "tags": "LIST<STRING>"}
    assert schema.relationship_properties == {"KNOWS": {}, "PLACED": {"at": "FLOAT"}}
    assert schema.patterns > {
        ("Customer", "PLACED", "Заказ"),
        ("Member", "KNOWS", "Customer"),
        ("Customer", "KNOWS", "Member"),
    }
    assert ("Заказ", "PLACED", "Customer") not in schema.patterns
    assert schema.label_sets == {frozenset({"Member", "Customer"})}
    assert Constraint("", "UNIQUENESS", ("Customer",), ("email",)) in schema.constraints
    assert (schema.descriptions, schema.property_descriptions) == (
        {"Customer": "Who buys."},
        {"Заказ": {"合計": "In cents."}},
    )
